"""The cases of a generated pytest suite: cases.json, and a table for each in data/."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .answers import Expected, Match
from .arrays import Bits, Operands, hex_code
from .calling import BackendCase, CaseNames
from .errors import InputError
from .known import Known
from .replay import ReplayPlan
from .returned import NanRange, ResultLayout
from .running import SEED_IGNORED, Answers

_MOST_INTERVALS = 10


class StoredTable(NamedTuple):
    operands: Operands
    answer: Expected
    replay: ReplayPlan


@dataclass(frozen=True)
class StoredCase:
    case: BackendCase
    operands: tuple[str, ...]
    layout: ResultLayout
    wave: int
    checked: int

    known: Mapping[str, Known]
    """The baseline's entry for each route."""

    supported: tuple[str, ...]
    """The routes on which the baseline has it as supported."""

    seeded: int | None
    path: Path

    def table(self) -> StoredTable:
        with np.load(self.path, allow_pickle=False) as data:
            bits, match = data["expected"], data["match"]
            table = StoredTable(
                {name: data[name] for name in self.operands},
                Expected(bits, match, data["other"] if "other" in data else np.zeros_like(bits)),
                ReplayPlan(data["replay_waves"], data["replay_calls"], self.wave, self.seeded),
            )
        if np.count_nonzero(match != Match.UNSPECIFIED.value) != self.checked:
            raise InputError(f"data/{self.path.name} does not match cases.json")
        return table


class StoredSuite(NamedTuple):
    cases: list[StoredCase]
    not_tested: list[str]


@cache
def read_suite(folder: Path) -> StoredSuite:
    document = json.loads((folder / "cases.json").read_bytes())
    cases = [_stored_case(entry, folder) for entry in document["cases"]]
    if not cases or document.get("count") != len(cases):
        raise InputError(f"{folder / 'cases.json'} has lost cases; generate the suite again")
    return StoredSuite(cases, document["not_tested"])


def _stored_case(entry: Mapping[str, Any], folder: Path) -> StoredCase:
    names = CaseNames(*(entry[name] for name in CaseNames._fields))
    results = entry["results"]
    return StoredCase(
        BackendCase.of(names, entry["saturates"], entry["settings"]),
        tuple(entry["operands"]),
        ResultLayout(**{**results, "nans": NanRange(*results["nans"])}),
        entry["wave"],
        entry["checked"],
        {route: Known(**known) for route, known in entry["known"].items()},
        tuple(entry["supported"]),
        entry["seeded"],
        folder / "data" / f"{names.id}.npz",
    )


def describe_wrong(stored: StoredCase, table: StoredTable, answers: Answers) -> str:
    """The first runs of consecutive inputs with the same other operands, answer and expectation."""
    runs: list[tuple[int, int, str]] = []
    for place in np.flatnonzero(answers.wrong):
        row = int(place) // stored.layout.elements
        details = _details(stored, table, int(place), int(answers.got.flat[place]))
        if answers.ignores_seeds and place == stored.seeded:
            details += f": {SEED_IGNORED}"
        if runs and runs[-1][1:] == (row - 1, details):
            runs[-1] = (runs[-1][0], row, details)
        elif len(runs) < _MOST_INTERVALS:
            runs.append((row, row, details))
        else:
            break
    wrong = answers.wrong_count
    lines = [f"{stored.case.id}: {wrong:,} of {stored.checked:,} results are wrong"]
    for first, last, details in runs:
        start, end = (_row_text(table.operands["x"], row) for row in (first, last))
        inputs = f"= {start}" if first == last else f"in {start}..{end}"
        lines.append(f"  x {inputs}{details}")
    return "\n".join(lines)


def _details(stored: StoredCase, table: StoredTable, place: int, got: int) -> str:
    row, element = divmod(place, stored.layout.elements)
    parts = [f", {name} {_row_text(table.operands[name], row)}" for name in stored.operands[1:]]
    if stored.layout.elements > 1:
        parts.append(f", element {element}")
    if stored.wave > 1:
        parts.append(f", lane {row % stored.wave}")
    answer = table.answer
    wanted = hex(answer.bits.flat[place])
    if answer.match.flat[place] == Match.ANY_NAN:
        wanted = "NaN"
    elif answer.match.flat[place] == Match.EITHER:
        wanted += f" or {answer.other.flat[place]:#x}"
    return f"{''.join(parts)}: got {got:#x}, expected {wanted}"


def _row_text(column: Bits, row: int) -> str:
    return " ".join(hex_code(value, 8 * column.itemsize) for value in column[row].flat)
