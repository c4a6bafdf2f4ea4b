"""Finds, from a report alone, the calls to a backend that show one of its failures."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from fpconform.catalog.registry import build_table, earlier_tables
from fpconform.check.failure import Failure, Needs
from fpconform.check.results import Result
from fpconform.harness.answers import Expected, Match, take
from fpconform.harness.arrays import Operands, Rows
from fpconform.harness.errors import InputError
from fpconform.harness.intervals import MatrixPlace, matrix_place
from fpconform.harness.replay import LANES, rows_of_waves
from fpconform.harness.returned import CODES, SCALES
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table

_COPIES = 2 * LANES + 3  # Enough for a vector loop's body and its tail.
_NEIGHBOURS_OF_A_LONG_ROW = 4


class RowCall(NamedTuple):
    """One call of the backend, whose row i is row `first + (start + i) % period` of `RowCalls`."""

    first: int
    period: int
    start: int
    length: int


@dataclass(frozen=True, eq=False)
class RowCalls:
    rows: Operands
    calls: list[RowCall]
    failing: list[int]
    """The places in `rows` of the row that got the wrong answer."""

    @property
    def repeats_one_row(self) -> bool:
        return len(self.rows["x"]) == 1


class BlockScale(NamedTuple):
    """The scale under which a quantiser's code is judged."""

    row: int
    column: int
    answer: Expected

    codes: dict[int, int]
    """The right code under each of two allowed scales. Empty if the scale does not decide it."""


class MatrixCalls(NamedTuple):
    operands: list[Operands]
    """The failure's call, after the one before it, whose leftovers a kernel may have read."""

    scale: BlockScale | None


def failing_row(case: Case, failure: Failure) -> dict[str, tuple[int, ...]]:
    """The operands of the failure's first input."""
    given = {"x": (failure.first,), **failure.operands}
    row = {}
    for name, column in case.layout.operands.items():
        row[name] = tuple(code.bits for code in given.get(name, ()))
        if len(row[name]) != column.per_row or max(row[name]) >> column.bits:
            raise InputError(f"the failure's {name} is not {column.per_row} of {column.bits} bits")
    return row


def depends_on_position(result: Result) -> bool:
    # `needs` is only a guess for each interval, but one such interval shows that places matter.
    return any(failure.needs is Needs.POSITION for failure in result.failures)


def calls_for(case: Case, result: Result, failure: Failure) -> RowCalls:
    layout, values = case.layout, failing_row(case, failure)
    row = {
        name: np.array(values[name], column.dtype).reshape(column.shape(1))
        for name, column in layout.operands.items()
    }
    is_positional = depends_on_position(result)
    if layout.wave == 1 and not is_positional:
        return RowCalls(row, [RowCall(0, 1, 0, _COPIES)], [0])

    table = _table(case, result)
    place = _find_row(table, row, failure.lane or 0)
    if is_positional:
        listed, calls = _original_calls(table, place)
    else:
        listed = place - place % layout.wave + np.arange(layout.wave)
        calls = [RowCall(0, layout.wave, 0, layout.wave)]
    rows = {name: values[listed] for name, values in table.operands.items()}
    return RowCalls(rows, calls, np.flatnonzero(listed == place).tolist())


def matrix_calls(case: Case, result: Result, failure: Failure) -> MatrixCalls:
    table, place = _latest_table(case, result), failure.first.bits
    if place >= table.rows:
        raise _other_inputs()
    found = matrix_place(table.calls, place)
    if (found.call, found.row, found.column) != (failure.call, failure.row, failure.element):
        raise _other_inputs()
    has_scale = found.result == CODES and SCALES in case.layout.matrices
    scale = _block_scale(table, found, place) if has_scale else None
    allowed = scale.codes.values() if scale and scale.codes else [table.answer.bits[place]]
    if failure.expected.bits not in allowed:
        raise _other_inputs()
    calls = table.calls[: found.call + 1]
    answered = [call.operands for call in calls if str(call.shape) not in result.declined_shapes]
    return MatrixCalls(answered[-2:], scale)


def _block_scale(table: Table, code: MatrixPlace, place: int) -> BlockScale:
    answer, (_, scales) = table.answer, table.calls[code.call].parts
    row, column = (
        own // axis.block if axis.block else 0
        for own, axis in zip((code.row, code.column), scales.layout.axes, strict=True)
    )
    own = scales.places.start + row * scales.layout.elements + column
    codes = {}
    if answer.match[own] == answer.match[place] == Match.EITHER:
        codes = {int(bits[own]): int(bits[place]) for bits in (answer.bits, answer.other)}
    return BlockScale(row, column, take(answer, slice(own, own + 1)), codes)


def _latest_table(case: Case, result: Result) -> Table:
    known = {coverage.value: coverage for coverage in Coverage}
    return build_table(case, known.get(result.coverage, Coverage.EXHAUSTIVE))


def _table(case: Case, result: Result) -> Table:
    latest = _latest_table(case, result)
    for table in chain([latest], earlier_tables(latest)):
        if table.answer.match.size == result.counts.results:
            return table
    raise _other_inputs()


def _other_inputs() -> InputError:
    return InputError(
        "cannot reproduce it: it depends on other rows of its call, and the report is from "
        "other inputs than this fpconform's; run `fpconform check` again"
    )


def _find_row(table: Table, row: Operands, lane: int) -> int:
    found = np.arange(table.rows) % table.case.layout.wave == lane
    for name, values in table.operands.items():
        found &= (values == row[name]).reshape(table.rows, -1).all(axis=1)
    if not found.any():
        raise _other_inputs()
    return int(found.argmax())


def _original_calls(table: Table, place: int) -> tuple[Rows, list[RowCall]]:
    """Each call that held the row, with its length, the row's position and its neighbours.

    A report does not say which of them was wrong. Rows farther away are repeats of the near ones.
    """
    layout = table.case.layout
    wave, own = layout.wave, place // layout.wave
    long_rows = wave * layout.operands["x"].per_row > 2
    reach = _NEIGHBOURS_OF_A_LONG_ROW if long_rows else LANES

    # The first call held the whole table. This one repeats the aligned group that has the row.
    table_waves = table.rows // wave
    group_start = own - own % reach
    waves = list((group_start + np.arange(reach)) % table_waves)
    calls = [RowCall(0, reach, 0, table_waves)]

    # The replay's calls held the sample. These repeat the part of it that surrounds the row.
    sample = table.replay.sample.astype(np.intp)
    period = min(len(sample), 2 * reach - 1)
    middle = period // 2
    for centre in np.flatnonzero(sample == own).tolist():
        first = len(waves)
        waves += list(sample[(centre - middle + np.arange(period)) % len(sample)])
        calls.append(RowCall(first, period, (middle - centre) % period, LANES * len(sample)))
        start = 0
        for length in table.replay.lengths[1:].tolist():
            for position in range((centre - start) % len(sample), length, len(sample)):
                calls.append(RowCall(first, period, (middle - position) % period, length))
            start += length
    listed = rows_of_waves(np.array(waves), wave)
    # So far the calls count waves.
    return listed, [RowCall(*(count * wave for count in call)) for call in dict.fromkeys(calls)]
