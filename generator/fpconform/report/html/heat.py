"""Lays out a picture's heat map: scales across, codes down."""

from dataclasses import dataclass

import numpy as np

from fpconform.check.pictures.picture import SCALES, Picture, unpacked
from fpconform.harness.arrays import Mask

_MOST_RINGS = 24
_MOST_RANGES = 6
_LABELS = 4

Run = tuple[int, int]
"""A start and a length."""


@dataclass(frozen=True)
class HeatMap:
    codes: int
    labels: list[tuple[int, str]]
    checked: list[tuple[int, int, int]]
    wrong: list[tuple[int, int, int]]
    """Each is a code, and a run of scales."""

    wrong_scales: list[Run]
    wrong_codes: list[Run]
    rings: list[tuple[int, int]]
    """The scale and the code of each wrong cell, if they are few enough to overlook."""


def heat_map(picture: Picture) -> HeatMap | None:
    if not picture.wrong:
        return None
    values = picture.values.split()
    codes = len(values)
    checked, wrong = (unpacked(each, SCALES).T[:codes] for each in (picture.checked, picture.wrong))
    labelled = sorted({codes - 1, *(codes * number // _LABELS for number in range(_LABELS))})
    few = np.count_nonzero(wrong) <= _MOST_RINGS
    return HeatMap(
        codes,
        [(code, short(values[code])) for code in labelled],
        _cells(checked),
        _cells(wrong),
        runs(wrong.max(axis=0)),
        runs(wrong.max(axis=1)),
        [(scale, code) for code, scale in np.argwhere(wrong).tolist()] if few else [],
    )


def runs(marks: Mask) -> list[Run]:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return [(start, stop - start) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _cells(grid: Mask) -> list[tuple[int, int, int]]:
    return [(code, *run) for code, row in enumerate(grid) for run in runs(row)]


def ranges(found: list[Run]) -> str:
    """Runs of codes in words, such as "0x00, 0x7e..0x7f and 9 more"."""
    listed = ", ".join(
        f"0x{start:02x}" + (f"..0x{start + length - 1:02x}" if length > 1 else "")
        for start, length in found[:_MOST_RANGES]
    )
    hidden = sum(length for _, length in found[_MOST_RANGES:])
    return f"{listed} and {hidden} more" if hidden else listed


def short(value: str | float) -> str:
    """A value in few enough characters for an axis."""
    number = float(value)
    if not np.isfinite(number):
        return str(value)
    text = f"{number:g}"
    if len(text.lstrip("-")) <= 5:
        return text
    half, exponent = np.frexp(number)
    return f"{'-' * (number < 0)}2^{exponent - 1}" if abs(half) == 0.5 else f"{number:.2g}"
