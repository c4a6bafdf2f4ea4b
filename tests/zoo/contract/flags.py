"""Units with wrong flags for integer casts, and for subnormal inputs."""

import numpy as np

from zoo.contract.parts import fault
from zoo.parts import E4M3, E5M2, case, widen

INEXACT, OVERFLOW, INVALID, SUBNORMAL = 0x01, 0x04, 0x10, 0x20
TO_U8 = case("fptoui.flags", "f8E4M3FN", "i8", rounding="toward_zero")
TO_I8 = case("fptosi.flags", "f8E5M2", "i8", rounding="toward_zero")


def to_integer(values, least, most):
    whole = np.trunc(values)
    return np.where((whole >= least) & (whole <= most), whole != values, INVALID).astype(np.uint8)


@fault("Integer flags", TO_U8, "range tested before rounding")
def every_negative_value_is_invalid(bug, x):
    values = widen(x, E4M3)
    return np.where((values < 0) & bug, INVALID, to_integer(values, 0, 255)).astype(np.uint8)


@fault("Integer flags", TO_U8, "inexact raised with invalid")
def inexact_is_not_masked(bug, x):
    values = widen(x, E4M3)
    return to_integer(values, 0, 255) | (values % 1 > 0) * np.uint8(bug)


@fault("Integer flags", TO_I8, "a quiet NaN does not raise invalid")
def nans_go_through_the_float_path(bug, x):
    return to_integer(widen(x, E5M2), -128, 127) * ~((x & 0x7E == 0x7E) & bug)


@fault("Integer flags", TO_I8, "flags follow out_of_range_flags = overflow")
def overflow_in_place_of_invalid(bug, x):
    values = widen(x, E5M2)
    flags = to_integer(values, -128, 127)
    flags[(flags == INVALID) & ~np.isnan(values) & bug] = OVERFLOW | INEXACT
    return flags


@fault("Integer flags", TO_I8)
def the_least_integer_is_invalid(bug, x):
    return to_integer(widen(x, E5M2), -127 if bug else -128, 127)


@fault(
    "Integer flags",
    case("sitofp.flags", "i16", "f8E4M3FN"),
    "invalid raised in place of overflow",
)
def integer_overflow_is_invalid(bug, x):
    values = x.view(np.int16).astype(np.float32)
    inexact = values.astype(E4M3).astype(np.float32) != values
    too_large = INVALID if bug else OVERFLOW | INEXACT
    return np.where(np.abs(values) > 464, too_large, inexact).astype(np.uint8)


def widening(x, is_subnormal):
    """The flags of f8E5M2 to f32."""
    return ((x & 0x7F == 0x7D) * INVALID | is_subnormal * SUBNORMAL).astype(np.uint8)


@fault(
    "Subnormal flag", case("extf.flags", "f8E5M2", "f32", "used"), "subnormal input never raised"
)
def the_flag_is_not_wired(bug, x):
    return widening(x, (x & 0x7C == 0) & (x & 3 != 0) & (not bug))


@fault(
    "Subnormal flag",
    case("extf.flags", "f8E5M2", "f32", "used"),
    "subnormal input spurious in one band",
)
def zero_counts_as_subnormal(bug, x):
    return widening(x, (x & 0x7C == 0) & ((x & 3 != 0) | bug))


@fault(
    "Subnormal flag",
    case("extf.flags", "f8E5M2", "f32", "flushing"),
    "subnormal input never raised",
)
def the_flag_is_taken_after_flushing(bug, x):
    read = np.where(x & 0x7C == 0, x & 0x80, x) if bug else x
    return widening(x, (read & 0x7C == 0) & (read & 3 != 0))


@fault("Subnormal flag", case("mulf.flags", "f8E4M3FN", "f32", "used"))
def only_the_first_operand_is_watched(bug, x, y):
    watched = [x] if bug else [x, y]
    is_subnormal = np.any([(codes & 0x78 == 0) & (codes & 7 != 0) for codes in watched], axis=0)
    has_nan = np.isnan(widen(x, E4M3) * widen(y, E4M3))
    return (is_subnormal & ~has_nan) * np.uint8(SUBNORMAL)
