"""Exponentials, logarithms and tanh, in the standard library's decimal arithmetic.

Floats only carry an operand or a limit, and hold both exactly.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache

import numpy as np

from fpconform.model.conversion import Conversion
from fpconform.model.decimals import floats
from fpconform.model.exact import FINITE, ZERO, Exact, decode, from_fractions, select
from fpconform.model.formats import F64

_DIGITS = 30  # A significand has 19.
_MOST_EXPONENT = 2000  # From here on, an exponential is far outside every format.
_FLAT_TANH = 25  # From here on, tanh is within a significand's last bit of 1.


@dataclass(frozen=True)
class Function:
    """A math function of one operand, which is called as a `Result`."""

    of_number: Callable[[Decimal], Fraction]

    at_zero: float | None
    """The value at zero. None if that is the same zero, with its sign."""

    at_infinity: float

    at_minus_infinity: float | None = None
    """None if negative operands have no value. NaN would make a `Function` unequal to its copy."""

    def __call__(self, conversion: Conversion, x: Exact) -> Exact:
        values, positive_only = floats(x), self.at_minus_infinity is None
        is_regular = (x.kind == FINITE) & ~(x.negative & positive_only)
        distinct, places = np.unique(np.where(is_regular, values, 1), return_inverse=True)
        regular = from_fractions([_value(self.of_number, value) for value in distinct.tolist()])
        limits = np.where(x.kind == ZERO, values if self.at_zero is None else self.at_zero, np.nan)
        limits[values == np.inf] = self.at_infinity
        if not positive_only:
            limits[values == -np.inf] = self.at_minus_infinity
        return select(is_regular, regular.at(places), decode(F64, limits.view(np.uint64)))


@cache  # Formats have most of their values in common.
def _value(function: Callable[[Decimal], Fraction], x: float) -> Fraction:
    # Near zero, tanh loses as many digits as x has zeros, and then differs from x only by x^3.
    zeros = max(-Decimal(x).adjusted(), 0)
    with localcontext(prec=_DIGITS + 3 * zeros):
        return function(Decimal(x))


def _exp(x: Decimal) -> Fraction:
    return Fraction(_clamped(x, _MOST_EXPONENT).exp())


def _exp2(x: Decimal) -> Fraction:
    x = _clamped(x, _MOST_EXPONENT)
    return Fraction(2) ** int(x) if x == int(x) else Fraction((x * Decimal(2).ln()).exp())


def _log(x: Decimal) -> Fraction:
    return Fraction(x.ln())


def _log2(x: Decimal) -> Fraction:
    half, exponent = math.frexp(x)
    return Fraction(exponent - 1) if half == 0.5 else Fraction(x.ln() / Decimal(2).ln())


def _tanh(x: Decimal) -> Fraction:
    power = (2 * _clamped(x, _FLAT_TANH)).exp()
    return Fraction((power - 1) / (power + 1))


def _clamped(x: Decimal, bound: int) -> Decimal:
    return max(min(x, Decimal(bound)), Decimal(-bound))


exp = Function(_exp, at_zero=1, at_infinity=math.inf, at_minus_infinity=0)
exp2 = Function(_exp2, at_zero=1, at_infinity=math.inf, at_minus_infinity=0)
log = Function(_log, at_zero=-math.inf, at_infinity=math.inf)
log2 = Function(_log2, at_zero=-math.inf, at_infinity=math.inf)
tanh = Function(_tanh, at_zero=None, at_infinity=1, at_minus_infinity=-1)
