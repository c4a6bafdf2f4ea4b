"""Single values as exact fractions, for people. No answer depends on this module."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fpconform.model.exact import FINITE, INFINITE, NAN, POINT, UNKNOWN, ZERO, Exact, decode
from fpconform.model.formats import Format

_MOST_DIGITS_SHOWN = 40
_MOST_WHOLE_DIGITS_SHOWN = 17


class Number(NamedTuple):
    """One of `Exact`'s values. `size` is 0 unless it is FINITE."""

    kind: int
    negative: bool
    size: Fraction = Fraction(0)

    @classmethod
    def finite(cls, negative: bool, size: Fraction) -> "Number":
        return cls(FINITE if size else ZERO, negative, size)

    @classmethod
    def of(cls, value: Exact) -> "Number":
        kind, negative = int(value.kind[0]), bool(value.negative[0])
        if kind != FINITE:
            return cls(kind, negative)
        power = Fraction(2) ** (int(value.exponent[0]) - POINT)
        return cls(kind, negative, int(value.significand[0]) * power)

    def __str__(self) -> str:
        if self.kind == NAN:
            return "NaN"
        if self.kind == UNKNOWN:
            return "unspecified"
        size = "Inf" if self.kind == INFINITE else exact_text(self.size)
        return f"-{size}" if self.negative else size


def exact_text(size: Fraction) -> str:
    """A binary fraction in full: in decimal, or if that is long as an odd number times 2^k."""
    places = size.denominator.bit_length() - 1
    digits = str(size.numerator * 5**places).zfill(places + 1)
    if places == 0 and len(digits) <= _MOST_WHOLE_DIGITS_SHOWN:
        return digits
    if places > 0 and len(digits) <= _MOST_DIGITS_SHOWN:
        return f"{digits[:-places]}.{digits[-places:]}"
    zeros = (size.numerator & -size.numerator).bit_length() - 1
    return f"{size.numerator >> zeros} * 2^{zeros - places}".removeprefix("1 * ")


def value_of(source: Format, code: int) -> Number:
    return Number.of(decode(source, np.array([code], source.dtype)))


def grid_value(target: Format, magnitude: int) -> Fraction:
    """The value of a magnitude, as if the format went on past its largest."""
    field, mantissa = divmod(magnitude, 1 << target.mantissa_bits)
    significand = Fraction(mantissa, 1 << target.mantissa_bits)
    if target.has_gap and magnitude < target.least_normal:
        return Fraction(0)
    if magnitude < target.least_normal:
        return significand * Fraction(2) ** target.least_exponent
    return (1 + significand) * Fraction(2) ** (field - target.bias)
