"""The exact result of each operation that rounds, before it is rounded."""

from collections.abc import Callable

from fpconform.model import exact
from fpconform.model.conversion import Conversion
from fpconform.model.exact import ZERO, Exact, nan_where, negated
from fpconform.model.formats import DRAFT
from fpconform.model.rounding import Rounding

Result = Callable[..., Exact]
"""From the conversion that will round it, and the value of each operand."""


def add(conversion: Conversion, x: Exact, y: Exact) -> Exact:
    if conversion.rounding is Rounding.DOWNWARD:  # Terms that cancel then give -0 (IEEE 754, 6.3).
        return negated(exact.plus(negated(x), negated(y)))
    return exact.plus(x, y)


def subtract(conversion: Conversion, x: Exact, y: Exact) -> Exact:
    return add(conversion, x, negated(y))


def multiply(conversion: Conversion, x: Exact, y: Exact) -> Exact:
    return exact.times(x, y)


def multiply_add(conversion: Conversion, x: Exact, y: Exact, z: Exact) -> Exact:
    return add(conversion, exact.times(x, y), z)


def divide(conversion: Conversion, x: Exact, y: Exact) -> Exact:
    # P3109's zero has no sign to give an Inf, so it makes the quotient NaN (4.10.5).
    return nan_where(exact.over(x, y), (y.kind == ZERO) & (conversion.source.name in DRAFT))


def remainder(conversion: Conversion, x: Exact, y: Exact) -> Exact:
    return exact.remainder(x, y)


def square_root(conversion: Conversion, x: Exact) -> Exact:
    return exact.root(x)


def reciprocal_root(conversion: Conversion, x: Exact) -> Exact:
    """The divisor keeps 32 bits. An inexact result of 8-bit values is never so near a threshold."""
    return divide(conversion, exact.ones(len(x.kind)), exact.root(x))
