"""The operations that give one of their operands. Each returns two allowed results."""

from dataclasses import replace

import numpy as np

from fpconform.families.arithmetic.switches import ArithmeticSwitches, SignallingNan, TwoZeros
from fpconform.model.conversion import Conversion
from fpconform.model.exact import NAN, ZERO, Exact, nan_where, negated, order_key, select
from fpconform.model.flags import is_signalling

Allowed = tuple[Exact, Exact]


def negate(conversion: Conversion, x: Exact) -> Allowed:
    return negated(x), negated(x)


def absolute(conversion: Conversion, x: Exact) -> Allowed:
    size = replace(x, negative=np.zeros_like(x.negative))
    return size, size


def minimum(conversion: Conversion, x: Exact, y: Exact) -> Allowed:
    """IEEE 754-2019's minimum: NaN wins, and -0 is less than +0."""
    least = nan_where(_lesser(x, y), (x.kind == NAN) | (y.kind == NAN))
    return least, least


def minnum(conversion: Conversion, x: Exact, y: Exact) -> Allowed:
    """A number wins over a quiet NaN."""
    switches = conversion.policy.of(ArithmeticSwitches)
    first = second = select(x.kind == NAN, y, select(y.kind == NAN, x, _lesser(x, y)))
    if switches.minnum_zeros is TwoZeros.EITHER:
        opposite_zeros = (x.kind == ZERO) & (y.kind == ZERO) & (x.negative != y.negative)
        second = select(opposite_zeros, negated(first), first)
    signals = is_signalling(conversion.source, x) | is_signalling(conversion.source, y)
    rule = switches.minnum_signalling
    return (
        nan_where(first, signals & (rule is SignallingNan.NAN)),
        nan_where(second, signals & (rule is not SignallingNan.NUMBER)),
    )


def maximum(conversion: Conversion, x: Exact, y: Exact) -> Allowed:
    first, second = minimum(conversion, negated(x), negated(y))
    return negated(first), negated(second)


def maxnum(conversion: Conversion, x: Exact, y: Exact) -> Allowed:
    first, second = minnum(conversion, negated(x), negated(y))
    return negated(first), negated(second)


def _lesser(x: Exact, y: Exact) -> Exact:
    left, right = order_key(x), order_key(y)
    return select((left < right) | ((left == right) & x.negative), x, y)
