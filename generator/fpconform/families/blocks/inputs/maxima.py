"""Builds blocks around given maxima, for the operations that reduce a block to its scale."""

import numpy as np

from fpconform.harness.arrays import Bits, thin
from fpconform.model.formats import Format
from fpconform.vectors import magnitudes
from fpconform.vectors.coverage import Coverage

_SMOKE_MAXIMA = 44
_UNIFORM_EVERY = 7


def blocks(
    source: Format, size: int, maxima: Bits, coverage: Coverage, crossed: Bits | None = None
) -> Bits:
    """The special blocks, a block for each of `maxima`, and each of `crossed` at every position."""
    specials = magnitudes.specials(source)
    rotating = np.setdiff1d(maxima, specials)
    turn = np.arange(len(rotating))
    ordinary = _around(source, size, rotating, (turn + turn // size) % size)
    # Some blocks have their maximum in every place, which a sum would not survive.
    uniform = turn % _UNIFORM_EVERY == _UNIFORM_EVERY - 1
    ordinary[uniform] = ordinary[uniform] & source.sign_mask | rotating[uniform, None]

    parts = [_special(source, size)]
    if coverage is Coverage.SMOKE:
        parts.append(thin(ordinary, _SMOKE_MAXIMA))
    if coverage is Coverage.EXHAUSTIVE:
        parts.append(ordinary)
        if crossed is not None:
            parts.append(_at_every_position(source, size, crossed))
    return distinct_rows(np.concatenate(parts))


def distinct_rows(rows: Bits) -> Bits:
    """The first occurrence of each row, in order."""
    whole_rows = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()
    return rows[np.sort(np.unique(whole_rows, return_index=True)[1])]


def _special(source: Format, size: int) -> Bits:
    """Zeros of each sign, each special value at each position, and NaN before and after Inf."""
    zeros = np.array([[0], [source.sign_mask]], source.dtype).repeat(size, axis=1)
    mixed = np.zeros((2, size), source.dtype)
    mixed[0, :2] = mixed[1, 1::-1] = source.canonical_nan, source.largest + 1
    alone = _at_every_position(source, size, magnitudes.specials(source)[1:])
    return np.concatenate([zeros, alone, mixed])


def _at_every_position(source: Format, size: int, maxima: Bits) -> Bits:
    return _around(source, size, maxima.repeat(size), np.tile(np.arange(size), len(maxima)))


def _around(source: Format, size: int, maxima: Bits, positions: Bits) -> Bits:
    """A block for each maximum. The rest is under half of it, so a miss changes the scale."""
    places, tops = np.arange(size), maxima.astype(np.int64)[:, None]
    finite = np.minimum(tops, source.largest)
    smaller = np.maximum(finite - ((2 + places % 5) << source.mantissa_bits) - places, 0)
    negative = (np.arange(len(maxima))[:, None] // 3 + places) % 2
    rows = np.where(places == positions[:, None], tops, smaller) | negative * source.sign_mask
    result: Bits = rows.astype(source.dtype)
    return result
