"""Conversions that go wrong between zero and the least normal value of a format without subnormals.

Both formats are f8E4M3FN from 2^-6 up.
"""

import numpy as np

from zoo.contract.parts import fault
from zoo.parts import E4M3, case, cast, f32, widen

INTO_ZERO, INTO_NORMAL = (case("truncf", "f32", f"e4m3_{kind}") for kind in ("zero", "normal"))
FROM_ZERO, FROM_NORMAL = (case("extf", f"e4m3_{kind}", "f32") for kind in ("zero", "normal"))
LEAST = 2.0**-6
LEAST_IN_FIELD_0 = 1.125 * 2.0**-7


def with_low_codes(x, low):
    """`low` has the magnitudes for the inputs under 2^-6."""
    return np.where(np.abs(f32(x)) < LEAST, low | x >> 24 & 0x80, cast(f32(x), E4M3)).astype("u1")


def size(x):
    return np.abs(f32(x))


def in_field_0(x):
    """The magnitudes of a binade with a leading one under 2^-6, before any test for zero."""
    return cast(2 * size(x), E4M3).astype(np.int64) - 8


@fault("No subnormals", INTO_ZERO, "flushed subnormal outputs")
def the_gap_is_flushed(bug, x):
    return with_low_codes(x, 8 * ((size(x) > LEAST / 2) & (not bug)))


@fault("No subnormals", INTO_ZERO)
def half_the_least_value_rounds_up(bug, x):
    return with_low_codes(x, 8 * (size(x) >= LEAST / 2 if bug else size(x) > LEAST / 2))


@fault("No subnormals", INTO_ZERO)
def the_tie_is_found_from_the_top_bits(bug, x):
    return with_low_codes(x, 8 * (size(x & 0xFFFF0000 if bug else x) > LEAST / 2))


@fault("No subnormals", INTO_ZERO, "written as if subnormals = ieee")
def subnormals_are_written(bug, x):
    return cast(f32(x), E4M3) if bug else with_low_codes(x, 8 * (size(x) > LEAST / 2))


@fault("No subnormals", INTO_NORMAL)
def code_0_is_rounded_to_as_a_number(bug, x):
    reaches_1 = in_field_0(x) > 0 if bug else size(x) > LEAST_IN_FIELD_0 / 2
    return with_low_codes(x, np.maximum(in_field_0(x), 1) * reaches_1)


def widened(x, low):
    return cast(np.where(x & 0x78 == 0, np.where(x >> 7, -low, low), widen(x, E4M3)), np.float32)


@fault("No subnormals", FROM_ZERO, "read as if subnormals = ieee")
def subnormals_are_read(bug, x):
    return widened(x, (x & 7) * 2.0**-9 * bug)


@fault("No subnormals", FROM_NORMAL, "read as if subnormals = zero")
def field_0_is_all_zeros(bug, x):
    return widened(x, (8 + (x & 7)) * 2.0**-10 * ((x & 7 != 0) & (not bug)))
