"""Builds blocks for whole quantisers, whose elements meet only the scale of their maximum."""

import numpy as np

from fpconform.harness.arrays import Bits, thin
from fpconform.model.formats import Format
from fpconform.vectors import magnitudes
from fpconform.vectors.coverage import Coverage

_EDGE_SCALES = 3
_SMOKE_ROWS = 24


def led_by(source: Format, size: int, maxima: Bits, values: Bits) -> Bits:
    """Each maximum's row of `values`, in blocks that all hold the maximum: (maxima, blocks, size).

    Signs and positions change from one maximum to the next.
    """
    count, width = -(-values.shape[1] // (size - 1)), values.shape[1]
    laps, columns = np.divmod(np.arange(count * (size - 1)), width)
    turns = np.arange(len(maxima))[:, None]
    negative = (laps + columns // 2 + turns + turns // size) % 2
    signs = (negative * source.sign_mask).astype(source.dtype)
    # A maximum stands alone, so that a quantiser that misses it may choose another scale.
    smaller = maxima - np.minimum(maxima, 1 << source.mantissa_bits)
    rest = np.where(values < maxima[:, None], values, smaller[:, None])[:, columns] | signs
    leaders = maxima[:, None] | signs[:, :count]
    blocks = np.concatenate([leaders[..., None], rest.reshape(-1, count, size - 1)], axis=2)
    shifts = turns + np.arange(count)
    return np.take_along_axis(blocks, (np.arange(size) + shifts[..., None]) % size, axis=2)


def quantiser_blocks(
    source: Format, size: int, usual: Bits, ends: Bits, values: Bits, coverage: Coverage
) -> Bits:
    """A quantiser's blocks. `usual`, `ends` and `values` have a row for each scale.

    A scale's element `values` all go into blocks with its `usual` maximum, which is safely inside
    the scale's range of maxima. The maxima at the `ends` of that range get only a few values. So a
    backend that chooses a wrong scale at an end still has its elements judged.
    """
    small = np.tile(magnitudes.specials(source)[:4], (len(values), 1))  # Up to the least normal.
    values = np.hstack([values, small])
    few = values[:, thin(np.arange(values.shape[1]), size - 1)]
    parts = [led_by(source, size, usual, values)]
    parts += [led_by(source, size, maxima, few) for maxima in ends.T]
    by_scale = np.concatenate(parts, axis=1)

    ordinary = by_scale.reshape(-1, size)
    rows = [_special(source, size), thin(by_scale, _EDGE_SCALES).reshape(-1, size)]
    if coverage is not Coverage.EDGES:
        rows.append(thin(ordinary, _SMOKE_ROWS) if coverage is Coverage.SMOKE else ordinary)
    return np.concatenate(rows)


def _special(source: Format, size: int) -> Bits:
    """Zeros of each sign, each special value as a maximum, and NaN at each position."""
    zeros = np.array([[0], [source.sign_mask]], source.dtype).repeat(size, axis=1)
    specials = magnitudes.specials(source)
    maxima = np.append(specials, np.full(size, source.canonical_nan, source.dtype))
    blocks = led_by(source, size, maxima, np.tile(specials[:5], (len(maxima), 1)))[:, 0]
    return np.concatenate([zeros, blocks])
