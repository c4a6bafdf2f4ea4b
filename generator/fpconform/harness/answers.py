"""What the model says of a result, and what counts as agreeing with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from fpconform.harness.arrays import Bits, Mask
from fpconform.model.formats import NanRange


class Match(IntEnum):
    """How a result is compared with its expected bits."""

    EXACT = 0
    ANY_NAN = 1
    UNSPECIFIED = 2
    EITHER = 3


@dataclass(frozen=True, eq=False)
class Expected:
    """Expected results, as three arrays of one shape."""

    bits: Bits
    """Raw bits: the format's canonical NaN for ANY_NAN, and 0 for UNSPECIFIED."""

    match: Bits
    """A `Match` for each result, as uint8."""

    other: Bits
    """For EITHER, the second allowed answer; if that is a NaN, any NaN is allowed. Otherwise 0."""


def take(answer: Expected, rows: Bits | slice) -> Expected:
    return Expected(answer.bits[rows], answer.match[rows], answer.other[rows])


def reshape(answer: Expected, shape: tuple[int, ...]) -> Expected:
    return Expected(*(part.reshape(shape) for part in (answer.bits, answer.match, answer.other)))


def join(parts: Sequence[Expected]) -> Expected:
    if len(parts) == 1:
        return parts[0]
    return Expected(
        np.concatenate([part.bits for part in parts]),
        np.concatenate([part.match for part in parts]),
        np.concatenate([part.other for part in parts]),
    )


def differ(first: Expected, second: Expected) -> Mask:
    result: Mask = (
        (first.bits != second.bits) | (first.match != second.match) | (first.other != second.other)
    )
    return result


def rejects(answer: Expected, got: Bits, nans: NanRange) -> Mask:
    """Where `got` is wrong. An unspecified result is never wrong, and is not a pass either."""
    wrong: Mask = (got != answer.bits) & (answer.match != Match.UNSPECIFIED.value)
    if not wrong.any():
        return wrong
    is_nan = nans.holds(got)
    is_other = (got == answer.other) | (is_nan & nans.holds(answer.other))
    wrong &= ~((answer.match == Match.ANY_NAN.value) & is_nan)
    wrong &= ~((answer.match == Match.EITHER.value) & is_other)
    return wrong
