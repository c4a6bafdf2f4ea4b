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
    """It is called as a `Result`."""

    of_number: Callable[[Decimal], Fraction]

    at_zero: float | None
    """Its value there. None stands for the zero itself."""

    at_infinities: tuple[float, float]

    positive_only: bool = False

    def __call__(self, conversion: Conversion, x: Exact) -> Exact:
        values = floats(x)
        is_regular = (x.kind == FINITE) & ~(x.negative & self.positive_only)
        distinct, places = np.unique(np.where(is_regular, values, 1), return_inverse=True)
        regular = from_fractions([_value(self.of_number, each) for each in distinct.tolist()])
        limits = np.select(
            [x.kind == ZERO, values == -np.inf, values == np.inf],
            [values if self.at_zero is None else self.at_zero, *self.at_infinities],
            np.nan,
        )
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


exp = Function(_exp, 1, (0, math.inf))
exp2 = Function(_exp2, 1, (0, math.inf))
log = Function(_log, -math.inf, (math.nan, math.inf), positive_only=True)
log2 = Function(_log2, -math.inf, (math.nan, math.inf), positive_only=True)
tanh = Function(_tanh, None, (-1, 1))
