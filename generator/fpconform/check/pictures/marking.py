"""Marks the results of a table, or of one part of a sweep, on a picture's grids."""

import math
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from fpconform.check.pictures.picture import (
    CODES,
    COLUMNS,
    FIRST_BIN,
    HUGE,
    NAN,
    SCALES,
    Axis,
    Picture,
    blank,
    packed,
    preference,
    shift_for,
)
from fpconform.harness.answers import Match
from fpconform.harness.arrays import Bits, Mask, Rows
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.formats import Format
from fpconform.model.layout import Column
from fpconform.model.steps import StepTable
from fpconform.vectors.table import Table


def table_picture(table: Table, got: Bits, wrong: Mask) -> Picture | None:
    case, answer = table.case, table.answer
    if not wrong.any():
        return None
    if not case.elements:
        return _of_pairs(table, wrong)
    inputs = case.elements.operands(table.operands)
    narrows, scaled = case.target.is_narrow, "scale" in inputs
    if not _is_a_curve(case) or not (narrows or scaled):
        return None
    shown = (answer.match != Match.UNSPECIFIED.value) & ~case.layout.kept_mask
    picture = replace(
        _empty(case.target if narrows else case.source),
        narrows=narrows,
        kept=int(np.count_nonzero(wrong & ~shown)),
    )
    wrong = wrong & shown
    if not wrong.any():
        return picture

    if scaled:
        kind, scales = case.conversion.scale_format, inputs["scale"]
        rows = scales if kind.is_narrow else (scales & kind.magnitude_mask) >> kind.mantissa_bits
        codes = answer.bits if narrows else inputs["x"]
        checked, failed = blank(SCALES), blank(SCALES)
        checked[rows[shown], codes[shown]] = True
        failed[rows[wrong], codes[wrong]] = True
        picture = replace(picture, checked=packed(checked), wrong=packed(failed))
        if not narrows or not case.elements.converts:  # No one curve is right.
            return picture
        failing = np.unique(scales[wrong]).tolist()
        chosen = min(failing, key=lambda bits: preference(decimal(kind, bits)))
        picture = replace(picture, scale=decimal(kind, chosen))
        shown &= scales == chosen

    line, x = _line(case.source, case.target, picture.scale), inputs["x"]
    expected, given = blank(2 * COLUMNS), blank(2 * COLUMNS)
    either = shown & (answer.match == Match.EITHER.value)
    expected[line.columns(x[shown]), answer.bits[shown]] = True
    expected[line.columns(x[either]), answer.other[either]] = True
    given[line.columns(x[shown & wrong]), got[shown & wrong]] = True
    return replace(picture, line_expected=packed(expected), line_got=packed(given))


def _of_pairs(table: Table, wrong: Mask) -> Picture | None:
    """For rows that have one narrow code as `x`, and another of its format as `y`."""
    case, columns = table.case, table.case.layout.operands
    if columns.get("y") != Column(case.source.bits, format=case.source):
        return None
    cells = table.operands["y"].astype(np.intp) * CODES + table.operands["x"]
    checked, failed = blank(SCALES), blank(SCALES)
    checked.flat[cells[table.answer.match != Match.UNSPECIFIED.value]] = True
    failed.flat[cells[wrong]] = True
    picture = replace(_empty(case.source), narrows=False, pairs=True)
    return replace(picture, checked=packed(checked), wrong=packed(failed))


def _is_a_curve(case: Case) -> bool:
    """Whether floats go in, and come out in the target's format."""
    floats = case.source.is_float and case.target.is_float
    return floats and case.layout.result_format == case.target and not case.layout.leading_scale


class SweepPicture:
    """The picture of one part of a sweep. Right answers are not marked: the steps tell them."""

    def __init__(self, case: Case, steps: StepTable, scale: int, scale_bits: int) -> None:
        self._case, self._steps, self._row = case, steps, scale
        self._scale = decimal(case.scale_format, scale_bits) if case.conversion.is_scaled else ""
        self._wrong, self._got = blank(SCALES), blank(2 * COLUMNS)

    @cached_property
    def _line(self) -> "_Line":
        return _line(self._case.source, self._case.target, self._scale)

    def add(self, step: int, starts: Bits, stops: Bits, got: Bits) -> None:
        """Mark ascending runs of wrong answers within one step."""
        if len(starts) and _is_a_curve(self._case):
            self._wrong[self._row, self._steps.answer.bits[step]] = True
            self._line.mark(self._got, starts, stops - 1, got)

    def picture(self, inputs: range) -> Picture | None:
        steps, failed = self._steps, self._wrong.any()
        if not (failed or self._scale):
            return None
        picture = _empty(self._case.target)
        specified = steps.answer.match != Match.UNSPECIFIED.value
        first, last = steps.first[specified], steps.last[specified]
        bits = steps.answer.bits[specified]
        if self._scale:
            checked = blank(SCALES)
            checked[self._row, bits[(first <= inputs[-1]) & (last >= inputs[0])]] = True
            picture = replace(picture, checked=packed(checked), wrong=packed(self._wrong))
        if not failed:
            return picture
        expected = blank(2 * COLUMNS)
        self._line.mark(expected, first, last, bits)
        return replace(
            picture, line_expected=packed(expected), line_got=packed(self._got), scale=self._scale
        )


@lru_cache(maxsize=64)
def _empty(kind: Format) -> Picture:
    values = " ".join(decimal(kind, code) for code in range(1 << kind.bits))
    return Picture(values=values, least_exponent=kind.least_exponent)


class _Line:
    """Finds the columns of inputs from their bits alone."""

    def __init__(self, source: Format, target: Format, scale: str) -> None:
        axis, shift = Axis.around(_empty(target).numbers), shift_for(scale)
        edges = [_reaching(source, math.ldexp(axis.edge(n), shift)) for n in range(axis.bins + 1)]
        # A column holds the magnitudes from its own first to the next one's. Spare ones are empty.
        firsts = [0, int(source.has_zero), *edges]
        firsts += edges[-1:] * (HUGE - FIRST_BIN - axis.bins)
        firsts += [source.largest + 1, source.largest + 1 + source.has_infinity]
        if source.signed:
            firsts += [source.sign_mask + first for first in firsts]
        self._source, self._firsts = source, np.array(firsts, np.uint64)

    def columns(self, x: Bits) -> Rows:
        found = np.searchsorted(self._firsts, x.astype(np.uint64), side="right") - 1
        return np.where(self._source.nans.holds(x), found // COLUMNS * COLUMNS + NAN, found)

    def mark(self, grid: Mask, first: Bits, last: Bits, codes: Bits) -> None:
        """Mark ascending runs of inputs in every column that they touch."""
        first, last = first.astype(np.uint64), last.astype(np.uint64)
        grid[self.columns(first), codes] = True
        edges = self._firsts[self._firsts >= first[0]]
        runs = np.searchsorted(first, edges, side="right") - 1
        inside = edges <= last[runs]
        grid[self.columns(edges[inside]), codes[runs[inside]]] = True


_line = lru_cache(maxsize=4)(_Line)


def _reaching(kind: Format, value: float) -> int:
    """The least magnitude that is at least `value`, or one past the largest."""
    exponent = max(math.frexp(value)[1] - 1, kind.least_exponent)
    significand = math.ceil(math.ldexp(value, kind.mantissa_bits - exponent))
    magnitude = ((exponent + kind.bias - 1) << kind.mantissa_bits) + significand
    least = kind.least_normal if kind.has_gap else 0
    return min(max(magnitude, least), kind.largest + 1)
