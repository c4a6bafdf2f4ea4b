"""The gfloat backend, on the real package."""

import numpy as np
import pytest

from fpconform import Match
from fpconform.catalog.registry import build_table, find_case
from fpconform.model.formats import DRAFT
from fpconform.vectors.coverage import Coverage
from fpconform_runners.libraries.gfloat import FORMATS, ROUNDINGS
from support import check, one_in

gfloat = pytest.importorskip("gfloat")
runner = pytest.importorskip("fpconform_runners.gfloat_backend")
standalone = pytest.importorskip("fpconform_runners.libraries.standalone.gfloat")


def disagreements(*names):
    """A case's inputs, and where gfloat's answer is not the model's."""
    table = build_table(find_case(*names), Coverage.EXHAUSTIVE)
    got, want = runner.backend(table.case.for_backend, **table.operands), table.answer
    is_nan = table.case.layout.result_format.nans.holds(got)
    right = np.where(want.match == Match.ANY_NAN, is_nan, got == want.bits)
    assert table.checked
    return table.operands["x"], ~right & (want.match != Match.UNSPECIFIED)


@pytest.mark.parametrize("name", one_in(17, DRAFT))
def test_p3109_agrees_on_every_code_and_boundary(name):
    for wide in ("f16", "f64"):
        assert not disagreements("extf", name, wide)[1].any()
    roundings = ROUNDINGS if name.startswith("binary4") else ["nearest_even"]
    for rounding in roundings:
        for profile in ("p3109-draft", "p3109-draft-satfinite"):
            x, wrong = disagreements("truncf", "f32", name, profile, rounding)
            assert not wrong[x <= 0x80000000].any()
            assert wrong.any() == (not DRAFT[name].signed)


def test_gfloat_rounds_a_negative_to_a_value_that_an_unsigned_format_lacks():
    unsigned = standalone.format_info(FORMATS["binary8p4ue"])
    assert gfloat.round_ndarray(unsigned, np.array([-1.0]), sat=True)[0] < unsigned.min == 0


def statuses(*selection):
    _, cases = check("gfloat", *selection, "--baseline=builtin", "-j1")
    return {
        status: [each for each in cases if each["status"] == status]
        for status in ("pass", "known", "unsupported")
    }


@pytest.mark.slow
def test_ocp_formats_agree_but_for_underflow_into_e8m0():
    found = statuses("--op=extf", "--op=truncf", "--op=convert")
    assert {each["op"] for each in found["pass"]} == {"extf", "truncf", "convert"}
    assert not any({each["src"], each["dst"]} <= FORMATS.keys() for each in found["unsupported"])
    assert {(each["op"], each["dst"]) for each in found["known"]} == {("truncf", "f8E8M0FNU")}
    (case,) = (each for each in found["known"] if "bf16-f8E8M0FNU-gfloat-nearest" in each["id"])
    assert (case["failures"][0]["first"], case["failures"][-1]["last"]) == ("0x0001", "0x002f")


@pytest.mark.slow
def test_baseline_covers_the_other_suites():
    found = statuses("--suite=edges", "--suite=smoke", "--dst=e8m0")
    assert {each["coverage"] for each in found["known"]} == {"edges", "smoke"}
    found = statuses("--suite=p3109", "--dst=binary4p2ue", "--dst=binary8p3sf")
    kinds = {
        status: {(each["dst"], each["profile"].removeprefix("p3109-")) for each in cases}
        for status, cases in found.items()
    }
    assert kinds == {
        "pass": {
            ("binary8p3sf", "draft"),
            ("binary8p3sf", "draft-satfinite"),
        },
        "known": {("binary4p2ue", "draft"), ("binary4p2ue", "draft-satfinite")},
        "unsupported": {(name, "draft-satpropagate") for name in ("binary4p2ue", "binary8p3sf")},
    }


def test_its_block_scale_is_floor_given_float64():
    assert not disagreements("mx.scale.floor", "f32", "f8E4M3FN")[1].any()
    just_under = np.nextafter(np.float32([2**20]), 0)
    assert gfloat.compute_scale_amax(0, just_under) == 2**20
    assert gfloat.compute_scale_amax(0, just_under.astype(np.float64)) == 2**19
