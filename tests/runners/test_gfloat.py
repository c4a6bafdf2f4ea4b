"""The gfloat backend, on the real package."""

import re

import numpy as np
import pytest
from fpconform_runners.frameworks import baseline_path

from fpconform import Match
from fpconform.baseline.reading import read_baselines
from fpconform.catalog.registry import build_table, find_case
from fpconform.model.formats import DRAFT
from fpconform.vectors.coverage import Coverage
from support import check

gfloat = pytest.importorskip("gfloat")
runner = pytest.importorskip("fpconform_runners.gfloat_backend")


def disagreements(*names):
    """A case's inputs, and where gfloat's answer is not the model's."""
    table = build_table(find_case(*names), Coverage.EXHAUSTIVE)
    got, want = runner.backend(table.case.names, **table.operands), table.answer
    is_nan = table.case.layout.result_format.nans.holds(got)
    right = np.where(want.match == Match.ANY_NAN, is_nan, got == want.bits)
    assert table.checked
    return table.operands["x"], ~right & (want.match != Match.UNSPECIFIED)


@pytest.mark.parametrize("name", DRAFT)
def test_p3109_agrees_on_every_code_and_boundary(name):
    for wide in ("f16", "f64"):
        assert not disagreements("extf", name, wide)[1].any()
    roundings = runner.ROUNDINGS if name.startswith("binary4") else ["nearest_even"]
    for rounding in roundings:
        assert not disagreements("truncf", "f32", name, "p3109-draft", rounding)[1].any()
        x, wrong = disagreements("truncf", "f32", name, "p3109-draft-satfinite", rounding)
        assert not wrong[x <= 0x80000000].any()
        assert wrong.any() == (not DRAFT[name].signed)


def test_gfloat_rounds_a_negative_to_a_value_that_an_unsigned_format_lacks():
    unsigned = runner.FORMATS["binary8p4ue"]
    assert gfloat.round_ndarray(unsigned, np.array([-1.0]), sat=True)[0] < unsigned.min == 0


def statuses(*selection):
    _, cases = check("gfloat", *selection, "--baseline=builtin", "-j1")
    return {
        status: [each for each in cases if each["status"] == status]
        for status in ("pass", "known", "unsupported")
    }


def test_ocp_formats_agree_but_for_underflow_into_e8m0():
    found = statuses("--op=extf", "--op=truncf", "--op=convert")
    assert len(found["pass"]) == 150
    assert {(each["op"], each["dst"]) for each in found["known"]} == {("truncf", "f8E8M0FNU")}
    (case,) = (each for each in found["known"] if "bf16-f8E8M0FNU-gfloat-nearest" in each["id"])
    assert (case["failures"][0]["first"], case["failures"][-1]["last"]) == ("0x0001", "0x002f")


def test_baseline_covers_the_other_suites():
    found = statuses("--suite=edges", "--suite=smoke", "--dst=e8m0")
    assert {each["coverage"] for each in found["known"]} == {"edges", "smoke"}
    found = statuses("--suite=p3109", "--dst=binary4p2ue", "--dst=binary8p3sf")
    assert [len(each) for each in found.values()] == [12, 4, 8]


def test_its_block_scale_is_floor_given_float64():
    assert not disagreements("mx.scale.floor", "f32", "f8E4M3FN")[1].any()
    just_under = np.nextafter(np.float32([2**20]), 0)
    assert gfloat.compute_scale_amax(0, just_under) == 2**20
    assert gfloat.compute_scale_amax(0, just_under.astype(np.float64)) == 2**19


def test_each_reason_names_a_version():
    reasons = {each.reason for each in read_baselines([baseline_path("gfloat")]).values()}
    assert len(reasons) == 2
    assert all(re.match(r"gfloat \d+\.\d+[\d.]*: \w", each) for each in reasons)
