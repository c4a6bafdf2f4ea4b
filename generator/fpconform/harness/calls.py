"""A table is a list of calls.

A table of rows is one call. One of matrices has calls of several shapes, and holds them end to end
in each column, row by row. There a call's results follow each other too, in the widest one's type.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .answers import Expected
from .arrays import Bits, Operands
from .errors import BackendError
from .returned import PartlyAnswered, ResultLayout, refuse_spare_bits, unanswered_in
from .shapes import Axes, Shape, extents


class Part(NamedTuple):
    """One result of one call."""

    name: str

    layout: ResultLayout
    """For a matrix, with its columns as `elements`."""

    rows: int

    places: slice
    """Where the result lies in the table's answers."""

    def of(self, column: Bits) -> Bits:
        """The part's values in a column of the whole table. A matrix gets its two axes."""
        values = column[self.places]
        return values.reshape(self.rows, -1) if self.layout.axes else values

    def answer(self, answers: Expected) -> Expected:
        return Expected(self.of(answers.bits), self.of(answers.match), self.of(answers.other))


class Call(NamedTuple):
    shape: Shape
    operands: Operands
    parts: Sequence[Part]

    @property
    def places(self) -> slice:
        return slice(self.parts[0].places.start, self.parts[-1].places.stop)

    def returned(self, values: Bits) -> Iterator[Bits]:
        """Each result as a backend returns it, from all the call's values end to end."""
        start = 0
        for part in self.parts:
            layout = part.layout
            result = values.ravel()[start : start + part.rows * layout.per_row]
            if result.dtype != layout.dtype:
                refuse_spare_bits(result, layout.bits)
            yield result.astype(layout.dtype, copy=False).reshape(part.rows, layout.per_row)
            start += len(result)


@dataclass(frozen=True)
class CallLayout:
    """What any call of a case takes and gives."""

    operands: Mapping[str, Axes]
    results: Mapping[str, ResultLayout]

    wave: int = 1
    """The number of consecutive rows that depend on each other."""

    @property
    def has_matrices(self) -> bool:
        return bool(self.operands["x"])

    @property
    def first_result(self) -> ResultLayout:
        """The layout of the first result, which in a call of rows is the only one."""
        return next(iter(self.results.values()))

    def shape(self, operands: Operands) -> Shape:
        sizes: dict[str, int] = {}
        for name, axes in self.operands.items():
            for axis, length in zip(axes, operands[name].shape, strict=False):
                if axis.block == 1:
                    sizes.setdefault(axis.name, length)
        return Shape(**sizes)

    def call(self, operands: Operands, start: int = 0) -> Call:
        """The call of these operands, if its answers are in a table from `start` on."""
        shape, parts = self.shape(operands), []
        for name, layout in self.results.items():
            rows = length = len(operands["x"])
            if layout.axes:
                rows, columns = extents(layout.axes, shape)
                layout, length = replace(layout, elements=columns), rows * columns
            parts.append(Part(name, layout, rows, slice(start, start + length)))
            start += length
        return Call(shape, operands, parts)

    def split(self, columns: Operands, shapes: Sequence[Shape]) -> list[Call]:
        """The calls in a table's columns of operands."""
        if not shapes:
            return [self.call(columns)]
        calls: list[Call] = []
        rest = dict(columns)
        for shape in shapes:
            operands = {}
            for name, axes in self.operands.items():
                rows, length = extents(axes, shape)
                matrix, rest[name] = np.split(rest[name], [rows * length])
                operands[name] = matrix.reshape(rows, length)
            calls.append(self.call(operands, calls[-1].places.stop if calls else 0))
        return calls

    def read(self, answer: object, operands: Operands) -> Bits:
        """One code for each result, as a table holds them. Raises `BackendError` if malformed."""
        if not self.has_matrices:
            return self.first_result.read(answer, len(operands["x"]))
        pairs = zip(self.call(operands).parts, self.each_result(answer), strict=True)
        codes = np.concatenate([part.layout.read(got, part.rows).ravel() for part, got in pairs])
        unanswered = unanswered_in(answer)
        return codes if unanswered is None else PartlyAnswered.of(codes, unanswered)

    def each_result(self, answer: object) -> Sequence[object]:
        """A backend returns its one result as it is, and several as a tuple."""
        if len(self.results) == 1:
            return [answer]
        if isinstance(answer, tuple | list) and len(answer) == len(self.results):
            return answer
        raise BackendError(f"returned {type(answer).__name__}, not ({', '.join(self.results)})")
