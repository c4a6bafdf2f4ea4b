"""How a case's operands and results are laid out in arrays and in register words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fpconform.harness.arrays import Bits, unsigned_type
from fpconform.model.formats import Format

WORD_BITS = 32


@dataclass(frozen=True)
class Column:
    """`per_row` values of `bits` bits in each row, each in the smallest unsigned type."""

    bits: int
    per_row: int = 1

    @property
    def dtype(self) -> np.dtype[Any]:
        return unsigned_type(self.bits)

    def shape(self, rows: int) -> tuple[int, ...]:
        return (rows,) if self.per_row == 1 else (rows, self.per_row)


@dataclass(frozen=True)
class Layout:
    operands: Mapping[str, Column]
    """In the order x, scale, seed, old, tensor_scale."""

    result_format: Format

    elements: int = 1
    """Results in a row."""

    packed_bits: int = 0
    """The width of a result within the words that a backend returns. 0: one code per value."""

    wave: int = 1
    """Rows that depend on each other. A call holds whole waves."""

    @cached_property
    def output(self) -> Column:
        """What a backend returns."""
        if self.packed_bits:
            return words(self.packed_bits, self.elements)
        return Column(self.result_format.bits, self.elements)

    def result_shape(self, rows: int) -> tuple[int, ...]:
        return (rows, self.elements) if self.packed_bits or self.elements > 1 else (rows,)


def words(width: int, elements: int) -> Column:
    """The column of words that holds `elements` values of `width` bits."""
    return Column(WORD_BITS, -(-width * elements // WORD_BITS))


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
    column = words(width, elements)
    packed = np.zeros((rows, column.per_row), np.uint32)
    for element in range(elements):
        word, offset = divmod(element * width, WORD_BITS)
        value = values[:, element].astype(np.uint32)
        packed[:, word] |= value << offset
        if offset + width > WORD_BITS:
            packed[:, word + 1] |= value >> (WORD_BITS - offset)
    return packed.reshape(column.shape(rows))
