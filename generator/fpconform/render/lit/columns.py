"""Packs a table's columns into globals that are small enough to check in."""

from typing import NamedTuple

import numpy as np

from fpconform.harness.arrays import Bits, hex_code, hex_width, run_starts
from fpconform.harness.shapes import SHAPES
from fpconform.vectors.table import Table

_MOST_ROWS_LISTED = 256  # Up to here a reader can look a vector up, which beats a few saved bytes.
_RUNS_PER_LINE = 6
_SHORT_LAGS = range(1, 65)


class Packed(NamedTuple):
    """A column as a list of its values, or as runs of `[length, step]`."""

    lines: str

    runs: int = 0
    lag: int = 0
    """With runs, each value is the one `lag` rows earlier, or 0, plus its run's signed step."""


def _lines(items: list[str], per_line: int) -> str:
    starts = range(0, len(items), per_line)
    return ",\n  ".join(", ".join(items[start : start + per_line]) for start in starts)


def pack_columns(table: Table) -> dict[str, Packed]:
    """The table's columns, by name. A table of matrices gives only its answers."""
    if table.shapes:
        answers = [name for name in table.columns if name not in (*table.operands, SHAPES)]
        return {name: _runs(table.columns[name], list(_SHORT_LAGS)) for name in answers}
    if table.rows <= _MOST_ROWS_LISTED:
        return {
            name: _listed(values, table.column_bits(name)) for name, values in table.columns.items()
        }
    lags = [*_SHORT_LAGS, *_rows_per_scale(table), *_lags_of_pairs(table)]
    return {name: _runs(values, lags) for name, values in table.columns.items()}


def _listed(values: Bits, bits: int) -> Packed:
    digits = hex_width(bits)
    if digits > 8:
        per_line = 4
    elif digits > 2:
        per_line = 8
    else:
        per_line = 16
    return Packed(_lines([hex_code(value, bits) for value in values.tolist()], per_line))


def _rows_per_scale(table: Table) -> list[int]:
    """The commonest number of rows per scale. Most scales repeat the pattern of the one before."""
    if "scale" not in table.operands:
        return []
    _, rows = np.unique(table.operands["scale"], return_counts=True)
    return [int(np.bincount(rows).argmax())]


def _lags_of_pairs(table: Table) -> list[int]:
    """The distances to rows with like answers, in a table of all pairs.

    There `y` is one code or one binade further, and `x` stays or moves by as much either way.
    """
    if "y" not in table.operands:
        return []
    source = table.case.source
    codes, binade = 1 << source.bits, 1 << source.mantissa_bits
    return [step * (codes + slope) for step in (1, binade) for slope in (0, -1, 1)]


def _runs(values: Bits, lags: list[int]) -> Packed:
    # A run goes on for as long as the differences between neighbours repeat those `lag` rows back.
    differences = np.diff(values, prepend=values.dtype.type(0))

    def changes(lag: int) -> int:
        first, later = differences[:lag], differences[lag:]
        return int(np.count_nonzero(first) + np.count_nonzero(later != differences[:-lag]))

    lag = min(lags, key=changes)
    steps = values.astype(np.int64)
    steps[lag:] -= values[:-lag].astype(np.int64)
    starts = run_starts(steps)
    lengths = np.diff(starts, append=len(steps))
    runs = [f"[{length}, {step}]" for length, step in zip(lengths, steps[starts], strict=True)]
    return Packed(_lines(runs, _RUNS_PER_LINE), len(runs), lag)
