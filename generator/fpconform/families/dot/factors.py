"""The factors of a product's terms. f64 holds an element times its scale exactly."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from fpconform.families.dot.switches import DotSwitches, SubnormalFactors, y_policy
from fpconform.harness.arrays import Bits, Mask, Reals
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.decimals import floats
from fpconform.model.exact import (
    FINITE,
    INFINITE,
    POINT,
    Exact,
    decode,
    product_kind,
    unknown_where,
)
from fpconform.model.formats import F32, Format
from fpconform.model.policy import Policy
from fpconform.vectors import magnitudes


class Factors(NamedTuple):
    """Elements, scales or their products, in arrays of one shape. Inf and NaN measure as zero."""

    kind: Bits
    negative: Mask
    value: Reals

    fineness: Reals
    """One over the largest power of two that divides the value, or 0 for a zero."""

    aligned: Reals
    """The size that a unit aligns by. Zero and subnormals count as the least normal value."""

    largest: Reals
    least: Reals
    """The largest and least of 1, the value's factors and their products, leaving out zeros."""

    @classmethod
    def of(cls, source: Format, exact: Exact) -> Self:
        finite = exact.kind == FINITE
        value = np.where(finite, floats(exact), 0)
        size = np.abs(value)
        trailing_zeros = np.bitwise_count(~exact.significand & (exact.significand - 1))
        depth = (POINT - exact.exponent - trailing_zeros).astype(np.int32)
        return cls(
            exact.kind,
            exact.negative,
            value,
            np.ldexp(finite.astype(np.float64), depth),
            np.maximum(size, 2.0**source.least_exponent),
            np.maximum(size, 1),
            np.where(finite, np.minimum(size, 1), 1),
        )

    def changed(self, change: Callable[[Any], Any]) -> "Factors":
        """A copy with the same change of shape or order in each array."""
        return Factors(*map(change, self))

    def at(self, codes: Bits) -> "Factors":
        places = codes.astype(np.intp)
        return self.changed(lambda by_code: by_code.take(places))

    def times(self, other: "Factors") -> "Factors":
        measures = map(np.multiply, self[2:], other[2:])
        kind = product_kind(self.kind, other.kind)
        return Factors(kind, self.negative ^ other.negative, *measures)

    def beside(self, other: "Factors") -> "Factors":
        """These factors, followed by the other's columns."""
        return Factors(*map(np.column_stack, zip(self, other, strict=True)))


def read(source: Format, policy: Policy, codes: Bits) -> Exact:
    """The values of some elements, as a product takes them."""
    value = Conversion(source, F32, policy).read(codes)
    if policy.of(DotSwitches).subnormal_inputs is SubnormalFactors.EXACT:
        return value
    return unknown_where(value, (value.kind == FINITE) & (value.exponent < source.least_exponent))


def element_factors(case: Case, operand: str, codes: Bits) -> Factors:
    """The factors of some codes of `operand`, which is "x" or "y"."""
    if operand == "x":
        return _factors_by_code(case.source, case.policy).at(codes)
    assert case.second_source
    return _factors_by_code(case.second_source, y_policy(case)).at(codes)


@cache
def _factors_by_code(source: Format, policy: Policy) -> Factors:
    return Factors.of(source, read(source, policy, source.every_code()))


def scale_factors(source: Format, codes: Bits) -> Factors:
    """A scale that is negative or infinite has no meaning."""
    value = decode(source, codes.ravel())
    factors = Factors.of(source, unknown_where(value, value.negative | (value.kind == INFINITE)))
    return factors.changed(lambda values: values.reshape(codes.shape))


def is_real_scale(scales: Reals) -> Mask:
    """Where a scale is neither zero nor a power of two."""
    return np.asarray(np.frexp(scales)[0] > 0.5)


@cache
def code_values(source: Format) -> Reals:
    return floats(decode(source, source.every_code()))


def edge_codes(source: Format) -> Bits:
    """Zeros, NaNs, Inf, 1, and the ends of the subnormal and normal ranges."""
    sizes = np.append(magnitudes.specials(source), source.bias << source.mantissa_bits)
    return np.unique([sizes, sizes | source.sign_mask])


def exponent_of(values: Reals) -> Bits:
    """The exponent of each value's leading bit."""
    return np.asarray(np.frexp(values)[1] - 1)


def codes_of(source: Format, values: Reals) -> Bits:
    """The codes of some finite values in a narrow format, rounded toward zero."""
    sizes = code_values(source)[: source.largest + 1]
    unsigned = np.searchsorted(sizes, np.abs(values), side="right") - 1
    is_negative = np.signbit(values) & ((unsigned > 0) | source.has_negative_zero)
    return np.asarray(unsigned | is_negative * source.sign_mask, np.uint8)
