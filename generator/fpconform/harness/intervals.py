"""Groups a table's wrong answers into intervals, and says where a result lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Bits, Rows, occurrence, run_starts
from .calls import Call
from .running import Answers


@dataclass(frozen=True, eq=False)
class Intervals:
    """Runs of results with the same answer and expectation, in the order of their first places.

    In a table of rows, an interval runs down one element, and the operands other than `x` stay the
    same. In a matrix, an interval runs along the rows.
    """

    first: Rows
    last: Rows
    count: Rows

    part: Rows
    """Each interval's result and call, as a number among all the parts of the table's calls."""

    numbers: Bits
    """In the results' shape: the interval of each wrong one, from 1, and 0 for the others."""

    def in_turn(self) -> Rows:
        """The order in which to show the intervals: each part's first, then its second, etc."""
        return np.argsort(occurrence(self.part), kind="stable")


def wrong_intervals(answers: Answers) -> Intervals:
    """The intervals of `answers`, which must have a wrong result."""
    table, expected = answers.table, answers.expected
    elements, rows = np.nonzero(answers.wrong.reshape(len(answers.wrong), -1).T)
    places = rows * answers.wrong[0].size + elements
    ends = [part.places.stop for call in table.calls for part in call.parts]
    parts = np.searchsorted(ends, rows, side="right")
    results = (answers.got, expected.bits, expected.match, expected.other, answers.wrong_at_first)
    keys = [elements, rows - np.arange(len(rows)), parts]
    keys += [values.ravel()[places] for values in results]
    for name, axes in table.layout.operands.items():
        if name != "x" and not axes:
            keys.extend(table.operands[name][rows].reshape(len(rows), -1).T)

    starts = run_starts(*keys)
    count = np.diff(starts, append=len(places))
    order = np.argsort(places[starts])
    numbers = np.zeros(answers.wrong.shape, np.int32)
    numbers.flat[places] = np.repeat(np.argsort(order) + 1, count)
    starts, count = starts[order], count[order]
    return Intervals(places[starts], places[starts + count - 1], count, parts[starts], numbers)


class MatrixPlace(NamedTuple):
    call: int
    shape: str

    result: str | None
    """The result's name, if the call has several."""

    row: int
    column: int

    def __str__(self) -> str:
        result = f", {self.result}" if self.result else ""
        return f"call {self.call} ({self.shape}){result}, row {self.row}, column {self.column}"


def matrix_place(calls: Sequence[Call], place: int) -> MatrixPlace:
    number = next(number for number, call in enumerate(calls) if place < call.places.stop)
    call = calls[number]
    part = next(part for part in call.parts if place < part.places.stop)
    row, column = divmod(place - part.places.start, part.layout.elements)
    name = part.name if len(call.parts) > 1 else None
    return MatrixPlace(number, str(call.shape), name, row, column)
