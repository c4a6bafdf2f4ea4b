"""Answers that allow for a few roundings in f32 on the way, in any order."""

from collections.abc import Callable

import numpy as np

from fpconform.harness.answers import Expected, Match, differ
from fpconform.harness.arrays import Bits
from fpconform.model.conversion import unknown_where
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import FINITE, Exact, decode
from fpconform.model.formats import F32

ULPS = 8
"""More than two approximate reciprocals and three other steps can lose."""


def within_ulps(value: Exact, answer: Callable[[Exact], Expected]) -> Expected:
    """The answers, which allow either neighbour within `ULPS` f32 ulps of a threshold."""
    nearest = nearest_bits(value, F32)
    found = answer(value)
    for ulps in (-ULPS, ULPS):
        found = or_else(found, answer(_moved(value, nearest, ulps)))
    return found


def or_else(first: Expected, second: Expected) -> Expected:
    """`first`, which also allows `second` where both are exact and they differ."""
    either = (first.match == Match.EXACT) & (second.match == Match.EXACT) & differ(first, second)
    match = np.where(either, np.uint8(Match.EITHER), first.match)
    return Expected(first.bits, match, np.where(either, second.bits, first.other))


def _moved(value: Exact, nearest: Bits, ulps: int) -> Exact:
    magnitude = np.clip((nearest & F32.magnitude_mask).astype(np.int64) + ulps, 0, F32.largest)
    moved = decode(F32, magnitude.astype(F32.dtype) | nearest & F32.sign_mask)
    return unknown_where(moved, value.kind != FINITE)
