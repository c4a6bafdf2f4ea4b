"""Matrices that look like real weights, and are the same in every release.

They take only integers and single products in f64, which every machine rounds alike.
"""

import numpy as np

from fpconform.families.blocks.tensors.tiling import Size, Tiling
from fpconform.harness.arrays import Bits
from fpconform.harness.digest import mix
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F32, Format
from fpconform.model.policy import Policy

_LEAST_EXPONENT = -8  # Just over any floor of a maximum.
_OUTLIER_EVERY, _OUTLIER_EXPONENT = 24, 4
_ZERO_EVERY = 200
_FEWEST_ROWS_WITH_ZERO_ROWS = 8
_TERMS, _TERM_BITS = 4, 16


class Dice:
    """Random numbers that depend on nothing but the seed and the order of the throws."""

    def __init__(self, seed: int) -> None:
        self._thrown = seed << 40

    def words(self, size: Size) -> Bits:
        start, self._thrown = self._thrown, self._thrown + int(np.prod(size))
        return mix(np.arange(start + 1, self._thrown + 1, dtype=np.uint64)).reshape(size)

    def under(self, choices: int | Bits, size: Size) -> Bits:
        numbers: Bits = (self.words(size) >> 32).astype(np.int64) % choices
        return numbers

    def mantissas(self, size: Size) -> Bits:
        """Values of f32 from 1 up to 2."""
        return 1 + self.under(1 << F32.mantissa_bits, size) / (1 << F32.mantissa_bits)

    def bell(self, size: Size) -> Bits:
        """Between -1 and 1, and mostly near 0."""
        words, top = self.words(size), (1 << _TERM_BITS) - 1
        total = sum(words >> term * _TERM_BITS & top for term in range(_TERMS))
        return np.asarray((total - _TERMS * top / 2) / (_TERMS << _TERM_BITS - 1))


def nearest(source: Format, values: Bits) -> Bits:
    """The codes of some f64 values, by way of f32."""
    codes = values.astype(np.float32).view(np.uint32)
    if source == F32:
        return codes
    return Conversion(F32, source, Policy())(codes.ravel()).bits.reshape(values.shape)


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

    With `at_end` the last block's does, and so lies in the tail of any loop.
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
