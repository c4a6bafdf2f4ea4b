"""Exact values in integers: decoding, and arithmetic that is good for any one rounding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from fpconform.harness.arrays import Bits, Mask
from fpconform.model.formats import F32, Format, Meaning

# The kinds of value. UNKNOWN stands for an operand that the profile gives no meaning.
ZERO: Final = 0
FINITE: Final = 1
INFINITE: Final = 2
NAN: Final = 3
UNKNOWN: Final = 4

POINT: Final = 62
"""The position of a significand's leading one. It leaves f64 ten bits below its last place."""

_SHORT_POINT = F32.mantissa_bits
_DIVISOR_POINT = 31
_SECOND_STEP = 30  # The bits that the second step of a long division adds to the quotient.

_HEADROOM = 2  # For a sum's carry and its sign.
_REMAINDER_STEP = POINT - _SHORT_POINT - 1  # The binades that one step of a remainder takes.
_BEYOND_EXPONENTS = 1 << 20

_PRODUCT_KIND = np.array(
    [
        [ZERO, ZERO, NAN, NAN, UNKNOWN],
        [ZERO, FINITE, INFINITE, NAN, UNKNOWN],
        [NAN, INFINITE, INFINITE, NAN, UNKNOWN],
        [NAN, NAN, NAN, NAN, UNKNOWN],
        [UNKNOWN] * 5,
    ],
    np.uint8,
)
_RECIPROCAL_KIND = np.array([INFINITE, FINITE, ZERO, NAN, UNKNOWN], np.uint8)


@dataclass(frozen=True, eq=False)
class Exact:
    """Values in one-dimensional arrays. A FINITE one is `significand * 2**(exponent - POINT)`."""

    kind: Bits
    negative: Mask
    significand: Bits
    exponent: NDArray[Any]

    def at(self, places: Bits) -> "Exact":
        rows = places.astype(np.intp)
        return Exact(
            self.kind[rows], self.negative[rows], self.significand[rows], self.exponent[rows]
        )


def _normalise(significand: Bits, exponent: NDArray[Any]) -> tuple[Bits, NDArray[Any]]:
    smeared = significand.copy()
    for step in (1, 2, 4, 8, 16, 32):
        smeared |= smeared >> step
    room = POINT + 1 - np.bitwise_count(smeared)
    return significand << room, exponent - room


def from_integers(whole: Bits, exponent: NDArray[Any]) -> Exact:
    """The values `whole * 2**exponent`, for `whole` from 0 to 2**63 - 1."""
    kind = np.where(whole == 0, ZERO, FINITE).astype(np.uint8)
    normal = _normalise(whole.astype(np.uint64), exponent + POINT)
    return Exact(kind, np.zeros(len(whole), np.bool_), *normal)


def ones(count: int) -> Exact:
    return from_integers(np.ones(count, np.int64), np.zeros(count, np.int64))


def from_fractions(values: Sequence[Fraction]) -> Exact:
    """A value with too many bits gets a sticky bit, so that it is not taken for exact or a tie."""
    significands, exponents = [], []
    for value in values:  # In integers, since every operation on a Fraction computes a gcd.
        top, bottom = abs(value.numerator), value.denominator
        exponent = top.bit_length() - bottom.bit_length()
        top <<= max(-exponent, 0)
        bottom <<= max(exponent, 0)
        if top < bottom:
            top, exponent = top << 1, exponent - 1
        whole, rest = divmod(top << POINT, bottom)
        significands.append(whole | (rest != 0))
        exponents.append(exponent)
    return Exact(
        np.array([FINITE if value else ZERO for value in values], np.uint8),
        np.array([value.numerator < 0 for value in values], np.bool_),
        np.array(significands, np.uint64),
        np.array(exponents, np.int64),
    )


def select(where: Mask, chosen: Exact, otherwise: Exact) -> Exact:
    pairs = zip(vars(chosen).values(), vars(otherwise).values(), strict=True)
    return Exact(*(np.where(where, *pair) for pair in pairs))


def decode(source: Format, bits: Bits) -> Exact:
    """The value of each code. A NaN keeps its sign bit, and its mantissa in `significand`."""
    if source.meaning is Meaning.SIGNED:
        whole = bits.astype(f"i{source.dtype.itemsize}").astype(np.int64)
        return replace(from_integers(np.abs(whole), np.zeros_like(whole)), negative=whole < 0)
    magnitude = (bits & source.magnitude_mask).astype(np.uint64)
    biased_exponent = (magnitude >> source.mantissa_bits).astype(np.int64)
    mantissa = magnitude & ((1 << source.mantissa_bits) - 1)
    significand = mantissa << (POINT - source.mantissa_bits) | 1 << POINT
    exponent = biased_exponent - source.bias
    kind = np.full(len(bits), FINITE, np.uint8)
    if source.has_zero:
        (small,) = ((magnitude < source.least_normal) & (mantissa != 0)).nonzero()
        if len(small):
            significand[small], exponent[small] = _normalise(
                significand[small] ^ 1 << POINT, exponent[small] + 1
            )
        kind[magnitude < source.least_positive] = ZERO
    if source.has_infinity:
        kind[magnitude == source.largest + 1] = INFINITE
    kind[source.nans.holds(bits)] = NAN
    return Exact(kind, bits & source.sign_mask != 0, significand, exponent)


def product_kind(first: Bits, second: Bits) -> Bits:
    """The kinds of the products of values of these kinds. 0 * Inf is NaN."""
    kinds: Bits = _PRODUCT_KIND.take(first * len(_PRODUCT_KIND) + second)
    return kinds


def times_power(value: Exact, power: Exact) -> Exact:
    """`value * power`, where each FINITE `power` is a power of two."""
    return Exact(
        product_kind(value.kind, power.kind),
        value.negative ^ power.negative,
        value.significand,
        value.exponent + power.exponent,
    )


def over_power(value: Exact, power: Exact) -> Exact:
    """`value / power`, where each FINITE `power` is a power of two. 0/0 and Inf/Inf are NaN."""
    inverse = Exact(
        _RECIPROCAL_KIND.take(power.kind), power.negative, power.significand, -power.exponent
    )
    return times_power(value, inverse)


def times(first: Exact, second: Exact) -> Exact:
    """The exact product of values that have no more bits than f32."""
    whole = _short(first) * _short(second)
    product = from_integers(whole, first.exponent + second.exponent - 2 * _SHORT_POINT)
    signs = times_power(first, second)
    return replace(product, kind=signs.kind, negative=signs.negative)


def over(first: Exact, second: Exact) -> Exact:
    """The quotient for a divisor of up to 32 bits, with a sticky bit: good for any rounding."""
    divisor = np.maximum(second.significand >> (POINT - _DIVISOR_POINT), 1)
    high, remainder = np.divmod(first.significand, divisor)
    low, remainder = np.divmod(remainder << _SECOND_STEP, divisor)
    sticky = (high << _SECOND_STEP | low) << 1 | (remainder != 0)
    point = POINT - _DIVISOR_POINT + _SECOND_STEP + 1
    quotient = from_integers(sticky, first.exponent - second.exponent - point)
    signs = over_power(first, second)
    return replace(quotient, kind=signs.kind, negative=signs.negative)


def negated(value: Exact) -> Exact:
    return replace(value, negative=~value.negative)


def plus(first: Exact, second: Exact) -> Exact:
    """The sum of values of up to 48 bits, with a sticky bit. Terms that cancel give +0."""
    exponents = [
        np.where(term.kind == FINITE, term.exponent, -_BEYOND_EXPONENTS) for term in (first, second)
    ]
    top = np.maximum(*exponents)
    total = _aligned(first, top - exponents[0]) + _aligned(second, top - exponents[1])
    finite = from_integers(np.abs(total), top + _HEADROOM - POINT)
    finite = replace(finite, negative=(total < 0) | (first.negative & second.negative))

    is_special = np.maximum(first.kind, second.kind) > FINITE
    if not is_special.any():
        return finite
    special = select(first.kind > second.kind, first, second)
    opposed = (first.kind == INFINITE) & (second.kind == INFINITE)
    opposed &= first.negative != second.negative
    return select(is_special, nan_where(special, opposed), finite)


def _aligned(value: Exact, gap: NDArray[Any]) -> NDArray[np.int64]:
    """The signed significand, `gap` binades under the sum's top."""
    significand = value.significand * (value.kind == FINITE)
    slide = np.minimum(gap + _HEADROOM, POINT + 1).astype(np.uint64)
    kept = significand >> slide
    size = (kept | (kept << slide != significand)).astype(np.int64)
    signed: NDArray[np.int64] = np.where(value.negative, -size, size)
    return signed


def remainder(first: Exact, second: Exact) -> Exact:
    """C's fmod, of values that have no more bits than f32. It has the sign of `first`."""
    divides = (first.kind == FINITE) & (second.kind == FINITE) & (first.exponent >= second.exponent)
    divisor = np.maximum(_short(second), 1)
    rest = _short(first) % divisor
    gap = (first.exponent - second.exponent) * divides
    while gap.any():
        step = np.minimum(gap, _REMAINDER_STEP)
        rest = (rest << step.astype(np.uint64)) % divisor
        gap = gap - step
    left = replace(from_integers(rest, second.exponent - _SHORT_POINT), negative=first.negative)
    undefined = (first.kind == INFINITE) | (second.kind == ZERO) | (second.kind == NAN)
    return nan_where(select(divides, left, first), undefined)


def root(value: Exact) -> Exact:
    """The square root, with a sticky bit. The root of -0 is -0."""
    is_odd = value.exponent & 1
    pairs = zip(value.significand.tolist(), is_odd.tolist(), strict=True)
    squares = [significand << (POINT + odd) for significand, odd in pairs]
    roots = [math.isqrt(square) | (math.isqrt(square) ** 2 != square) for square in squares]
    result = replace(value, significand=np.array(roots, np.uint64), exponent=value.exponent >> 1)
    return nan_where(result, value.negative & (value.kind != ZERO))


def order_key(value: Exact) -> NDArray[np.int64]:
    """Integers in the order of values that have no more bits than f32. Both zeros give 0."""
    size = ((value.exponent + _BEYOND_EXPONENTS) << _SHORT_POINT) + _short(value).astype(np.int64)
    size = np.select([value.kind == ZERO, value.kind == FINITE], [0, size], np.iinfo(np.int64).max)
    return np.where(value.negative, -size, size)


def is_power_of_two(value: Exact) -> Mask:
    found: Mask = (value.kind == FINITE) & (value.significand == 1 << POINT)
    return found


def unknown_where(value: Exact, where: Bits) -> Exact:
    return replace(value, kind=np.where(where, UNKNOWN, value.kind))


def nan_where(value: Exact, where: Bits) -> Exact:
    return replace(value, kind=np.where(where, NAN, value.kind))


def _short(value: Exact) -> Bits:
    """The significand, cut to f32's 24 bits."""
    return value.significand >> (POINT - _SHORT_POINT)
