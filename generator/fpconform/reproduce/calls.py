"""Finds, from a report alone, the calls to a backend that show one of its failures."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fpconform.catalog.registry import build_table
from fpconform.check.results import Failure, Result
from fpconform.diagnosis.position import POSITION_DEPENDENT
from fpconform.harness.arrays import Operands, Rows
from fpconform.harness.errors import InputError
from fpconform.harness.replay import LANES, rows_of_waves
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table

_COPIES = 2 * LANES + 3  # Enough for a vector loop's body and its tail.
_NEIGHBOURS_OF_A_LONG_ROW = 4
_NUMBERS = re.compile(r"0x[0-9a-f]{1,16}( 0x[0-9a-f]{1,16})*")


class Call(NamedTuple):
    """One call of the backend, whose row i is row `first + (start + i) % period` of `Calls`."""

    first: int
    period: int
    start: int
    length: int


@dataclass(frozen=True, eq=False)
class Calls:
    rows: Operands
    calls: list[Call]
    failing: list[int]
    """The places in `rows` of the row that got the wrong answer."""

    @property
    def repeats_one_row(self) -> bool:
        return len(self.rows["x"]) == 1


def number(text: object, bits: int) -> int:
    return _numbers(text, bits, 1)[0]


def _numbers(text: object, bits: int, count: int) -> list[int]:
    if isinstance(text, str) and _NUMBERS.fullmatch(text):
        values = [int(word, 16) for word in text.split()]
        if len(values) == count and not max(values) >> bits:
            return values
    raise InputError(f"the failure has {text!r:.60} in place of {count} hex of {bits} bits")


def failing_row(case: Case, failure: Failure) -> dict[str, tuple[int, ...]]:
    """The operands of the failure's first input."""
    given = {"x": failure.first, **failure.operands}
    return {
        name: tuple(_numbers(given.get(name), column.bits, column.per_row))
        for name, column in case.layout.operands.items()
    }


def depends_on_position(result: Result) -> bool:
    # A cause is a guess for each interval, but one such cause shows that the places matter.
    return any(each.cause == POSITION_DEPENDENT for each in result.failures)


def calls_for(case: Case, result: Result, failure: Failure) -> Calls:
    layout, values = case.layout, failing_row(case, failure)
    row = {
        name: np.array(values[name], column.dtype).reshape(column.shape(1))
        for name, column in layout.operands.items()
    }
    moves = depends_on_position(result)
    if layout.wave == 1 and not moves:
        return Calls(row, [Call(0, 1, 0, _COPIES)], [0])

    table = _table(case, result)
    place = _find_row(table, row, failure.lane or 0)
    if moves:
        listed, calls = _original_calls(table, place)
    else:
        listed = place - place % layout.wave + np.arange(layout.wave)
        calls = [Call(0, layout.wave, 0, layout.wave)]
    rows = {name: values[listed] for name, values in table.operands.items()}
    return Calls(rows, calls, np.flatnonzero(listed == place).tolist())


def _table(case: Case, result: Result) -> Table:
    known = {each.value: each for each in Coverage}
    table = build_table(case, known.get(result.coverage, Coverage.EXHAUSTIVE))
    if table.answer.match.size != result.counts.results:
        raise _other_inputs()
    return table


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


def _original_calls(table: Table, place: int) -> tuple[Rows, list[Call]]:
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
    calls = [Call(0, reach, 0, table_waves)]

    # The replay's calls held the spread. These repeat the part of it that surrounds the row.
    spread = table.replay.spread.astype(np.intp)
    period = min(len(spread), 2 * reach - 1)
    middle = period // 2
    for centre in np.flatnonzero(spread == own).tolist():
        first = len(waves)
        waves += list(spread[(centre - middle + np.arange(period)) % len(spread)])
        calls.append(Call(first, period, (middle - centre) % period, LANES * len(spread)))
        start = 0
        for length in table.replay.lengths[1:].tolist():
            for position in range((centre - start) % len(spread), length, len(spread)):
                calls.append(Call(first, period, (middle - position) % period, length))
            start += length
    listed = rows_of_waves(np.array(waves), wave)
    return listed, [Call(*(each * wave for each in call)) for call in dict.fromkeys(calls)]
