"""One side of a matrix product, as the integers that `sums` multiplies."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fpconform.families.dot.switches import DotSwitches, SubnormalFactors
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.conversion import Conversion
from fpconform.model.exact import (
    FINITE,
    INFINITE,
    NAN,
    POINT,
    UNKNOWN,
    ZERO,
    Exact,
    decode,
    unknown_where,
)
from fpconform.model.formats import F32, Format
from fpconform.model.policy import Policy

_ZEROS_UNIT = 1 << 12  # Far over any other unit, so that a zero term never has the least.


class Sizes(NamedTuple):
    """The magnitudes `odd * 2**unit`. `odd` is odd, or 0."""

    odd: Bits
    unit: Bits

    def times(self, other: "Sizes") -> "Sizes":
        return Sizes(self.odd * other.odd, self.unit + other.unit)

    def at(self, index: Any) -> "Sizes":
        return Sizes(self.odd[index], self.unit[index])

    def under(self, exponent: Bits | int) -> Mask:
        """Where they are less than 2**exponent."""
        under: Mask = (self.odd >> np.maximum(exponent - self.unit, 0)) == 0
        return under

    def replaced(self, where: Mask, power: int) -> "Sizes":
        """The sizes, with 2**power where the mask is set."""
        return Sizes(np.where(where, 1, self.odd), np.where(where, power, self.unit))


@dataclass(frozen=True, eq=False)
class Factors:
    """Elements, scales or scaled elements. Inf and NaN have the sizes of zero."""

    kind: Bits
    negative: Mask
    size: Sizes

    aligned: Sizes
    """The size by which a unit aligns it: zero and subnormals count as the least normal value."""

    largest: Sizes
    least: Sizes
    """The largest and least of 1, the element, the scale and their product, leaving out zeros."""

    def at(self, codes: Bits) -> "Factors":
        sizes = (self.size, self.aligned, self.largest, self.least)
        return Factors(self.kind[codes], self.negative[codes], *(each.at(codes) for each in sizes))

    def scaled(self, scale: "Factors") -> "Factors":
        """These elements times their scales.

        Inf times zero cannot arise: no scale is Inf, and only FP4 has a scale that may be zero.
        """
        kind = np.where(scale.kind == FINITE, self.kind, scale.kind)
        return Factors(
            np.where(np.isin(self.kind, (NAN, UNKNOWN)), np.maximum(self.kind, kind), kind),
            self.negative,
            self.size.times(scale.size),
            self.aligned.times(scale.aligned),
            self.largest.times(scale.largest),
            self.least.times(scale.least),
        )

    def infinite(self, *, negative: bool) -> Mask:
        result: Mask = (self.kind == INFINITE) & (self.negative == negative)
        return result

    def nonzero(self, *, negative: bool) -> Mask:
        result: Mask = (self.kind != ZERO) & (self.negative == negative)
        return result


@cache
def element_codes(source: Format, policy: Policy) -> Factors:
    """The factor of each code."""
    value = Conversion(source, F32, policy).read(source.every_code())
    if policy.of(DotSwitches).subnormal_inputs is SubnormalFactors.UNSPECIFIED:
        subnormal = (value.kind == FINITE) & (value.exponent < source.least_exponent)
        value = unknown_where(value, subnormal)
    return _factors(source, value)


@cache
def scale_codes(source: Format) -> Factors:
    """The factor of each code. Scales are unsigned."""
    value = decode(source, source.every_code())
    return replace(_factors(source, value), kind=unknown_where(value, value.negative).kind)


def _factors(source: Format, value: Exact) -> Factors:
    finite = value.kind == FINITE
    trailing_zeros = np.bitwise_count(~value.significand & (value.significand - 1))
    odd = np.where(finite, value.significand >> trailing_zeros, 0)
    unit = np.where(finite, value.exponent - POINT + trailing_zeros, _ZEROS_UNIT)
    size = Sizes(odd.astype(np.int32), unit.astype(np.int32))
    return Factors(
        value.kind,
        value.negative,
        size,
        size.replaced(size.under(source.least_exponent), source.least_exponent),
        size.replaced(size.under(0), 0),
        size.replaced(~finite | ~size.under(0), 0),
    )
