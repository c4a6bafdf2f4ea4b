"""Places a value between two codes of a format, and picks one."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.errors import look_up
from fpconform.model.exact import FINITE, POINT, Exact, decode, over
from fpconform.model.formats import Format


class Rounding(Enum):
    NEAREST_EVEN = "nearest_even"
    NEAREST_AWAY = "nearest_away"
    TOWARD_ZERO = "toward_zero"
    UPWARD = "upward"
    DOWNWARD = "downward"
    TO_ODD = "to_odd"  # Truncate, then set the last bit if the value was inexact.
    STOCHASTIC = "stochastic"


DETERMINISTIC = tuple(rounding for rounding in Rounding if rounding is not Rounding.STOCHASTIC)
NEAREST = (Rounding.NEAREST_EVEN, Rounding.NEAREST_AWAY)
SEED_BITS = 32
FRACTION_BITS = 64
HALFWAY = 1 << (FRACTION_BITS - 1)
"""The `fraction` of a tie."""

_ONE = np.uint64(1)


def find_rounding(name: object) -> Rounding:
    return look_up("rounding", name, {rounding.value: rounding for rounding in Rounding})


def match_roundings(name: object) -> tuple[Rounding, ...]:
    """The rounding of that name, or every one for `all`."""
    choices = {rounding.value: (rounding,) for rounding in Rounding}
    return look_up("rounding", name, {**choices, "all": tuple(Rounding)})


@dataclass(frozen=True, eq=False)
class Position:
    """Where finite values lie on a format's grid, continued past its largest value."""

    below: Bits
    """The magnitude of the neighbour nearer zero. 0 for what is not FINITE."""

    fraction: Bits
    """The way from there to the next magnitude, in units of 2**-64. Bits too low to keep
    leave a sticky one, so that they are never taken for an exact value or a tie."""

    tiny: Mask
    """Where the value is finite, not zero, and less than the least normal value."""

    step: Bits | np.uint64 = _ONE
    """The next magnitude minus `below`. It is more than 1 only where zero has several codes."""

    @property
    def inexact(self) -> Mask:
        inexact: Mask = self.fraction != 0
        return inexact


def locate(value: Exact, target: Format) -> Position:
    finite = value.kind == FINITE
    # Under the least normal value the spacing stops shrinking, so the significand slides right.
    slide = _clamped(target.least_exponent - value.exponent, 0, POINT + 1).astype(np.uint64)
    significand = value.significand >> slide
    significand |= significand << slide != value.significand
    # Anything from one binade past the largest value overflows; stopping there avoids wrapping.
    exponent = _clamped(value.exponent, target.least_exponent, target.largest_exponent + 1)
    binade = (exponent - target.least_exponent).astype(np.uint64)

    dropped = POINT - target.mantissa_bits
    # The leading one adds itself to the exponent field, which is how subnormals get field 0.
    below = (binade << target.mantissa_bits) + (significand >> dropped)
    fraction = significand << (FRACTION_BITS - dropped)
    tiny = finite & (slide > 0)
    if target.least_normal >> target.mantissa_bits == 0:  # Field 0 is a normal one.
        below -= 1 << target.mantissa_bits
    if target.has_gap:
        return _with_gap(value, target, below, fraction)
    if not target.has_zero:
        finite = finite & ~tiny
    return Position(below * finite, fraction * finite, tiny)


def _clamped(values: NDArray[Any], least: int, most: int) -> NDArray[Any]:
    """On a few hundred values, `np.clip` takes several times as long."""
    clamped: NDArray[Any] = np.minimum(np.maximum(values, least), most)
    return clamped


def _with_gap(value: Exact, target: Format, below: Bits, fraction: Bits) -> Position:
    """Under the least normal value, the neighbours are that and zero."""
    finite = value.kind == FINITE
    share = over(value, decode(target, np.array([target.least_normal], target.dtype)))
    tiny = finite & (share.exponent < 0)
    # The share is under 1, so its leading bit is that of a half, or a lower one.
    significand = share.significand << (FRACTION_BITS - 1 - POINT)
    slide = _clamped(-1 - share.exponent, 0, FRACTION_BITS - 1).astype(np.uint64)
    kept = significand >> slide
    fraction = np.where(tiny, kept | (kept << slide != significand), fraction)
    step = np.where(tiny, np.uint64(target.least_normal), _ONE)
    return Position(below * (finite & ~tiny), fraction * finite, tiny, step)


def truncates(rounding: Rounding, negative: Mask) -> Mask:
    """Where a directed rounding goes toward zero."""
    if rounding is Rounding.UPWARD:
        return negative
    if rounding is Rounding.DOWNWARD:
        return ~negative
    return np.full_like(negative, rounding is Rounding.TOWARD_ZERO)


def rounds_away(position: Position, rounding: Rounding, negative: Mask) -> Mask:
    """Where a deterministic rounding takes the neighbour farther from zero."""
    away: Mask
    match rounding:
        case Rounding.NEAREST_EVEN:
            # Over an odd code the bound is one lower, so that a tie goes up to the even one.
            away = position.fraction > HALFWAY - (position.below & 1)
        case Rounding.NEAREST_AWAY:
            away = position.fraction >= HALFWAY
        case Rounding.TO_ODD:
            away = position.inexact & (position.below & 1 == 0)
        case _:
            away = position.inexact & ~truncates(rounding, negative)
    return away


@dataclass(frozen=True)
class SeedField:
    """The bits of a seed that are added to the first dropped bits. The sum is truncated."""

    width: int
    shift: int

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.shift

    def threshold(self, position: Position) -> Bits:
        """The least `seed & mask` that rounds away from zero. It is over `mask` if none does."""
        dropped = position.fraction >> (FRACTION_BITS - self.width)
        threshold: Bits = ((1 << self.width) - dropped) << self.shift
        return threshold
