"""Arithmetic units with one fault each. They compute in f64, which holds these results."""

import numpy as np

from zoo.parts import E2M1, E4M3, E5M2, case, cast, fault, to_odd

ARITHMETIC_FAULTS = {}


def unit(kind, op, src, *causes, dst=None, **names):
    return fault(kind, case(op, src, dst or src, **names), *causes, among=ARITHMETIC_FAULTS)


def values(dtype, *operands):
    return [codes.view(dtype).astype(np.float64) for codes in operands]


def narrow(results, dtype):
    return cast(to_odd(results), dtype)


def rounded(results, dtype):
    return values(dtype, narrow(results, dtype))[0]


@unit("fma", "fma", "f8E4M3FN", "not fused: the product is rounded to f8E4M3FN")
def product_rounded_first(bug, x, y, z):
    x, y, z = values(E4M3, x, y, z)
    return narrow((rounded(x * y, E4M3) if bug else x * y) + z, E4M3)


@unit("fma", "fma", "f8E5M2", "double rounding through f32")
def fma_in_f32(bug, x, y, z):
    x, y, z = values(E5M2, x, y, z)
    return cast((x * y + z).astype(np.float32), E5M2) if bug else narrow(x * y + z, E5M2)


@unit("fma", "fma", "f8E4M3FN", "y and z swapped")
def addend_on_the_wrong_port(bug, x, y, z):
    x, y, z = values(E4M3, x, y, z)
    return narrow(x * z + y if bug else x * y + z, E4M3)


@unit("remainder", "remf", "f8E4M3FN", "the other remainder: that of the floored quotient")
def python_modulo(bug, x, y):
    return narrow((np.mod if bug else np.fmod)(*values(E4M3, x, y)), E4M3)


@unit("remainder", "remf", "f4E2M1FN", "the other remainder: IEEE 754's, of the nearest quotient")
def nearest_quotient(bug, x, y):
    x, y = values(E2M1, x, y)
    rest = x - y * (np.rint if bug else np.trunc)(x / y)
    return narrow(np.where(rest == 0, np.copysign(0, x), rest), E2M1)


@unit("division", "divf", "f8E5M2", "multiplies by a reciprocal, rounded to f8E5M2")
def reciprocal_table(bug, x, y):
    x, y = values(E5M2, x, y)
    return narrow(x * rounded(1 / y, E5M2) if bug else x / y, E5M2)


@unit(
    "rounding", "mulf", "f4E2M1FN", "rounding mode ignored: rounds to nearest even",
    rounding="toward_zero",
)  # fmt: skip
def mode_not_wired(bug, x, y):
    x, y = values(E2M1, x, y)
    nearest = narrow(x * y, E2M1)
    return nearest if bug else nearest - (abs(values(E2M1, nearest)[0]) > abs(x * y))


@unit("rounding", "mulf", "f8E4M3FN", "ties round away from zero")
def half_added(bug, x, y):
    x, y = values(E4M3, x, y)
    return narrow(x * y * (1 + bug * 2.0**-30), E4M3)


@unit("zero", "subf", "f8E4M3FN", "wrong sign of zero")
def cancellation_keeps_the_sign_of_x(bug, x, y):
    x, y = values(E4M3, x, y)
    return narrow(np.where(bug & (x == y), np.copysign(0, x), x - y), E4M3)


@unit("zero", "maximumf", "f8E5M2", "wrong sign of zero")
def first_of_equals(bug, x, y):
    left, right = values(E5M2, x, y)
    is_left = np.isnan(left) | (left > right) | ((left == right) & (bug | (x <= y)))
    return np.where(is_left, x, y)


@unit("nan", "minimumf", "f8E5M2", "wrong operation: minnumf")
def nan_skipped(bug, x, y):
    left, right = values(E5M2, x, y)
    is_left = np.isnan(right if bug else left) | (left < right) | ((left == right) & (x >= y))
    return np.where(is_left, x, y)


@unit("comparison", "cmpf", "f8E4M3FN", "wrong predicate: uge", dst="i8", suffix="i3")
def not_less(bug, x, y):
    x, y = values(E4M3, x, y)
    return (~(x < y) if bug else x >= y).astype(np.uint8)


@unit("subnormals", "addf", "f8E5M2", "flushed subnormal inputs")
def denormals_are_zero(bug, x, y):
    x, y = (np.where(bug & (codes & 0x7C == 0), codes & 0x80, codes) for codes in (x, y))
    return narrow(np.add(*values(E5M2, x, y)), E5M2)


@unit("math", "exp2", "f8E5M2", "made from exp and ln 2, with each step rounded to f8E5M2")
def exp2_from_exp(bug, x):
    (x,), ln2 = values(E5M2, x), rounded(np.log([2.0]), E5M2)
    return narrow(np.exp(rounded(x * ln2, E5M2)) if bug else np.exp2(x), E5M2)


@unit("flags", "divf.flags", "f8E5M2", "divide by zero never raised")
def division_by_zero_unflagged(bug, x, y):
    signals = (x & 0x7F == 0x7D) | (y & 0x7F == 0x7D)
    x, y = values(E5M2, x, y)
    exact, result = x / y, rounded(x / y, E5M2)
    inexact = np.isfinite(exact) & (result != exact)
    is_tiny = abs(rounded(exact * 4, E5M2)) < 2.0**-12  # After rounding to the full precision.
    invalid = signals | (np.isnan(exact) & ~np.isnan(x) & ~np.isnan(y))
    by_zero = np.isinf(exact) & np.isfinite(x) & (not bug)
    raised = (inexact, inexact & is_tiny, inexact & np.isinf(result), by_zero, invalid)
    return sum(flag << place for place, flag in enumerate(raised)).astype(np.uint8)
