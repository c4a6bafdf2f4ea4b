"""The P3109 formats and saturation modes, against a naive reading of the draft."""

import numpy as np
import pytest

import fpconform
import naive
from fpconform.model.formats import DRAFT
from model import probes
from model.probes import every_code, in_naive_terms, named
from naive import F32, ROUNDINGS, WIDE
from naive.p3109 import FORMATS, MODES, project
from support import fpconform as command
from support import one_in


def test_the_family_is_complete():
    assert sorted(DRAFT) == sorted(format.name for format in FORMATS)
    assert len(DRAFT) == 66


@pytest.mark.parametrize("format", one_in(5, FORMATS), ids=named)
def test_every_code_and_boundary(format):
    for wide in (WIDE[0], WIDE[3]):
        probes.assert_equals_naive(
            "extf", format, wide, every_code(format), "p3109-draft", "nearest_even"
        )
    x = np.array(sorted(probes.around(F32, probes.grid(format)) | probes.specials(F32)), np.uint32)
    numbers = [naive.decode(F32, code) for code in x.tolist()]
    for mode in MODES:
        for rounding in ROUNDINGS if format.width == 4 else ROUNDINGS[:1]:
            want = fpconform.expected(
                "truncf", "f32", format.name, x, profile=mode, rounding=rounding
            )
            theirs = [project(format, number, mode, rounding) for number in numbers]
            assert in_naive_terms(format, want) == theirs, (mode, rounding)


@pytest.mark.parametrize(
    ("dst", "value", "rounding", "code"),
    [
        ("binary4p2sf", 100, "nearest_even", 0x7),
        ("binary4p2sf", -np.inf, "nearest_even", 0xF),
        ("binary4p2se", 100, "nearest_even", 0x7),
        ("binary4p2uf", -0.0, "downward", 0x0),
        ("binary4p2uf", -1e-9, "nearest_even", 0x0),
        ("binary4p2uf", -1e-9, "downward", 0xF),
        ("binary4p2uf", -100, "upward", 0x0),
        ("binary4p2uf", -np.inf, "toward_zero", 0xF),
    ],
)
def test_sat_none_has_an_answer_out_of_range(dst, value, rounding, code):
    x = np.float32([value])
    want = fpconform.expected("truncf", "f32", dst, x, rounding=rounding)
    assert want.bits.tolist() == [code]
    assert want.match[0] != fpconform.Match.UNSPECIFIED


def test_sat_none_keeps_the_inputs_that_it_had_when_it_left_overflow_open(tmp_path):
    path = tmp_path / "open.toml"
    path.write_text('extends = "ocp"\noverflow = "unspecified"\ninfinity = "unspecified"\n')
    select = {"suite": "smoke", "op": "scaling_truncf", "src": "f32", "dst": "binary4p2sf"}
    ((_, now, _),) = fpconform.tables(**select)
    ((_, before, _),) = fpconform.tables(**select, profile=path)
    assert np.array_equal(now["x"], before["x"])


def test_only_its_own_suite_has_the_formats_and_every_id_says_draft():
    def ids(*selection):
        lines = command("list", "cases", *selection).stdout.splitlines()
        return [line for line in lines if "-nearest_even" in line]

    assert not [each for each in ids("--suite=exhaustive", "--suite=smoke") if "binary" in each]
    drafts = ids("--suite=p3109")
    assert len(drafts) == 66 * 4 * (1 + len(MODES))
    assert all("-p3109-draft" in each for each in drafts + ids("--dst=binary8p4se"))
