"""The inputs at which a narrowing's answer can change: the target's values and their midpoints."""

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.model.exact import from_integers
from fpconform.model.formats import F8E8M0FNU, Format, Subnormals
from fpconform.model.rounding import locate

UNIT_SCALE = F8E8M0FNU.bias
"""The E8M0 code of 1."""


def grid_inputs(source: Format, target: Format, halves: Bits, scales: Bits) -> Bits:
    """Source magnitudes for points of the target's grid, as an array of (scales, halves).

    `halves` counts half steps from magnitude 0, so even numbers are the target's values and odd
    ones its midpoints, and may go past the largest value. Each point is multiplied by each E8M0
    scale. One that the source cannot hold is truncated, at most to the source's largest value.
    Codes that read as zero count as the subnormals that they would be.
    """
    per_binade = 2 << target.mantissa_bits
    field, offset = np.divmod(halves.astype(np.int64), per_binade)
    subnormal = (field == 0) & (target.least_normal >> target.mantissa_bits == 1)
    whole = np.where(subnormal, offset, per_binade + offset)
    if target.subnormals is Subnormals.NORMAL:  # Code 0 is zero, so the first step is a long one.
        whole = np.where(halves < 2, halves * (per_binade // 2 + 1), whole).astype(np.int64)
    binade = np.where(subnormal, target.least_exponent, field - target.bias)
    exponent = binade - target.mantissa_bits - 1
    exponents = exponent + (scales.astype(np.int64) - UNIT_SCALE)[:, None]
    points = from_integers(np.tile(whole, len(scales)), exponents.ravel())
    magnitudes = np.minimum(locate(points, source).below, source.largest)
    return magnitudes.astype(source.dtype).reshape(exponents.shape)


def half_steps(target: Format, binades_past: int = 0) -> Bits:
    """Every half step from 0 to the first value past the largest, and some binades more."""
    last_magnitude = target.largest + 1 + (binades_past << target.mantissa_bits)
    return np.arange(2 * last_magnitude + 1)


def with_neighbours(source: Format, magnitudes: Bits) -> Bits:
    """Finite magnitudes and those one ulp either side, joined along the last axis."""
    lower = np.maximum(magnitudes, 1) - 1
    higher = np.minimum(magnitudes + 1, source.largest)
    return np.concatenate([lower, magnitudes, higher], axis=-1)


def with_signs(source: Format, magnitudes: Bits) -> Bits:
    negatives = magnitudes | source.sign_mask if source.is_float else -magnitudes
    return np.concatenate([magnitudes, negatives], axis=-1)
