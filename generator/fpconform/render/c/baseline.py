"""The entries of a baseline that apply to the C form."""

import re
from dataclasses import replace
from typing import NamedTuple

from fpconform.baseline.entries import Baseline, Key
from fpconform.harness.known import Known
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.vectors.sweeps import DEFAULT_SCALES, sweep_coverage
from fpconform.vectors.table import Table

_PIECE_BYTES = 80
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Entry(NamedTuple):
    known: Known
    reason: list[bytes]
    """The reason in pieces, since C limits the length of a string."""


def baseline_entries(table: Table, baseline: Baseline) -> dict[str, Entry]:
    """The case's entries, by the member of `fpconform_test` that points to each."""
    case = table.case
    coverages = {"table_entry": table.coverage.value}
    if case.sweep:
        coverages["sweep_entry"] = sweep_coverage(case, DEFAULT_SCALES)
    return {
        member: Entry(replace(known, rows=known.rows or table.editions[0]), _pieces(known.reason))
        for member, coverage in coverages.items()
        if (known := baseline.known.get(Key(case.id, MAIN_ROUTE, coverage)))
    }


def answered_calls(table: Table, baseline: Baseline) -> list[int]:
    """The first call in each shape that the baseline has as supported."""
    shapes = list(map(str, table.shapes))
    answered = baseline.shapes_of(table.case.id, MAIN_ROUTE)
    return sorted(shapes.index(shape) for shape in answered if shape in shapes)


def _pieces(reason: str) -> list[bytes]:
    """Control characters become spaces, so that a reason stays on its line of the report."""
    content = _CONTROL.sub(" ", reason).encode()
    return [content[start : start + _PIECE_BYTES] for start in range(0, len(content), _PIECE_BYTES)]
