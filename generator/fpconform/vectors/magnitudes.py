"""Families of input magnitudes, each aimed at one kind of fault."""

import numpy as np

from fpconform.harness.arrays import Bits, distinct
from fpconform.model.decision import least_normal_in_deeper
from fpconform.model.formats import Format, Subnormals
from fpconform.model.grid import UNIT_SCALE, grid_inputs, half_steps, with_neighbours
from fpconform.model.rounding import NEAREST, SEED_BITS, Rounding

UNSCALED = np.array([UNIT_SCALE], np.uint8)
"""The scales of an operation that has none."""

_BINADES_PAST_MAX = 2


def specials(source: Format) -> Bits:
    """Zero, both ends of the subnormals, the least and largest normal values, Inf and NaNs."""
    least_normal = 1 << source.mantissa_bits
    magnitudes = [0, 1, least_normal - 1, least_normal, source.largest, source.magnitude_mask]
    if source.has_infinity:
        infinity, quiet = source.largest + 1, source.canonical_nan
        # A NaN with only its lowest payload bit set turns into Inf if its mantissa is truncated.
        magnitudes += [infinity, infinity + 1, quiet - 1, quiet]
    return distinct(np.array(magnitudes, source.dtype))


def range_ends(source: Format, target: Format, scales: Bits, *, subnormals: bool) -> Bits:
    """Inputs around the target's underflow and overflow, as (scales, inputs).

    With `subnormals`, all of the target's subnormals are among them.
    """
    binade = 2 << target.mantissa_bits
    low = np.arange(binade + 1) if subnormals else np.array([1])
    high = 2 * target.largest + np.array([0, 1, 2, 2 + binade, 2 + _BINADES_PAST_MAX * binade])
    points = grid_inputs(source, target, np.concatenate([low, high]), scales)
    if target.has_gap:
        # The tie with zero, and what rounds to the least normal value at full precision.
        finer = np.arange(2 * least_normal_in_deeper(target) + 1)
        finer = finer if subnormals else np.array([_tie_with_zero(target), finer[-2]])
        points = np.hstack([points, grid_inputs(source, target.deeper(), finer, scales)])
    # A point past the source's range is cut to its largest value, whose neighbour is no edge.
    points[points == source.largest] = 0
    return with_neighbours(source, points)


def grid(source: Format, target: Format) -> Bits:
    """The target's values and midpoints, continued past its largest, and one ulp either side."""
    return with_neighbours(source, _points(source, target))


def sticky_bits(source: Format, target: Format, rounding: Rounding) -> Bits:
    """Each midpoint plus each single lower bit. Under other roundings, each value too."""
    points = _points(source, target)
    if rounding in NEAREST:
        points = points[1::2]
    if target.has_gap:
        tie = at_half_steps(source, target.deeper(), np.array([_tie_with_zero(target)]))
        points = np.append(points, tie)
    single = _single_bits(source)
    lower = points[:, None] & (2 * single - 1) == 0
    sticky: Bits = (points[:, None] | single)[lower]
    return sticky


def exponents(source: Format) -> Bits:
    """The first, middle and last value of every binade, and every single subnormal bit."""
    binade = 1 << source.mantissa_bits
    starts = np.arange(0, source.largest, binade, dtype=source.dtype)
    offsets = np.array([0, binade // 2, binade - 1], source.dtype)
    return np.append(starts[:, None] + offsets, _single_bits(source))


def powers(integer: Format) -> Bits:
    """Each power of two that an integer type holds, and its neighbours."""
    return with_neighbours(integer, _single_bits(integer))


def midpoints(source: Format, target: Format) -> Bits:
    return _points(source, target)[1::2]


def quarters(source: Format, target: Format) -> Bits:
    """Inputs a quarter and three quarters of the way between the target's values."""
    points = _points(source, target)
    halfway: Bits = points[:-1] + (points[1:] - points[:-1]) // 2
    return halfway


def dropped_bits(source: Format, target: Format) -> Bits:
    """Inputs with one dropped bit set, for each bit that a seed can reach.

    They lie over the least normal value, and over zero, where the source has room for more.
    """
    powers = np.arange(SEED_BITS)
    normal = at_half_steps(source, target, np.array([2 << target.mantissa_bits]))
    tiny = grid_inputs(source, target, np.array([1]), UNIT_SCALE - powers)[:, 0]
    return np.append(normal | _single_bits(source), tiny)


def at_half_steps(source: Format, target: Format, halves: Bits) -> Bits:
    """The inputs at these half steps of the target's grid, without a scale."""
    points: Bits = grid_inputs(source, target, halves, UNSCALED)[0]
    return points


def _tie_with_zero(target: Format) -> int:
    """Half the least normal value, in half steps of `target.deeper()`."""
    if target.subnormals is Subnormals.ZERO:
        return 2 << target.mantissa_bits
    return (1 << target.mantissa_bits) + 1


def _points(source: Format, target: Format) -> Bits:
    return at_half_steps(source, target, half_steps(target, _BINADES_PAST_MAX))


def _single_bits(source: Format) -> Bits:
    return np.array([1 << bit for bit in range(source.mantissa_bits)], source.dtype)
