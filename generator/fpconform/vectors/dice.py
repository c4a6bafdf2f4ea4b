"""Random inputs that are the same in every release.

They take only integers and single products in f64, which every machine rounds alike.
"""

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.harness.digest import mix
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F32, Format
from fpconform.model.policy import Policy

Size = tuple[int, ...]

_TERMS, _TERM_BITS = 4, 16


class Dice:
    """Random numbers that depend on nothing but the seed and the order of the throws."""

    def __init__(self, seed: int) -> None:
        self._thrown = seed << 40

    def words(self, size: Size) -> Bits:
        start = self._thrown
        self._thrown += int(np.prod(size))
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
        total = sum((words >> (term * _TERM_BITS)) & top for term in range(_TERMS))
        return np.asarray((total - _TERMS * top / 2) / (_TERMS << (_TERM_BITS - 1)))


def nearest(source: Format, values: Bits) -> Bits:
    """The codes of some f64 values, by way of f32."""
    codes = values.astype(np.float32).view(np.uint32)
    if source == F32:
        return codes
    return Conversion(F32, source, Policy())(codes.ravel()).bits.reshape(values.shape)
