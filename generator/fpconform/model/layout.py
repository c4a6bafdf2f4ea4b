"""How a case's operands and results are laid out in arrays and in register words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fpconform.harness.arrays import Bits, Mask, Rows, unsigned_type
from fpconform.harness.calls import CallLayout
from fpconform.harness.returned import RESULT, ResultLayout
from fpconform.harness.shapes import Axes, Axis
from fpconform.harness.words import WORD_BITS, word_count
from fpconform.model.formats import Format


class Values(NamedTuple):
    format: Format
    codes: Bits


@dataclass(frozen=True)
class Column:
    """`per_row` values of `bits` bits in each row, each in the smallest unsigned type."""

    bits: int
    per_row: int = 1

    format: Format | None = None
    """The format of a family's own operand. The case gives those of `x` and `scale`."""

    axes: Axes = ()
    """The axes of a matrix. A table holds its values flat, so that `per_row` is 1."""

    is_vector: bool = False
    """Whether a row's values have an axis of their own even if there is just one."""

    @classmethod
    def matrix(cls, kind: Format, rows: Axis, columns: Axis) -> Self:
        return cls(kind.bits, format=kind, axes=(rows, columns))

    @property
    def dtype(self) -> np.dtype[Any]:
        return unsigned_type(self.bits)

    @property
    def row_shape(self) -> tuple[int, ...]:
        return (self.per_row,) if self.per_row > 1 or self.is_vector else ()

    def shape(self, rows: int) -> tuple[int, ...]:
        return (rows, *self.row_shape)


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

    leading_scale: Format | None = None
    """If set, a row's first result is a scale of this format, and the rest are its elements."""

    matrices: Mapping[str, Column] = field(default_factory=dict)
    """The results of a call on whole matrices, by name. The first has `result_format`."""

    ignored_bits: int = 0
    """The bits of each result that are not judged."""

    @classmethod
    def of_matrices(cls, operands: Mapping[str, Column], results: Mapping[str, Column]) -> Self:
        first = next(iter(results.values())).format
        assert first
        return cls(operands, first, matrices=results)

    @cached_property
    def formats(self) -> tuple[Format, ...]:
        """The results' formats: each matrix's in order, or the elements' and a leading scale's."""
        formats = [column.format for column in self.matrices.values()]
        return tuple(filter(None, formats or [self.result_format, self.leading_scale]))

    def format_number(self, elements: Rows, parts: Rows | int = 0) -> Rows:
        """The places in `formats` of some results, by their elements and the table's parts."""
        numbers = elements == 0 if self.leading_scale else parts % len(self.formats)
        return np.broadcast_to(numbers, elements.shape).astype(np.intp)

    @cached_property
    def calls(self) -> CallLayout:
        results = {RESULT: self.results}
        if self.matrices:
            results = {
                name: ResultLayout(kind.bits, kind.encoding, kind.dtype_name, axes=column.axes)
                for (name, column), kind in zip(self.matrices.items(), self.formats, strict=True)
            }
        operands = {name: column.axes for name, column in self.operands.items()}
        return CallLayout(operands, results, self.wave)

    @cached_property
    def results(self) -> ResultLayout:
        """The layout of one row's results."""
        kind = self.result_format
        if self.leading_scale:
            scale = self.leading_scale.encoding
            return ResultLayout(kind.bits, kind.encoding, None, self.elements, scale=scale)
        encoding = kind.encoding._replace(ignored_bits=self.ignored_bits)
        return ResultLayout(kind.bits, encoding, kind.dtype_name, self.elements, self.packed_bits)

    @cached_property
    def output(self) -> Column:
        """The column that holds what a backend returns."""
        bits = max(result.stored_bits for result in self.calls.results.values())
        return Column(bits, self.results.per_row)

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
