"""How a case's operands and results are laid out in arrays and in register words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fpconform.harness.arrays import Mask, Operands, unsigned_type
from fpconform.harness.returned import ResultLayout
from fpconform.harness.words import WORD_BITS, word_count
from fpconform.model.formats import Format


@dataclass(frozen=True)
class Column:
    """`per_row` values of `bits` bits in each row, each in the smallest unsigned type."""

    bits: int
    per_row: int = 1

    format: Format | None = None
    """The format of a family's own operand. The case gives those of `x` and `scale`."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return unsigned_type(self.bits)

    def shape(self, rows: int) -> tuple[int, ...]:
        return (rows,) if self.per_row == 1 else (rows, self.per_row)


@dataclass(frozen=True)
class Layout:
    operands: Mapping[str, Column]
    """The operands' columns by name, with `x` first. Files and calls have this order."""

    result_format: Format

    elements: int = 1
    """The number of results in a row."""

    packed_bits: int = 0
    """The width of a result within the words that a backend returns. 0: one code per value."""

    wave: int = 1
    """The number of consecutive rows that depend on each other. A call holds whole waves."""

    kept: tuple[int, ...] = ()
    """The elements of a row that are not converted, but keep what the destination held."""

    is_product: bool = False
    """Whether it multiplies matrices. A call's shape then gives its rows their lengths."""

    block: int = 0
    """In a matrix product, the elements along K that share a scale."""

    leading_scale: Format | None = None
    """If set, a row's first result is a scale of this format, and the rest are its elements."""

    @cached_property
    def results(self) -> ResultLayout:
        kind = self.result_format
        if self.leading_scale:
            scale = self.leading_scale.encoding
            return ResultLayout(kind.bits, kind.encoding, None, self.elements, scale=scale)
        return ResultLayout(
            kind.bits,
            kind.encoding,
            kind.dtype_name,
            self.elements,
            self.packed_bits,
            self.is_product,
        )

    def format_at(self, element: int | None) -> Format:
        """The format of one of a row's results."""
        return self.leading_scale if self.leading_scale and element == 0 else self.result_format

    def of_call(self, operands: Operands) -> "Layout":
        """The layout with the lengths that a call's rows have."""
        if not self.is_product:
            return self
        columns = {
            name: replace(column, per_row=operands[name].shape[1])
            for name, column in self.operands.items()
        }
        return replace(self, operands=columns, elements=len(operands["y"]))

    @cached_property
    def output(self) -> Column:
        """The column that a backend returns."""
        return Column(self.results.stored_bits, self.results.per_row)

    @property
    def input_bits(self) -> int:
        """The bits of one row's operands."""
        return sum(column.bits * column.per_row for column in self.operands.values())

    @property
    def kept_mask(self) -> Mask:
        return np.isin(np.arange(self.elements), self.kept)


def words(width: int, elements: int) -> Column:
    """The column of words that holds `elements` values of `width` bits."""
    return Column(WORD_BITS, word_count(width, elements))
