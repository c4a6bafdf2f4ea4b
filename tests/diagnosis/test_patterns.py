"""A failure that no cause fits has a pattern, and cases share their patterns."""

import json
import re

import numpy as np
import pytest

from fpconform.catalog.registry import build_table, find_case
from fpconform.check.faults import is_only_extreme
from fpconform.check.terminal import result_lines
from fpconform.vectors.coverage import Coverage
from support import check, fpconform
from support.judging import judge

TINY = "the answer is at most the least normal value"


def table_of(*names, coverage=Coverage.EXHAUSTIVE, **more):
    return build_table(find_case(*names, **more), coverage)


def patterns(table, got):
    failures = judge(table, got.astype(table.answer.bits.dtype)).failures
    assert all(bool(failure.causes) != bool(failure.pattern) for failure in failures)
    return {failure.pattern.text for failure in failures if failure.pattern}


@pytest.fixture(scope="module")
def narrowing():
    table = table_of("truncf", "f16", "f8E4M3FN")
    return table, table.operands["x"].view(np.float16).astype(float), table.answer.bits


def test_a_stuck_bit(narrowing):
    table, _, right = narrowing
    assert patterns(table, right & 0xFB) == {"bit 2 stuck at 0"}


def test_a_constant_number_of_codes_for_one_sign_and_binade(narrowing):
    table, x, right = narrowing
    got = np.where((x <= -8) & (x > -16), right + 3, right)
    assert patterns(table, got) == {"3 codes too large where x is negative and 2^3 <= |x| < 2^4"}


def test_one_value(narrowing):
    table, x, right = narrowing
    got = np.where((x >= 2) & (x < 8), 0x21, right)
    assert patterns(table, got) == {
        "one value, 0x21 (+0.140625) where x is positive and 2^1 <= |x| < 2^3"
    }


def test_ties_alone(narrowing):
    table, x, right = narrowing
    got = np.where(np.isin(x, (1.0625, 2.125, 4.25)), right + 2, right)
    (text,) = patterns(table, got)
    assert text.startswith("2 codes too large where")
    assert text.endswith("the value is a tie")


def test_two_faults_in_one_case_have_a_pattern_each(narrowing):
    table, x, right = narrowing
    got = np.where((x >= 2) & (x < 8), right + 3, right)
    got = np.where((right > 0x81) & (right < 0x88), right - 1, got)
    assert {text.partition(" and ")[0] for text in patterns(table, got)} == {
        "3 codes too large where x is positive",
        f"one code too small where {TINY}",
    }


def test_noise_is_called_irregular(narrowing):
    table, _, right = narrowing
    got = np.random.default_rng(1).integers(256, size=len(right))
    assert patterns(table, got) == {"irregular answers"}


def test_one_element_of_a_block():
    table = table_of("mx.dequantize", "f8E4M3FN", "f32", coverage=Coverage.EDGES)
    got = table.answer.bits.copy()
    got[:, 5] ^= 1 << 9
    assert {text.endswith("the element is 5") for text in patterns(table, got)} == {True}


def test_some_columns_of_a_product():
    table = table_of("dot", "f8E4M3FN", "f32", src2="f8E4M3FN", coverage=Coverage.SMOKE)
    got = table.answer.bits.copy()
    for call in table.calls:
        call.parts[0].of(got)[:, 3::8] = 0x42F60000
    assert patterns(table, got) == {"one value, 0x42f60000 (+123) where the column is 3 modulo 8"}


def test_scales_are_described_apart_from_elements():
    table = table_of("mx.encode.floor", "f32", "f4E2M1FN")
    got = table.answer.bits.copy()
    got[:, 0] &= 0xEF
    assert patterns(table, got) == {"scales: bit 4 stuck at 0"}


def test_flags_in_a_band_have_a_cause_and_others_a_pattern():
    table = table_of("truncf.flags", "f16", "f8E4M3FN")
    x, right = abs(table.operands["x"].view(np.float16)), table.answer.bits
    for got, cause in (
        (np.where(x < 2.0**-9, right & 0xFD, right), "underflow missing in one band"),
        (np.where((x > 400) & (x < 460), right | 4, right), "overflow spurious in one band"),
        (np.where(np.isinf(x), 5, right), "Inf treated as overflow"),
    ):
        assert {failure.cause for failure in judge(table, got).failures} == {cause}
    got = np.where((table.operands["x"] % 7 == 0) & (x < 2.0**-7), right & 0xFD, right)
    (text,) = patterns(table, got)
    assert text.startswith(f"underflow missing where {TINY}")


def test_ordinary_magnitudes_come_first_though_a_table_starts_with_extreme_ones():
    table = table_of("scaling_extf", "f8E4M3FN", "f32")
    result = judge(table, table.answer.bits ^ 1 << 20)
    scales = [failure.operands["scale"][0].bits for failure in result.failures]
    assert all(abs(scale - 127) <= 8 for scale in scales[:100])
    assert not is_only_extreme(result)


@pytest.mark.parametrize(("last_scale", "is_extreme"), [(94, True), (95, False)])
def test_a_fault_only_at_the_extremes_is_called_so(last_scale, is_extreme):
    table = table_of("scaling_extf", "f8E4M3FN", "f32")
    spoilt = table.operands["scale"] <= last_scale
    result = judge(table, np.where(spoilt, table.answer.bits ^ 1 << 20, table.answer.bits))
    assert result.truncated
    assert ("only at the extremes" in list(result_lines(result))[-1]) == is_extreme


@pytest.mark.parametrize("op", ["mx.quantize", "mx.scale.floor", "mx.encode.floor"])
def test_no_interval_runs_backwards(op):
    table = table_of(op, "f32", "f4E2M1FN")
    failures = judge(table, np.full_like(table.answer.bits, 3)).failures
    assert any(failure.count > 1 for failure in failures)
    assert all(failure.first.bits <= failure.last.bits for failure in failures)


TWO_BUGS = """
import fpconform

def backend(case, x):
    want = fpconform.expected(case.op, case.src, case.dst, x, rounding=case.rounding).bits
    bits = int(case.dst[1])
    sign, sizes = want >> bits - 1, want & (1 << bits - 1) - 1
    least_normal = 1 << int(case.dst[5])
    got = want + ((sizes > 0) & (sizes < least_normal) & (sign == 1))
    return got ^ (sizes == 2 * least_normal).astype("uint8") << bits - 1
"""


@pytest.mark.slow
def test_two_bugs_in_many_cases_print_as_two_faults(tmp_path):
    (tmp_path / "fpu.py").write_text(TWO_BUGS)
    formats = [f"--dst={name}" for name in ("e2m1", "e2m3", "e3m2", "e4m3fn", "e5m2")]
    roundings = [f"--rounding={name}" for name in ("nearest_even", "toward_zero", "upward")]
    selection = ("--op=truncf", "--src=f16", "--src=bf16", "--src=f32", *formats, *roundings)
    output, cases = check(f"{tmp_path}/fpu.py:backend", *selection, "-j1", status=1)
    assert sorted(re.findall("^Fault in (.*)", output, re.MULTILINE)) == [
        f"45 cases: pattern: one code off where {TINY}",
        "45 cases: pattern: the wrong sign",
    ]
    assert len(output.splitlines()) < 50
    pattern = cases[0]["failures"][0]["pattern"]
    assert pattern["text"] in output

    fpconform(
        "check",
        f"{tmp_path}/fpu.py:backend",
        *selection[:2],
        "--dst=e5m2",
        "--json",
        tmp_path / "one.json",
        status=1,
    )
    fpconform("merge", tmp_path / "one.json", "--json", tmp_path / "again.json", status=1)
    before, after = (
        json.loads((tmp_path / name).read_text()) for name in ("one.json", "again.json")
    )
    assert before["cases"] == after["cases"]


@pytest.mark.parametrize(("code", "is_told"), [(0x0, False), (0x7, False), (0x3, True)])
def test_answers_to_unspecified_inputs_that_fit_no_value_are_told(tmp_path, code, is_told):
    (tmp_path / "nan.py").write_text(
        "import fpconform\n"
        "def backend(case, x):\n"
        "    want = fpconform.expected(case.op, case.src, case.dst, x)\n"
        f"    want.bits[want.match == fpconform.Match.UNSPECIFIED] = {code}\n"
        "    return want.bits\n"
    )
    selection = ("--op=truncf", "--src=f16", "--dst=e2m1")
    output, (case,) = check(f"{tmp_path}/nan.py:backend", *selection)
    assert case["unfitted_switches"] == (["nan"] if is_told else [])
    assert ("fit no value of the switch nan" in output) == is_told
