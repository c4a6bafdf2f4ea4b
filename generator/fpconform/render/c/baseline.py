"""The entries of a baseline that apply to the C form."""

import re
from typing import NamedTuple

from fpconform.baseline import Baseline, Key
from fpconform.vectors.sweeps import DEFAULT_SCALES, can_sweep, sweep_coverage
from fpconform.vectors.table import Table

_ROUTE = "main"
_PIECE_BYTES = 80
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# A question mark may start a trigraph. Octal escapes, unlike hex ones, end after three digits.
_ESCAPES = {
    **{byte: f"\\{byte:03o}" for byte in range(0x80, 0x100)},
    **{ord(character): f"\\{character}" for character in '"?\\'},
}


class Entry(NamedTuple):
    sweep: bool
    error: bool
    wrong: int
    digest: int
    reason: list[str]
    """Pieces, each escaped to stand between the quotes of a C string."""


def baseline_entries(table: Table, baseline: Baseline) -> list[Entry]:
    case = table.case
    coverages = {False: table.coverage.value}
    if can_sweep(case):
        coverages[True] = sweep_coverage(case, DEFAULT_SCALES)
    return [
        Entry(sweep, known.error, known.wrong, known.digest, _pieces(known.reason))
        for sweep, coverage in coverages.items()
        if (known := baseline.get(Key(case.names.id, _ROUTE, coverage)))
    ]


def _pieces(reason: str) -> list[str]:
    """Control characters become spaces, so that a reason stays on its line of the report."""
    content = _CONTROL.sub(" ", reason).encode()
    return [
        content[start : start + _PIECE_BYTES].decode("latin-1").translate(_ESCAPES)
        for start in range(0, len(content), _PIECE_BYTES)
    ]
