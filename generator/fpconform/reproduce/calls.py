"""Finds, from a report alone, the calls to a backend that show one of its failures."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fpconform.catalog.registry import PROFILES, build_table, find_operation
from fpconform.check.results import Failure, Result
from fpconform.diagnosis.position import POSITION_DEPENDENT
from fpconform.harness.arrays import Operands, Rows
from fpconform.harness.errors import InputError
from fpconform.harness.replay import LANES, rows_of_waves
from fpconform.model.cases import Case
from fpconform.model.format_file import find_format
from fpconform.model.formats import Format, Specials, is_built_in
from fpconform.model.profiles.profile import OCP
from fpconform.model.rounding import find_rounding
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table

_COPIES = 2 * LANES + 3  # Enough for a vector loop's body and its tail.
_NEIGHBOURS_OF_A_LONG_ROW = 4
_NUMBERS = re.compile(r"0x[0-9a-f]{1,16}( 0x[0-9a-f]{1,16})*")


class Call(NamedTuple):
    """Its i-th row is row `first + (start + i) % period` of the listed ones."""

    first: int
    period: int
    start: int
    length: int


@dataclass(frozen=True, eq=False)
class Calls:
    rows: Operands
    calls: list[Call]
    failing: list[int]
    """The listed rows that are the failure's."""

    @property
    def repeats_one_row(self) -> bool:
        return len(self.rows["x"]) == 1


def case_of_result(result: Result) -> Case:
    """A report only names a user's own profile or format, so those get stand-ins."""
    operation = find_operation(result.op)
    profile = PROFILES.get(result.profile) or replace(OCP, name=result.profile)
    scale = _format(result.scale_format) if result.scale_format else operation.scale_formats[0]
    source, target = _format(result.src), _format(result.dst)
    rounding = find_rounding(result.rounding)
    return Case(operation, source, target, profile, rounding, scale, result.index)


def _format(name: str) -> Format:
    return find_format(name) if is_built_in(name) else Format(name, 4, 3, 7, Specials.NONE)


def number(text: object, bits: int) -> int:
    return _numbers(text, bits, 1)[0]


def _numbers(text: object, bits: int, count: int) -> list[int]:
    if isinstance(text, str) and _NUMBERS.fullmatch(text):
        values = [int(word, 16) for word in text.split()]
        if len(values) == count and not max(values) >> bits:
            return values
    raise InputError(f"the failure has {text!r:.60} in place of {count} hex of {bits} bits")


def calls_for(case: Case, result: Result, failure: Failure) -> Calls:
    layout = case.layout
    given = {"x": failure.first, **failure.operands}
    row = {
        name: np.array(_numbers(given.get(name), each.bits, each.per_row), each.dtype).reshape(
            each.shape(1)
        )
        for name, each in layout.operands.items()
    }
    # A cause is a guess for each interval, but one such cause shows that the places matter.
    moves = any(each.cause == POSITION_DEPENDENT for each in result.failures)
    if layout.wave == 1 and not moves:
        return Calls(row, [Call(0, 1, 0, _COPIES)], [0])

    table = _table(case, result, with_answers=moves)
    place = _find_row(table, row, failure.lane or 0)
    if moves:
        listed, calls = _original_calls(table, place)
    else:
        listed = place - place % layout.wave + np.arange(layout.wave)
        calls = [Call(0, layout.wave, 0, layout.wave)]
    rows = {name: values[listed] for name, values in table.operands.items()}
    return Calls(rows, calls, np.flatnonzero(listed == place).tolist())


def _table(case: Case, result: Result, *, with_answers: bool) -> Table:
    own = [name for name in (result.src, result.dst) if not is_built_in(name)]
    own += [result.profile] * (with_answers and result.profile not in PROFILES)
    if own:
        raise InputError(
            f"cannot reproduce it: it depends on its place in a call, and the calls depend on "
            f"{own[0]!r}, which the report only names"
        )
    known = {each.value: each for each in Coverage}
    table = build_table(case, known.get(result.coverage, Coverage.EXHAUSTIVE))
    if table.answer.match.size != result.checked + result.unspecified:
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
    waves = list((own - own % reach + np.arange(reach)) % (table.rows // wave))
    calls = [Call(0, reach, 0, table.rows // wave)]

    replayed = table.replay.spread.astype(np.intp)
    for centre in np.flatnonzero(replayed == own).tolist():
        offsets = np.arange(min(len(replayed), 2 * reach - 1))
        offsets -= len(offsets) // 2
        first, period = len(waves), len(offsets)
        waves += list(replayed[(centre + offsets) % len(replayed)])
        calls.append(Call(first, period, (period // 2 - centre) % period, LANES * len(replayed)))
        start = 0
        for length in table.replay.lengths[1:].tolist():
            for position in range((centre - start) % len(replayed), length, len(replayed)):
                calls.append(Call(first, period, (period // 2 - position) % period, length))
            start += length
    listed = rows_of_waves(np.array(waves), wave)
    return listed, [Call(*(each * wave for each in call)) for call in dict.fromkeys(calls)]
