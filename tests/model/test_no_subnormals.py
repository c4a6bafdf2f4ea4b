"""Formats in which the least normal value is next to zero."""

from dataclasses import replace
from itertools import product

import gmpy2
import numpy as np
import pytest

import naive
from families.arithmetic.test_model import OPERATIONS, assert_equals_naive
from fpconform import Match, expected, tables
from fpconform.catalog.registry import find_case
from fpconform.model.steps import step_table
from model import probes
from model.probes import every_code, floats, in_naive_terms, named
from model.test_against_libraries import MPFR_ROUNDINGS, assert_same_values
from model.test_flags import flags
from naive import F32, FORMATS, ROUNDINGS, chip
from naive.arithmetic import PICKED
from support import ROOT, check, fpconform, one_in, run_pytest
from support.c import STRICT, generate, make, totals
from support.profiles import profile_file
from zoo.contract import CONTRACT_FAULTS

F16 = FORMATS["f16"]
ZERO, NORMAL = FILES = [
    replace(
        FORMATS["f8E4M3FN"],
        name=str(ROOT / f"tests/zoo/contract/e4m3_{kind}.toml"),
        subnormals=kind,
    )
    for kind in ("zero", "normal")
]
both = pytest.mark.parametrize("own", FILES, ids=["zero", "normal"])
SMALL_F16 = np.append(np.arange(0x1400, 0x2480, 4), [0, 1, 0x23BF, 0x9C01, 0xA3FF]).astype("u2")
SWITCHES = [
    {},
    {"flush_outputs": "after_rounding", "tininess": "before_rounding"},
    {"flush_outputs": "after_rounding"},
    {"flush_outputs": "before_rounding"},
    {"tininess": "before_rounding", "subnormal_flag": "used"},
]


def test_known_values():
    least = 2.0**-6
    x = np.float32([least / 2, np.nextafter(np.float32(least / 2), 1), -least / 4, 0.99 * least])
    by_rounding = {
        "nearest_even": [0x00, 0x08, 0x80, 0x08],
        "nearest_away": [0x08, 0x08, 0x80, 0x08],
        "toward_zero": [0x00, 0x00, 0x80, 0x00],
        "downward": [0x00, 0x00, 0x88, 0x00],
        "to_odd": [0x08, 0x08, 0x88, 0x08],
    }
    for rounding, codes in by_rounding.items():
        assert expected("truncf", "f32", ZERO.name, x, rounding=rounding).bits.tolist() == codes
    x = np.float32([0.5625, 0.5626, 1, 1.125, 1.1875]) * np.float32(2.0**-7)
    assert expected("truncf", "f32", NORMAL.name, x).bits.tolist() == [0, 1, 1, 1, 2]
    read = [expected("extf", own.name, "f32", [0, 1, 0x87]).bits.view("f4") for own in FILES]
    assert np.array_equal(read, [[0, 0, 0], [0, 1.125 * 2.0**-7, -1.875 * 2.0**-7]])
    assert np.signbit(read[0][2])


@pytest.mark.parametrize("rounding", MPFR_ROUNDINGS)
def test_values_and_flags_equal_mpfrs_which_has_no_subnormals(rounding):
    x = np.append(SMALL_F16, probes.boundary_inputs(F16, ZERO))
    x = x[abs(floats(F16, x)) < 448]
    values, raised = [], []
    for value in floats(F16, x).tolist():
        context = gmpy2.context(precision=4, emin=-5, round=MPFR_ROUNDINGS[rounding])
        values.append(float(context.plus(gmpy2.mpfr(value, 53))))
        raised.append(context.inexact | context.underflow << 1)
    want = expected("truncf", "f16", ZERO.name, x, rounding=rounding)
    assert_same_values(want, ZERO, np.array(values))
    assert flags("truncf", "f16", ZERO.name, x, rounding=rounding) == raised
    assert set(raised) == {0, 0x01, 0x03}


@both
@pytest.mark.parametrize("switches", one_in(2, SWITCHES), ids=str)
def test_flushing_and_flags_equal_the_naive_model(tmp_path, own, switches):
    profile, codes = profile_file(tmp_path, "f32", switches), SMALL_F16.tolist()
    for rounding in ROUNDINGS:
        options = {"profile": profile, "rounding": rounding}
        ours = in_naive_terms(own, expected("truncf", "f16", own.name, SMALL_F16, **options))
        assert ours == [chip.answer(F16, own, x, rounding, switches) for x in codes]
        ours = flags("truncf", "f16", own.name, SMALL_F16, **options)
        assert ours == [chip.flags(F16, own, x, rounding, switches) for x in codes]


@both
def test_no_code_is_flushed_or_flagged_as_a_subnormal_input(tmp_path, own):
    profile = profile_file(tmp_path, "f32", {"flush_inputs": True, "subnormal_flag": "always"})
    x = every_code(own)
    assert set(flags("extf", own.name, "f32", x, profile=profile)) == {0}
    flushing = expected("extf", own.name, "f32", x, profile=profile)
    assert np.array_equal(flushing.bits, expected("extf", own.name, "f32", x).bits)


@both
def test_stochastic_rounding_goes_by_the_share_of_the_gap(tmp_path, own):
    probes.assert_equals_naive("truncf", F16, own, SMALL_F16, "ocp", "stochastic")
    seed = probes.random_codes(F32, probes.seeded(own.subnormals), len(SMALL_F16))
    for switches in ({"seed_rule": "top_bits"}, {"seed_rule": "low_bits", "seed_bits": 5}):
        options = {"profile": profile_file(tmp_path, "f32", switches), "rounding": "stochastic"}
        want = expected("truncf", "f16", own.name, SMALL_F16, seed=seed, **options)
        rows = zip(SMALL_F16.tolist(), seed.tolist(), strict=True)
        theirs = [chip.answer(F16, own, x, "stochastic", switches, bits) for x, bits in rows]
        assert in_naive_terms(own, want) == theirs


def test_a_value_far_down_the_gap_is_tiny_whichever_way_a_seed_rounds_it():
    x = np.float32([0.25, 0.99]) * np.float32(2.0**-6)
    found = flags("truncf", "f32", ZERO.name, x, rounding="stochastic", seed=[0, 0])
    assert found == [0x03, naive.UNSPECIFIED]


@pytest.mark.parametrize(("own", "switches"), one_in(3, product(FILES, SWITCHES)), ids=named)
def test_steps_and_long_calls_have_the_same_answers(tmp_path, own, switches):
    profile, small = profile_file(tmp_path, "f32", switches), np.arange(0x3A000000, 0x3D000000, 251)
    x = np.append(small, small & -(1 << 16)).astype(np.uint32)
    for op in ("truncf", "truncf.flags"):
        conversion = find_case(op, "f32", own.name, profile).conversion
        table, want = step_table(conversion), conversion(x)
        assert np.array_equal(table.answer.bits[np.searchsorted(table.last, x)], want.bits)
        assert np.array_equal(expected(op, "f32", own.name, x, profile=profile).bits, want.bits)
    x, scale = np.tile(x, 2), np.repeat(np.uint8([126, 128]), len(x))
    conversion = find_case("scaling_truncf", "f32", own.name, profile).conversion
    want = expected("scaling_truncf", "f32", own.name, x, scale=scale, profile=profile)
    assert np.array_equal(want.bits, conversion(x, scale).bits)


@pytest.mark.slow
@both
def test_arithmetic_equals_the_naive_model(own):
    for op in OPERATIONS:
        if op not in PICKED or own is NORMAL:
            assert_equals_naive(op, own, own, 64, {"ocp": "ocp"})


def test_a_zero_that_is_copied_may_keep_its_mantissa():
    want = expected("maximumf", ZERO.name, ZERO.name, [0x03, 0x03, 0x00], y=[0x88, 0x08, 0x88])
    assert want.match.tolist() == [Match.UNSPECIFIED, Match.EXACT, Match.EXACT]
    assert want.bits.tolist() == [0, 0x08, 0]


@pytest.mark.parametrize(
    ("own", "value", "rounding", "words"),
    [
        (ZERO, "0.0078125", "nearest_even", "nearest_even takes zero, 0x00 (0)"),
        (ZERO, "0.01", "nearest_even", "0x00 (0) and 0x08 (0.015625)"),
        (ZERO, "0.001", "to_odd", "the one that is not zero, 0x08"),
        (NORMAL, "0.0078125", "nearest_even", "about 0.888888888889 of the way"),
    ],
    ids=named,
)
def test_explain(own, value, rounding, words):
    text = fpconform("explain", "truncf", "f32", own.name, value, "--rounding", rounding).stdout
    assert words in text


@pytest.mark.slow
@both
def test_the_example_in_c_passes_every_form_and_is_audited(tmp_path, own):
    select = [f"--{side}={name}" for side in ("src", "dst") for name in (own.name, "f16")]
    suite = generate(tmp_path, *select, "--suite=edges")
    for target in ("check", "sweep"):
        done = make(suite, target, "BACKEND=example_backend.c", f"CFLAGS={STRICT}")
        passed, *others = totals(done.stdout)[:4]
        assert (passed >= 4, others) == (True, [0, 0, 0])
    source, report = suite / "example_backend.c", tmp_path / "report.json"
    _, cases = check(source, *select, "--sweep", "--html", tmp_path / "page")
    assert {case["status"] for case in cases} == {"pass"}
    assert "nearest: ocp\n" in fpconform("audit", source, "--dst", own.name).stdout
    fpconform("check", source, *select, "--suite=edges", "--json", report)
    assert f'"subnormals": "{own.subnormals}"' in report.read_text()
    fpconform("merge", report)


right, flushes = (CONTRACT_FAULTS["the_gap_is_flushed"].backend(bug) for bug in (False, True))


def test_the_pytest_suite_and_verify(tmp_path):
    select = ("--op=truncf", "--src=f32", "--dst", ZERO.name, "--suite=edges")
    fpconform("generate", *select, "--emit=npz,pytest", "-o", tmp_path / "out")
    ((case, operands, _),) = tables(op="truncf", src="f32", dst=ZERO.name, suite="edges")
    results = tmp_path / f"{case.id}.npz"
    for name, unit, status in (("right", right, 0), ("flushes", flushes, 1)):
        run_pytest(tmp_path / "out/pytest", "--backend", f"{__file__}:{name}", status=status)
        np.savez(results, **operands, result=unit(case, **operands))
        fpconform("verify", results, *select, status=status)
