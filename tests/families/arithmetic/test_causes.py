import ml_dtypes
import numpy as np
import pytest

import fpconform
from zoo.arithmetic import ARITHMETIC_FAULTS, narrow, values
from zoo.parts import E2M1, E4M3


def check(fault, bug=True, **options):
    op, src, dst, _, rounding, *_ = fault.case_id.split("-")
    selection = {"op": op, "src": src, "dst": dst, "rounding": rounding}
    report = fpconform.check_backend(fault.backend(bug), **selection, **options)
    return [case for case in report.cases if case["status"] != "unsupported"]


def causes(case):
    return {failure["cause"] for failure in case["failures"]}


@pytest.mark.parametrize("name", ARITHMETIC_FAULTS)
def test_a_table_catches_each_fault_and_names_it(name):
    fault = ARITHMETIC_FAULTS[name]
    (mended,), (faulty,) = check(fault, bug=False), check(fault)
    assert (mended["status"], faulty["status"]) == ("pass", "fail")
    assert causes(faulty) == set(fault.causes)
    assert not faulty["annotation_errors"]


@pytest.mark.parametrize("name", ARITHMETIC_FAULTS)
def test_the_smoke_table_catches_each_fault(name):
    (faulty,) = check(ARITHMETIC_FAULTS[name], suite="smoke")
    assert faulty["status"] == "fail"


def with_casts(widen, shorten, dtype):
    """A backend whose multiplier is right, between its own casts."""

    def backend(case, x, **operands):
        with np.errstate(all="ignore"):
            if case.op == "mulf":
                return shorten(widen(x) * widen(operands["y"]))
            if (case.op, case.dst) == ("extf", "f32"):
                return widen(x).view(np.uint32)
            if (case.op, case.src) == ("truncf", "f32"):
                return shorten(x.view(np.float32))
        raise NotImplementedError

    src = np.dtype(dtype).name
    (case,) = fpconform.check_backend(backend, op="mulf", src=src).cases
    return case


def test_a_fault_that_no_hypothesis_has_is_traced_to_the_backends_truncf():
    def shorten(results):
        codes = results.astype(E4M3).view(np.uint8)
        return np.where(codes == 0x45, np.uint8(0x13), codes)

    case = with_casts(lambda x: x.view(E4M3).astype(np.float32), shorten, E4M3)
    assert causes(case) == {"its own truncf is wrong for the result"}


def test_a_fault_is_traced_to_the_backends_extf():
    def widen(x):
        return np.where(x == 5, np.float32(2.5), x.view(E2M1).astype(np.float32))

    case = with_casts(widen, lambda results: results.astype(E2M1).view(np.uint8), E2M1)
    assert causes(case) == {"its own extf is wrong for an operand"}


def test_right_casts_are_not_blamed_for_the_multiplier():
    def backend(case, x, **operands):
        if case.op == "mulf":
            product = narrow(np.multiply(*values(E2M1, x, operands["y"])), E2M1)
            return np.where(product == 5, np.uint8(1), product)
        source, target = (E2M1, np.float32) if case.op == "extf" else (np.float32, E2M1)
        return x.view(source).astype(target)

    (case,) = fpconform.check_backend(backend, op="mulf", src="e2m1").cases
    assert causes(case) == {None}


def test_the_summary_counts_allowed_results_that_are_not_the_nearest():
    def tanh_toward_zero(case, x):
        exact = np.tanh(x.view(E4M3).astype(np.float64))
        codes = narrow(exact, E4M3)
        return codes - (abs(codes.view(E4M3).astype(np.float64)) > abs(exact))

    x = np.arange(256, dtype=np.uint8)
    nearest = np.tanh(x.view(ml_dtypes.float8_e4m3fn)).view(np.uint8)
    farther = np.count_nonzero((tanh_toward_zero(None, x) != nearest) & (x & 0x7F != 0x7F))
    report = fpconform.check_backend(tanh_toward_zero, op="tanh", src="e4m3fn")
    assert farther > 50
    assert [(case["status"], case["not_nearest"]) for case in report.cases] == [("pass", farther)]
    assert f"not the nearest: {farther}" in str(report)
