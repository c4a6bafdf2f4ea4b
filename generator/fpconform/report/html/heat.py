"""Lays out a picture's heat map: scales across, codes down."""

from dataclasses import dataclass

import numpy as np

from fpconform.check.pictures.picture import SCALES, Picture, unpacked
from fpconform.harness.arrays import Mask

_MOST_RINGS = 24
_MOST_RANGES = 6
_LABELS = 4
_LONGEST_LABEL = 5

Run = tuple[int, int]
"""Consecutive codes or scales, as a start and a length."""


@dataclass(frozen=True)
class HeatMap:
    codes: int
    labels: list[tuple[int, str]]
    checked: list[tuple[int, int, int]]
    wrong: list[tuple[int, int, int]]
    """The checked cells and the wrong ones, each as a code and a run of scales."""

    wrong_scales: list[Run]
    wrong_codes: list[Run]
    rings: list[tuple[int, int]]
    """The scale and the code of each wrong cell, if so few that they could be overlooked."""


def heat_map(picture: Picture) -> HeatMap | None:
    if not picture.wrong:
        return None
    values = picture.values.split()
    codes = len(values)
    checked = unpacked(picture.checked, SCALES).T[:codes]
    wrong = unpacked(picture.wrong, SCALES).T[:codes]
    evenly_spaced = {codes * number // _LABELS for number in range(_LABELS)}
    labelled = sorted(evenly_spaced | {codes - 1})
    rings = []
    if np.count_nonzero(wrong) <= _MOST_RINGS:
        rings = [(scale, code) for code, scale in np.argwhere(wrong).tolist()]
    return HeatMap(
        codes=codes,
        labels=[(code, axis_text(values[code])) for code in labelled],
        checked=_cells(checked),
        wrong=_cells(wrong),
        wrong_scales=_runs(wrong.max(axis=0)),
        wrong_codes=_runs(wrong.max(axis=1)),
        rings=rings,
    )


def _runs(marks: Mask) -> list[Run]:
    changes = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return [(start, stop - start) for start, stop in zip(changes[::2], changes[1::2], strict=True)]


def _cells(grid: Mask) -> list[tuple[int, int, int]]:
    return [(code, *run) for code, row in enumerate(grid) for run in _runs(row)]


def ranges(found: list[Run]) -> str:
    """Runs of codes in words, such as "0x00, 0x7e..0x7f and 9 more"."""
    listed = ", ".join(_run_text(*run) for run in found[:_MOST_RANGES])
    hidden = sum(length for _, length in found[_MOST_RANGES:])
    return f"{listed} and {hidden} more" if hidden else listed


def _run_text(start: int, length: int) -> str:
    return f"0x{start:02x}" if length == 1 else f"0x{start:02x}..0x{start + length - 1:02x}"


def axis_text(value: str | float) -> str:
    """A value in few enough characters for an axis."""
    number = float(value)
    if not np.isfinite(number):
        return str(value)
    text = f"{number:g}"
    if len(text.lstrip("-")) <= _LONGEST_LABEL:
        return text
    half, exponent = np.frexp(number)
    if abs(half) != 0.5:
        return f"{number:.2g}"
    sign = "-" if number < 0 else ""
    return f"{sign}2^{exponent - 1}"
