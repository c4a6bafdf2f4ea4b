"""Arithmetic on ml_dtypes, torch and jax."""

import sys

import pytest

from fpconform import check_backend
from runners.available import answered, intervals, require
from support import check, fpconform, run
from support.profiles import profile_file

pytestmark = pytest.mark.slow


def failures(backend, op, src, **options):
    require(backend)
    (case,) = check_backend(backend, op=op, src=src, route="main", jobs=1, **options).cases
    return intervals(case)


def test_ml_dtypes_passes_but_for_its_order_of_zeros():
    cases = check_backend("ml_dtypes", suite="arithmetic", jobs=1).cases
    failed = {(each["op"], each["wrong"]) for each in answered(cases) if each["status"] != "pass"}
    assert failed == {("minimumf", 1), ("maximumf", 1)}
    declined = {each["op"] for each in cases} - {each["op"] for each in answered(cases)}
    assert {op for op in declined if not op.endswith(".flags")} == {"fma", "rsqrt"}
    predicates = {each["index"] for each in answered(cases) if each["op"] == "cmpf"}
    assert predicates == {1, 2, 3, 4, 5, 13}


@pytest.mark.parametrize("backend", ["ml_dtypes", "torch", "jax"])
def test_wide_results_and_other_roundings_are_declined(backend):
    require(backend)
    select = {"op": "mulf", "src": "e5m2", "dst": ["e5m2", "f32"], "rounding": "all"}
    (case,) = answered(check_backend(backend, suite="edges", jobs=1, **select).cases)
    assert (case["dst"], case["rounding"], case["status"]) == ("f8E5M2", "nearest_even", "pass")


@pytest.mark.parametrize("backend", ["torch", "jax"])
def test_the_baseline_has_the_faults(backend):
    require(backend)
    operations = [f"--op={op}" for op in ("mulf", "absf", "sqrt", "log2")]
    _, cases = check(backend, *operations, "--src=e5m2", "--src=e8m0", "--baseline=builtin")
    assert {each["status"] for each in answered(cases)} == {"pass", "known"}


def test_jax_misses_exact_powers_and_logarithms():
    assert ("0xc0", "0xc0", "0x33", "0x34") in failures("jax", "exp2", "e5m2")
    assert ("0x48", "0x48", "0x41", "0x42") in failures("jax", "log2", "e5m2")


def test_jax_rounds_through_f16(tmp_path):
    assert [first for first, *_ in failures("jax", "sqrt", "e3m4")] == ["0x2f", "0x4f", "0x6f"]
    assert failures("jax", "exp", "e5m2") == []
    nearest = profile_file(tmp_path, "e5m2", {"math_accuracy": "nearest"}, extends="jax")
    assert failures("jax", "exp", "e5m2", profile=nearest) == [("0xb6", "0xb6", "0x3a", "0x39")]


@pytest.mark.parametrize(
    ("backend", "op", "src", "got"),
    [
        ("ml_dtypes", "minimumf", "e5m2", "0x00"),
        ("torch", "absf", "e4m3fn", "0x80"),
        ("jax", "mulf", "e8m0", "0xff"),
        ("jax", "sqrt", "e3m4", "0x30"),
    ],
)
def test_a_reproducer_shows_the_fault(tmp_path, backend, op, src, got):
    require(backend)
    report = tmp_path / "report.json"
    fpconform("check", backend, f"--op={op}", f"--src={src}", "--json", report, status=1)
    program = fpconform("reproduce", report).stdout
    assert f"got {got}" in run(sys.executable, "-c", program, status=1).stderr
