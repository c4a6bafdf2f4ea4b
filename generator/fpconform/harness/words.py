"""Elements packed into 32-bit words, as registers hold them."""

import numpy as np

from .arrays import Bits, unsigned_type

WORD_BITS = 32


def word_count(width: int, elements: int) -> int:
    return -(-width * elements // WORD_BITS)


def unpack(packed: Bits, width: int, elements: int) -> Bits:
    """Words to (rows, elements). Element i is bits [width*i, width*i + width) of its row."""
    rows = packed if packed.ndim == 2 else packed[:, None]
    word, offset = np.divmod(np.arange(elements) * width, WORD_BITS)
    values = rows[:, word] >> offset.astype(np.uint32)
    for element in np.flatnonzero(offset + width > WORD_BITS):
        values[:, element] |= rows[:, word[element] + 1] << int(WORD_BITS - offset[element])
    result: Bits = (values & ((1 << width) - 1)).astype(unsigned_type(width), order="C")
    return result


def pack(values: Bits, width: int) -> Bits:
    """(rows, elements) to words, with spare bits zero."""
    rows, elements = values.shape
    packed = np.zeros((rows, word_count(width, elements)), np.uint32)
    for element in range(elements):
        word, offset = divmod(element * width, WORD_BITS)
        value = values[:, element].astype(np.uint32)
        packed[:, word] |= value << offset
        if offset + width > WORD_BITS:
            packed[:, word + 1] |= value >> (WORD_BITS - offset)
    return packed[:, 0] if packed.shape[1] == 1 else packed
