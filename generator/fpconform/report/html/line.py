"""Lays out a picture's number line: one panel for each sign of the input.

Both axes are logarithmic over the target's range. What has no place there gets a lane at the side.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fpconform.check.pictures import picture as pictures
from fpconform.check.pictures.picture import COLUMNS, FIRST_BIN, Axis, Picture, unpacked
from fpconform.harness.arrays import Mask
from fpconform.report.html.heat import axis_text

WIDTH, HEIGHT = 400, 256

# Across, in pixels: two lanes, the axis from _LEFT to _RIGHT, and three more lanes. The small
# numbers are gaps, which keep the lanes and their labels apart.
_LANE = 22
_LEFT = 2 * _LANE
_RIGHT = WIDTH - 3 * _LANE - 8
_X_LANES = {
    pictures.ZERO: (2, _LANE - 2),
    pictures.TINY: (_LANE, _LEFT),
    pictures.HUGE: (_RIGHT, _RIGHT + _LANE),
    pictures.INFINITY: (_RIGHT + _LANE + 3, WIDTH - _LANE - 7),
    pictures.NAN: (WIDTH - _LANE - 1, WIDTH - 3),
}

# The levels of results, in pixels. The axis runs from _LEAST to _LARGEST.
_OTHER_SIGN = 9
_ZERO = 29
_LEAST = 45
_LARGEST = 206
_INFINITY = 228
_NAN = 246

_LABEL_WIDTH, _LABEL_HEIGHT = 40, 13
_NARROWEST_STRETCH = 4

Point = tuple[float, float]
Span = tuple[float, float]


class Label(NamedTuple):
    at: float
    text: str


@dataclass(frozen=True)
class Panel:
    """The plot for inputs of one sign. Coordinates run right and down from its corner."""

    sign: str
    expected: list[list[Point]]
    got: list[tuple[float, Span]]
    """Horizontal strokes: a height and a span."""

    stretches: list[Span]
    """The shaded spans of inputs that have a wrong result."""

    zones: dict[str, Span]
    x_labels: list[Label]
    y_labels: list[Label]
    x_breaks: list[float]
    y_breaks: list[float]


def number_line(picture: Picture) -> list[Panel]:
    expected = unpacked(picture.line_expected, 2 * COLUMNS)
    got = unpacked(picture.line_got, 2 * COLUMNS)
    halves = {-1: slice(COLUMNS, None), 1: slice(COLUMNS)}
    return [
        _Plot(picture, sign).panel(expected[half], got[half])
        for sign, half in halves.items()
        if expected[half].any()
    ]


class _Plot:
    """Lays out one panel in magnitudes. `_x` and `_y` then turn a negative panel round."""

    def __init__(self, picture: Picture, sign: int) -> None:
        values = picture.numbers
        positive = [value for value in values if 0 < value < math.inf] or [1]
        self._least, self._largest = min(positive), max(positive)
        self._normal = math.ldexp(1, picture.least_exponent)
        self._axis = Axis.around(values)
        self._x_sign = sign
        is_signed = any(value < 0 for value in values)
        self._y_sign = sign if is_signed else 1
        self._levels = [self._level(value) for value in values]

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
        if math.isinf(value):
            return _INFINITY
        if value == 0:
            return _ZERO
        low, here, high = map(self._axis.place, (self._least, abs(value), self._largest))
        if high == low:
            return _LEAST
        return _LEAST + (_LARGEST - _LEAST) * (here - low) / (high - low)

    def _along(self, value: float) -> float:
        """Where on the axis an input of this magnitude is."""
        return self._across(self._axis.place(value))

    def _x(self, x: float) -> float:
        return round(x if self._x_sign > 0 else WIDTH - x, 1)

    def _y(self, y: float) -> float:
        return round(HEIGHT - y if self._y_sign > 0 else y, 1)

    def _span(self, span: Span) -> Span:
        left, right = sorted(map(self._x, span))
        return left, right

    def _marks(self, grid: Mask) -> dict[int, list[float]]:
        """The levels of the results in each column that has any, in ascending order."""
        return {
            column: sorted({self._levels[code] for code in np.flatnonzero(grid[column])})
            for column in np.flatnonzero(grid.any(axis=1)).tolist()
        }

    def _curves(self, marks: dict[int, list[float]]) -> list[list[Point]]:
        """Join the marks into curves. None crosses from the axis into a lane that is off it."""
        curves: list[list[Point]] = []
        previous: dict[float, list[Point]] = {}  # The last column's curves, by their lane.
        for column, levels in marks.items():
            if column >= pictures.INFINITY:
                previous = {}
            left, right = self._column(column)
            current = {}
            for lane, heights in _by_lane(levels).items():
                curve = previous.get(lane)
                if curve is None:
                    curve = []
                    curves.append(curve)
                _extend(curve, (self._x(left), self._y(heights[0])))
                _extend(curve, (self._x(right), self._y(heights[-1])))
                current[lane] = curve
            previous = current
        return curves

    def _strokes(self, marks: dict[int, list[float]]) -> list[tuple[float, Span]]:
        by_height: dict[float, list[Span]] = {}
        for column, levels in marks.items():
            for level in levels:
                by_height.setdefault(self._y(level), []).append(self._column(column))
        return [(y, self._span(span)) for y, spans in by_height.items() for span in _joined(spans)]

    def _zones(self) -> dict[str, Span]:
        zones = {"overflow": self._span((self._along(self._largest), _RIGHT + _LANE))}
        if self._least < self._normal:
            zones["subnormal"] = self._span((self._along(self._least), self._along(self._normal)))
        return zones

    def _ticks(self) -> list[float]:
        """The magnitudes to label, the most important first."""
        ticks = [self._largest, self._least, self._normal, 1]
        return [tick for tick in ticks if self._least <= tick <= self._largest]

    def _x_labels(self) -> list[Label]:
        minus = "-" if self._x_sign < 0 else ""
        names = {pictures.ZERO: f"{minus}0", pictures.INFINITY: "Inf", pictures.NAN: "NaN"}
        lanes = [Label(self._x(sum(_X_LANES[lane]) / 2), name) for lane, name in names.items()]
        ticks = [
            Label(self._x(self._along(tick)), minus + axis_text(tick)) for tick in self._ticks()
        ]
        return lanes + _apart(ticks, _LABEL_WIDTH)

    def _y_labels(self) -> list[Label]:
        minus = "-" if self._y_sign < 0 else ""
        names = {
            _OTHER_SIGN: "≥ +0" if minus else "≤ -0",
            _ZERO: f"{minus}0",
            _INFINITY: f"{minus}Inf",
            _NAN: "NaN",
        }
        lanes = [Label(self._y(level), name) for level, name in names.items()]
        ticks = [
            Label(self._y(self._level(tick * self._y_sign)), minus + axis_text(tick))
            for tick in self._ticks()
        ]
        return lanes + _apart(ticks, _LABEL_HEIGHT)

    def panel(self, expected: Mask, got: Mask) -> Panel:
        wrong = self._marks(got)
        stretches = _joined([_widened(self._column(column)) for column in wrong])
        return Panel(
            sign="negative" if self._x_sign < 0 else "positive",
            expected=self._curves(self._marks(expected)),
            got=self._strokes(wrong),
            stretches=[self._span(span) for span in stretches],
            zones=self._zones(),
            x_labels=self._x_labels(),
            y_labels=self._y_labels(),
            x_breaks=[self._x(_LANE), self._x(_RIGHT + _LANE)],
            y_breaks=[self._y((_OTHER_SIGN + _ZERO) / 2), self._y((_LARGEST + _INFINITY) / 2)],
        )


def _by_lane(levels: list[float]) -> dict[float, list[float]]:
    """Group levels by their lane. All levels from zero to the largest value share one."""
    lanes: dict[float, list[float]] = {}
    for level in levels:
        lane = _ZERO if _ZERO <= level <= _LARGEST else level
        lanes.setdefault(lane, []).append(level)
    return lanes


def _extend(curve: list[Point], point: Point) -> None:
    """Add a point. A flat stretch keeps only its ends, which keeps the page small."""
    if len(curve) > 1 and curve[-2][1] == curve[-1][1] == point[1]:
        curve.pop()
    curve.append(point)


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
        if all(abs(label.at - earlier.at) >= distance for earlier in kept):
            kept.append(label)
    return kept
