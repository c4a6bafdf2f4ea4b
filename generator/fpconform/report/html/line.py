"""Lays out a picture's number line: one panel for each sign of the input.

Both axes are logarithmic over the target's range. What has no place there gets a lane at the side.
"""

import math
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fpconform.check.pictures import picture as pictures
from fpconform.check.pictures.picture import COLUMNS, FIRST_BIN, Axis, Picture, unpacked
from fpconform.harness.arrays import Mask
from fpconform.report.html.heat import short

WIDTH, HEIGHT = 400, 256

_LANE = 22
_LEFT, _RIGHT = 2 * _LANE, WIDTH - 3 * _LANE - 8
_X_LANES = {
    pictures.ZERO: (2, _LANE - 2),
    pictures.TINY: (_LANE, _LEFT),
    pictures.HUGE: (_RIGHT, _RIGHT + _LANE),
    pictures.INFINITY: (_RIGHT + _LANE + 3, WIDTH - _LANE - 7),
    pictures.NAN: (WIDTH - _LANE - 1, WIDTH - 3),
}
_OTHER_SIGN, _ZERO, _LEAST, _LARGEST, _INFINITY, _NAN = 9, 29, 45, 206, 228, 246
_LABEL_WIDTH, _LABEL_HEIGHT = 40, 13
_NARROWEST_STRETCH = 4

Point = tuple[float, float]
Span = tuple[float, float]


class Label(NamedTuple):
    at: float
    text: str


@dataclass(frozen=True)
class Panel:
    """Coordinates run right and down from the plot's corner."""

    sign: str
    expected: list[list[Point]]
    got: list[tuple[float, Span]]
    """Horizontal strokes: a height and a span."""

    stretches: list[Span]
    zones: dict[str, Span]
    x_labels: list[Label]
    y_labels: list[Label]
    x_breaks: list[float]
    y_breaks: list[float]


def number_line(picture: Picture) -> list[Panel]:
    expected, got = (
        unpacked(each, 2 * COLUMNS) for each in (picture.line_expected, picture.line_got)
    )
    halves = {-1: slice(COLUMNS, None), 1: slice(COLUMNS)}
    return [
        _Plot(picture, sign).panel(expected[half], got[half])
        for sign, half in halves.items()
        if expected[half].any()
    ]


class _Plot:
    """Works in magnitudes, and turns the negative panel round at the end."""

    def __init__(self, picture: Picture, sign: int) -> None:
        values = picture.numbers
        positive = [each for each in values if 0 < each < math.inf] or [1]
        self._least, self._largest = min(positive), max(positive)
        self._normal = math.ldexp(1, picture.least_exponent)
        self._axis = Axis.around(values)
        self._x_sign, self._y_sign = sign, sign if any(each < 0 for each in values) else 1
        self._levels = [self._level(each) for each in values]

    def _across(self, place: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * place / self._axis.bins

    def _column(self, column: int) -> Span:
        place = column - FIRST_BIN
        return _X_LANES.get(column) or (self._across(place), self._across(place + 1))

    def _level(self, value: float) -> float:
        if math.isnan(value):
            return _NAN
        if math.copysign(1, value) != self._y_sign:
            return _OTHER_SIGN
        if not value or math.isinf(value):
            return _INFINITY if value else _ZERO
        low, here, high = map(self._axis.place, (self._least, abs(value), self._largest))
        return _LEAST + (_LARGEST - _LEAST) * (here - low) / (high - low or 1)

    def _x(self, x: float) -> float:
        return round(x if self._x_sign > 0 else WIDTH - x, 1)

    def _y(self, y: float) -> float:
        return round(HEIGHT - y if self._y_sign > 0 else y, 1)

    def _span(self, span: Span) -> Span:
        left, right = sorted(map(self._x, span))
        return left, right

    def _marks(self, grid: Mask) -> dict[int, list[float]]:
        return {
            column: sorted({self._levels[code] for code in np.flatnonzero(grid[column])})
            for column in np.flatnonzero(grid.any(axis=1)).tolist()
        }

    def _curves(self, marks: dict[int, list[float]]) -> list[list[Point]]:
        """No curve crosses from the axis into a lane that is off it."""
        curves: list[list[Point]] = []
        active: dict[float | None, list[Point]] = {}
        for column, levels in marks.items():
            earlier, active = {} if column >= pictures.INFINITY else active, {}
            left, right = self._column(column)
            for lane, group in groupby(levels, lambda y: None if _ZERO <= y <= _LARGEST else y):
                heights = list(group)
                if lane not in earlier:
                    curves.append([])
                curve = active[lane] = earlier[lane] if lane in earlier else curves[-1]
                for x, y in ((left, heights[0]), (right, heights[-1])):
                    if len(curve) > 1 and curve[-2][1] == curve[-1][1] == self._y(y):
                        curve.pop()
                    curve.append((self._x(x), self._y(y)))
        return curves

    def panel(self, expected: Mask, got: Mask) -> Panel:
        wrong = self._marks(got)
        strokes: dict[float, list[Span]] = {}
        for column, levels in wrong.items():
            for level in levels:
                strokes.setdefault(self._y(level), []).append(self._column(column))
        stretches = _joined([_widened(self._column(column)) for column in wrong])

        def across(value: float) -> float:
            return self._across(self._axis.place(value))

        zones: dict[str, Span] = {"overflow": (across(self._largest), _RIGHT + _LANE)}
        if self._least < self._normal:
            zones["subnormal"] = (across(self._least), across(self._normal))
        ticks = [self._largest, self._least, self._normal, 1]
        ticks = [each for each in ticks if self._least <= each <= self._largest]
        x_minus, y_minus = ("-" * (sign < 0) for sign in (self._x_sign, self._y_sign))
        x_names = {pictures.ZERO: f"{x_minus}0", pictures.INFINITY: "Inf", pictures.NAN: "NaN"}
        y_names = {
            _OTHER_SIGN: "≥ +0" if y_minus else "≤ -0",
            _ZERO: f"{y_minus}0",
            _INFINITY: f"{y_minus}Inf",
            _NAN: "NaN",
        }
        x_ticks = [Label(self._x(across(each)), x_minus + short(each)) for each in ticks]
        y_ticks = [
            Label(self._y(self._level(each * self._y_sign)), y_minus + short(each))
            for each in ticks
        ]
        return Panel(
            "negative" if x_minus else "positive",
            self._curves(self._marks(expected)),
            [(y, self._span(span)) for y, spans in strokes.items() for span in _joined(spans)],
            [self._span(span) for span in stretches],
            {name: self._span(span) for name, span in zones.items()},
            [Label(self._x(sum(_X_LANES[lane]) / 2), name) for lane, name in x_names.items()]
            + _apart(x_ticks, _LABEL_WIDTH),
            [Label(self._y(y), name) for y, name in y_names.items()]
            + _apart(y_ticks, _LABEL_HEIGHT),
            [self._x(x) for x in (_LANE, _RIGHT + _LANE)],
            [self._y(y) for y in ((_OTHER_SIGN + _ZERO) / 2, (_LARGEST + _INFINITY) / 2)],
        )


def _widened(span: Span) -> Span:
    extra = max(_NARROWEST_STRETCH - (span[1] - span[0]), 0) / 2
    return span[0] - extra, span[1] + extra


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for left, right in spans:
        if joined and left <= joined[-1][1]:
            left = joined.pop()[0]
        joined.append((left, right))
    return joined


def _apart(labels: list[Label], distance: float) -> list[Label]:
    """Leave out each label that would touch an earlier one."""
    kept: list[Label] = []
    for label in labels:
        if all(abs(label.at - each.at) >= distance for each in kept):
            kept.append(label)
    return kept
