"""Answers that allow for a few roundings in f32 on the way, in any order."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fpconform.harness.answers import Expected, Match, choose, differ
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.encode import encode, nearest_bits
from fpconform.model.exact import FINITE, Exact, decode, unknown_where
from fpconform.model.formats import F32, Format
from fpconform.model.policy import Policy
from fpconform.model.rounding import Rounding
from fpconform.model.zeros import spanning, with_open_zeros

ULPS = 8
"""The allowance. It exceeds what two approximate reciprocals and three other steps can lose."""


def near_answers(
    value: Exact,
    target: Format,
    policy: Policy,
    rounding: Rounding = Rounding.NEAREST_EVEN,
    *,
    exact: Mask,
    ulps: int = ULPS,
) -> Expected:
    """`value` rounded into `target`. A tie has one answer only where every step is `exact`."""
    answer = partial(encode, target=target, policy=policy, rounding=rounding)
    found = answer(value)
    if not exact.all():
        found = choose(exact, found, _with_neighbours(found, value, answer, ulps))
    return with_open_zeros(found, target, policy)


def within_ulps(value: Exact, answer: Callable[[Exact], Expected], ulps: int = ULPS) -> Expected:
    """The answers, which allow either neighbour within so many f32 ulps of a threshold."""
    return _with_neighbours(answer(value), value, answer, ulps)


def range_of_ulps(value: Exact, target: Format, policy: Policy, ulps: int) -> Expected:
    """The range of answers for the values within `ulps` of f32, for a target of many bits."""
    answer = partial(encode, target=target, policy=policy, rounding=Rounding.NEAREST_EVEN)
    nearest = nearest_bits(value, F32)
    low, high = (answer(_moved(value, nearest, step)) for step in (-ulps, ulps))
    has_range = (low.match == Match.EXACT) & (high.match == Match.EXACT) & differ(low, high)
    found = choose(has_range, spanning(target, low.bits, high.bits), answer(value))
    return with_open_zeros(found, target, policy)


def either_side(value: Exact) -> tuple[Exact, Exact]:
    """The values that lie `ULPS` nearer to zero, and as many farther from it."""
    nearest = nearest_bits(value, F32)
    return _moved(value, nearest, -ULPS), _moved(value, nearest, ULPS)


def or_else(first: Expected, second: Expected) -> Expected:
    """`first`, which also allows `second` where each has one answer and they differ."""
    either = (np.maximum(first.match, second.match) <= Match.ANY_NAN.value) & differ(first, second)
    swap = either & (first.match == Match.ANY_NAN.value)  # Only `other` stands for any NaN.
    other = np.where(swap, first.bits, second.bits)
    return Expected(
        np.where(swap, second.bits, first.bits),
        np.where(either, np.uint8(Match.EITHER), first.match),
        np.where(either, other, first.other),
    )


def _with_neighbours(
    found: Expected, value: Exact, answer: Callable[[Exact], Expected], ulps: int
) -> Expected:
    nearest = nearest_bits(value, F32)
    for step in (-ulps, ulps):
        found = or_else(found, answer(_moved(value, nearest, step)))
    return found


def _moved(value: Exact, nearest: Bits, ulps: int) -> Exact:
    magnitude = np.clip((nearest & F32.magnitude_mask).astype(np.int64) + ulps, 0, F32.largest)
    moved = decode(F32, magnitude.astype(F32.dtype) | (nearest & F32.sign_mask))
    return unknown_where(moved, value.kind != FINITE)
