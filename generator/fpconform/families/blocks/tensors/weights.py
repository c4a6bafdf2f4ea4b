"""Matrices that look like real weights."""

import numpy as np

from fpconform.families.blocks.tensors.tiling import Size, Tiling
from fpconform.harness.arrays import Bits
from fpconform.model.formats import Format
from fpconform.vectors.dice import Dice, nearest

_LEAST_EXPONENT = -8  # Just over any floor of a maximum.
_OUTLIER_EVERY, _OUTLIER_EXPONENT = 24, 4
_ZERO_EVERY = 200
_FEWEST_ROWS_WITH_ZERO_ROWS = 8


def weights(source: Format, tiling: Tiling, size: Size, dice: Dice, *, at_end: bool) -> Bits:
    """Any two blocks that touch have maxima over a binade apart, and so different scales."""
    blocks = tiling.blocks(size)
    chequers = np.indices(blocks).sum(axis=0) % 2
    exponents = _LEAST_EXPONENT + dice.under(2, (1,)) + 2 * chequers + 4 * dice.under(2, blocks)
    usual = np.ldexp(dice.mantissas(blocks), exponents.astype(np.int32))
    x = nearest(source, dice.bell(size) * tiling.per_element(usual, size))
    x[dice.under(_ZERO_EVERY, size) == 0] &= source.sign_mask

    has_outlier = dice.under(_OUTLIER_EVERY, blocks) == 0
    maxima = nearest(source, np.where(has_outlier, usual * 2**_OUTLIER_EXPONENT, usual))
    zero_rows = [3, -2] if size[0] >= _FEWEST_ROWS_WITH_ZERO_ROWS else []
    x[zero_rows] &= source.sign_mask
    if tiling.rows == 1:
        maxima[zero_rows] = 0
    return with_maxima(source, tiling, x, maxima, dice, at_end=at_end)


def with_maxima(
    source: Format, tiling: Tiling, x: Bits, maxima: Bits, dice: Dice, *, at_end: bool
) -> Bits:
    """Put each block's maximum somewhere in it, with either sign. Many take its last place.

    With `at_end` the last block's maximum is the last element, in the tail of any loop.
    """
    is_last = dice.under(4, maxima.shape) == 0
    is_last[-1, -1] = at_end
    places = []
    for blocks, axis, length in zip(np.indices(maxima.shape), tiling.axes, x.shape, strict=True):
        start = blocks * axis.block
        extent = np.minimum(axis.block or length, length - start)
        places.append(start + np.where(is_last, extent - 1, dice.under(extent, maxima.shape)))
    x[tuple(places)] = maxima | (dice.under(2, maxima.shape) * source.sign_mask).astype(x.dtype)
    return x
