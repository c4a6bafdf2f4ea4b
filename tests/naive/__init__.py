"""A deliberately naive model: fractions, and the nearest code found by search.

It is written from the standards and shares no code or table with fpconform, so that the two can
check each other. An answer is a code, NAN (any NaN), UNSPECIFIED, or a frozenset of two answers.
"""

from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

NAN, INF, UNSPECIFIED = "nan", "inf", "unspecified"
ROUNDINGS = ("nearest_even", "nearest_away", "toward_zero", "upward", "downward", "to_odd")
PROFILES = ("ocp", "ocp-sat", "mlir", "ml_dtypes")


class Number(NamedTuple):
    negative: bool
    size: Fraction | str  # or NAN or INF


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    exponent_bits: int
    mantissa_bits: int
    bias: int
    inf: bool = False
    nan: str | None = None  # "ieee", "all_ones" or "negative_zero"
    signed: bool = True
    zero: bool = True
    subnormals: str = "ieee"  # or what exponent 0 holds in their place: "zero" or "normal"

    @cached_property
    def width(self):
        return self.signed + self.exponent_bits + self.mantissa_bits

    @cached_property
    def sign(self):
        """The sign bit, which is also the number of codes without it."""
        return 2 ** (self.exponent_bits + self.mantissa_bits)

    @cached_property
    def top(self):
        """The code of the largest finite value. Inf, if there is one, comes next."""
        if self.nan == "ieee":
            return self.sign - 2**self.mantissa_bits - 1
        return self.sign - 1 - (self.nan == "all_ones") - self.inf


FORMATS = {
    format.name: format
    for format in (
        Format("f4E2M1FN", 2, 1, 1),
        Format("f6E2M3FN", 2, 3, 1),
        Format("f6E3M2FN", 3, 2, 3),
        Format("f8E5M2", 5, 2, 15, inf=True, nan="ieee"),
        Format("f8E4M3", 4, 3, 7, inf=True, nan="ieee"),
        Format("f8E3M4", 3, 4, 3, inf=True, nan="ieee"),
        Format("f8E4M3FN", 4, 3, 7, nan="all_ones"),
        Format("f8E5M2FNUZ", 5, 2, 16, nan="negative_zero"),
        Format("f8E4M3FNUZ", 4, 3, 8, nan="negative_zero"),
        Format("f8E4M3B11FNUZ", 4, 3, 11, nan="negative_zero"),
        Format("f8E8M0FNU", 8, 0, 127, nan="all_ones", signed=False, zero=False),
        Format("f8E5M3FNU", 5, 3, 15, nan="all_ones", signed=False),
        Format("f16", 5, 10, 15, inf=True, nan="ieee"),
        Format("bf16", 8, 7, 127, inf=True, nan="ieee"),
        Format("f32", 8, 23, 127, inf=True, nan="ieee"),
        Format("f64", 11, 52, 1023, inf=True, nan="ieee"),
    )
}
NARROW = [format for format in FORMATS.values() if format.width <= 8]
WIDE = [format for format in FORMATS.values() if format.width > 8]
E8M0, F32 = FORMATS["f8E8M0FNU"], FORMATS["f32"]
UE4M3 = Format("ue4m3", 4, 3, 7, nan="all_ones", signed=False)


@cache
def value(format, code):
    """The value of a code without its sign, as if the format had no specials and no last binade."""
    exponent, mantissa = divmod(code, 2**format.mantissa_bits)
    fraction = Fraction(mantissa, 2**format.mantissa_bits)
    if exponent == 0 and format.zero and (format.subnormals == "zero" or code == 0):
        return Fraction(0)
    if exponent == 0 and format.zero and format.subnormals == "ieee":
        return fraction * Fraction(2) ** (1 - format.bias)
    return (1 + fraction) * Fraction(2) ** (exponent - format.bias)


@cache
def decode(format, code):
    negative, rest = code >= format.sign, code % format.sign
    if format.nan == "negative_zero" and code == format.sign:
        return Number(negative, NAN)
    if rest <= format.top:
        return Number(negative, value(format, rest))
    return Number(negative, INF if format.inf and rest == format.top + 1 else NAN)


def locate(format, size):
    """The last code at or below a size (-1 if none), and where the size is in the gap above it."""
    return _locate(format, *size.as_integer_ratio())  # Hashing a Fraction is slow.


@cache
def _locate(format, numerator, denominator):
    size = Fraction(numerator, denominator)
    below = bisect_right(range(format.top + 2), size, key=lambda code: value(format, code)) - 1
    if below < 0 or below > format.top:
        return below, "outside"
    down, up = size - value(format, below), value(format, below + 1) - size
    return below, "on" if down == 0 else "low" if down < up else "tie" if down == up else "high"


def _signed(format, negative, code):
    if code == 0 and format.nan == "negative_zero":
        return 0
    return code + format.sign * negative


def _overflow(format, negative, profile):
    if not (profile == "ocp-sat" and format.width <= 8):
        if format.inf:
            return _signed(format, negative, format.top + 1)
        if format.nan:
            return NAN
    return _signed(format, negative, format.top)


def encode(format, number, profile="ocp", rounding="nearest_even"):
    negative, size = number
    if size is NAN:
        if format.nan:
            return NAN
        flipped = format.signed and not negative
        return _signed(format, flipped, 0) if profile == "ml_dtypes" else UNSPECIFIED
    if not format.zero:
        if profile != "ml_dtypes":
            exact = not negative and size is not INF and locate(format, size)[1] == "on"
            return locate(format, size)[0] if exact else UNSPECIFIED
        if negative or size == 0:
            return NAN
        rounding = "nearest_away" if rounding == "nearest_even" else rounding
    if negative and not format.signed:
        if profile != "ml_dtypes":
            return UNSPECIFIED
        return 0 if size == 0 else NAN if format.nan else UNSPECIFIED
    if size is INF:
        return _overflow(format, negative, profile)

    below, place = locate(format, size)
    if below < 0:
        return 0

    def finish(code):
        if code > format.top:
            return _overflow(format, negative, profile)
        return _signed(format, negative, code if value(format, code) else 0)

    from_zero = value(format, below) == 0  # Zero is even, whichever of its codes was found.
    if place == "on":
        return finish(below)
    if rounding == "stochastic":
        both = frozenset((finish(below), finish(below + 1)))
        return both if len(both) == 2 else finish(below)
    if rounding == "nearest_even":
        return finish(
            below + (place == "high" or (place == "tie" and below % 2 == 1 and not from_zero))
        )
    if rounding == "nearest_away":
        return finish(below + (place != "low"))
    if rounding == "to_odd":
        return finish(below + 1 if from_zero else min(below, format.top) | 1)
    if rounding == ("downward" if negative else "upward"):
        return finish(below + 1)
    return finish(min(below, format.top))  # IEEE 754: overflow toward zero stops at the maximum.


def multiply(left, right):
    negative, sizes = left.negative != right.negative, (left.size, right.size)
    if left.size is NAN or right.size is NAN:
        return Number(negative, NAN)
    if left.size is INF or right.size is INF:
        return Number(negative, NAN if 0 in sizes else INF)
    return Number(negative, left.size * right.size)


def reciprocal(number):
    negative, size = number
    if size is NAN:
        return number
    return Number(negative, Fraction(0) if size is INF else INF if size == 0 else 1 / size)


def held_in(format, number):
    """A number after it has passed through a wide type."""
    return number if number.size is NAN else decode(format, encode(format, number))


@cache
def _scale(format, code):
    """A scale, or None if it is not one that E8M0 holds."""
    number = decode(format, code)
    return None if encode(E8M0, number) is UNSPECIFIED else number


def answer(op, src, dst, x, profile="ocp", rounding="nearest_even", scale=None, scale_format=E8M0):
    number = decode(src, x)
    if op in ("extf", "truncf", "convert"):
        return encode(dst, number, profile, rounding)

    factor = _scale(scale_format, scale)
    if factor is None:
        return UNSPECIFIED
    if op == "scaling_extf":
        if profile == "mlir":
            product = multiply(held_in(dst, number), held_in(dst, factor))
            return encode(dst, product, profile, rounding)
        product = multiply(number, factor)
        if isinstance(product.size, Fraction) and product.size > value(F32, F32.top):
            return UNSPECIFIED
        return encode(dst, product, profile, rounding)

    assert op == "scaling_truncf", op
    if profile == "mlir":
        quotient = held_in(src, multiply(number, reciprocal(held_in(src, factor))))
    else:
        quotient = multiply(number, reciprocal(factor))
    if quotient.size is NAN and not dst.nan:
        return UNSPECIFIED
    return encode(dst, quotient, profile, rounding)


@dataclass(frozen=True)
class Range:
    """Every number from the least to the greatest is allowed."""

    least: Fraction
    greatest: Fraction


def signed(format, code):
    negative, size = decode(format, code)
    return -size if negative else size


def span(format, codes):
    values = [signed(format, code) for code in codes]
    return Range(min(values), max(values))
