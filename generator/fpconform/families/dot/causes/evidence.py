"""The calls that a backend answered, and whether each bears out a fault or contradicts it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fpconform.families.dot.answers import Scaling, half_widths, range_format
from fpconform.families.dot.causes.kernels import Fault, ReadSide, multiply, narrowed, rounded_to
from fpconform.families.dot.factors import read
from fpconform.families.dot.sums import Pairs, Sums, add_up
from fpconform.families.dot.switches import switches_of, y_policy
from fpconform.harness.answers import Match, rejects, take
from fpconform.harness.arrays import Bits, Mask, Operands, Reals, Rows, thin
from fpconform.harness.calls import Call
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value, floats
from fpconform.model.exact import decode
from fpconform.model.formats import F32, Format
from fpconform.vectors.table import Table

FEWEST_WRONG = 4
"""Fewer wrong results fit many faults by chance."""

_RESULTS_SAMPLED = 8
_WORTH_OF_EQUALITY = 0.125  # Breaks ties between faults that all come closer.
_FAULTY_SUMS_ROUNDING = 2.0**-16  # A share of the terms' total. A fault may make a sum inexact.


class Trial(NamedTuple):
    """What one call says of a fault."""

    contradicts: bool
    """Whether the fault would have made a result wrong that is right, or wrong in another way."""

    explained: Mask
    """The wrong results that the fault accounts for."""

    confirmed: int
    """How many explained results the fault predicts. It only leaves the others open."""


class Answered:
    """One call and the backend's results. The arrays have the shape of the result."""

    def __init__(
        self, table: Table, call: Call, values: tuple[Reals, Reals], got: Bits, wrong: Mask
    ) -> None:
        self.case, self.shape, self.operands = table.case, call.shape, call.operands
        self.places = call.places
        (part,) = call.parts
        self.answer, self.bits, self.wrong = part.answer(table.answer), part.of(got), part.of(wrong)
        self.specified: Mask = self.answer.match != Match.UNSPECIFIED.value
        self.x = _side(self.case, call.operands, "x", "scale", values[0])
        self.y = _side(self.case, call.operands, "y", "y_scale", values[1])

    @cached_property
    def got(self) -> Reals:
        return _values(self.case.target, self.bits)

    @cached_property
    def sums(self) -> Reals:
        return multiply(self.x.scaled(), self.y.scaled())

    @cached_property
    def _sample(self) -> tuple[Rows, Rows]:
        """The rows and the columns of a few wrong results."""
        places = thin(np.flatnonzero(self.wrong), _RESULTS_SAMPLED)
        return np.unique(places // self.shape.n), np.unique(places % self.shape.n)

    def likeness(self, fault: Fault) -> float:
        """A quick guess: the share of a few wrong results that the fault comes closer to."""
        rows, columns = self._sample
        sample = np.ix_(rows, columns)
        x, y = fault.read(self.x, self.y)
        if fault.store:
            predicted = fault.store(self.sums)[sample]
        else:
            predicted = fault.add(x.scaled(rows), y.scaled(columns))
        among = self.wrong[sample] & ~(x.stray[rows, None] | y.stray[columns])
        if not among.any():
            return 1
        got, right, predicted = self.got[sample][among], self.sums[sample][among], predicted[among]
        largest = float_value(self.case.target, self.case.target.largest)
        error = np.abs(np.clip(predicted, -largest, largest) - got)
        is_farther = error > np.abs(right - got)
        is_farther |= np.isnan(predicted) & np.isfinite(got)
        is_farther |= ~np.isfinite(got) & (np.abs(predicted) <= largest)
        is_closer = ~same(predicted, right) & ~is_farther
        is_equal = is_closer & same(rounded_to(self.case.target, predicted), got)
        return float(is_closer.mean() + is_equal.mean() * _WORTH_OF_EQUALITY)

    def changed_by(self, fault: Fault) -> Mask:
        """The sums that change under a fault of reading."""
        x, y = fault.read(self.x, self.y)
        return ~same(multiply(x.scaled(), y.scaled()), self.sums)

    def trial(self, fault: Fault) -> Trial:
        x, y = fault.read(self.x, self.y)
        store = fault.store or np.asarray
        of_x, of_y = x.scaled(), y.scaled()
        sums = fault.add(of_x, of_y)
        predicted, stray = store(sums), x.stray[:, None] | y.stray
        acts = self.specified & ~stray & ~same(predicted, self.sums)

        target, spoils, agrees = self.case.target, np.zeros_like(acts), np.zeros_like(acts)
        stored = narrowed(self.case, target, predicted[acts]).bits
        spoils[acts] = rejects(take(self.answer, acts), stored, target.encoding)
        agrees[acts] = stored == self.bits[acts]
        agrees |= acts & np.isnan(predicted) & np.isnan(self.got)
        if (doubtful := acts & ~agrees & (spoils | self.wrong)).any():
            slack = self._slack(of_x, of_y)
            ends = (store(sums + away)[doubtful] for away in (-slack, slack))
            agrees[doubtful] = self._lies_between(self.got[doubtful], *ends)
            stray |= doubtful & ~agrees & self._leaves_range(x, y, sums)
        confirmed = self.wrong & agrees
        contradicts = bool((spoils & ~agrees & ~stray).any())
        return Trial(contradicts, confirmed | (self.wrong & stray), int(confirmed.sum()))

    def _slack(self, x: Reals, y: Reals) -> Reals:
        """How far a faulty kernel's own roundings may take it from the sum of these terms."""
        pairs, zeros = Pairs(), np.zeros(self.wrong.shape)
        value, total = add_up(pairs, *(np.where(np.isfinite(side), side, 0) for side in (x, y)))
        terms, reach = pairs.count(x != 0, y != 0), (total + np.abs(value)) / 2
        sums = Sums(value, total, terms, zeros + np.inf, reach, zeros, zeros != 0)
        scaling = Scaling(True, self.x.scales.shape[1], rounds=self.case.scale_format == F32)
        bound = half_widths(sums, self.shape.k, switches_of(self.case), scaling)
        is_range = self.answer.match == Match.WITHIN.value
        rounding = total * _FAULTY_SUMS_ROUNDING * self.wrong
        return np.where(is_range, np.minimum(bound, total), rounding)

    def _lies_between(self, got: Reals, *ends: Reals) -> Mask:
        """Where `got` is between the ends. An end that is NaN allows NaN, and sets no limit."""
        target = self.case.target
        low, high = (_values(target, narrowed(self.case, target, end).bits) for end in ends)
        is_inside = ~(got < low) & ~(got > high) & ~(np.isnan(low) & np.isnan(high))
        return np.asarray(same(got, low) | same(got, high) | (is_inside & ~np.isnan(got)))

    def _leaves_range(self, x: ReadSide, y: ReadSide, sums: Reals) -> Mask:
        """Where the kernel may have flushed a faulty factor or sum, or overflowed on one."""
        kind = range_format(self.case)
        factors = [np.hstack([side.scaled(), side.scales[side.scale_rows]]) for side in (x, y)]
        sizes = [np.abs(values) for values in (*factors, sums)]

        def has_size_between(least: float, beyond: float) -> Mask:
            of_x, of_y, of_sums = ((least < size) & (size < beyond) for size in sizes)
            return np.asarray(of_x.any(axis=1, keepdims=True) | of_y.any(axis=1) | of_sums)

        flushes = has_size_between(0, 2.0**kind.least_exponent) & (self.wrong | (self.got == 0))
        overflows = has_size_between(float_value(kind, kind.largest), np.inf)
        # A kernel that can hold a scale beyond f32 does not overflow on the way.
        is_wide = any(
            (side.scales[np.isfinite(side.scales)] > float_value(F32, F32.largest)).any()
            for side in (x, y)
        )
        return np.asarray(flushes if is_wide else flushes | (overflows & ~np.isfinite(self.got)))


def answered_calls(table: Table, got: Bits, wrong: Mask) -> list[Answered]:
    """The calls in order, less those with no specified result, such as declined ones."""
    case = table.case
    assert case.second_source
    readers = ((case.source, case.policy), (case.second_source, y_policy(case)))
    of_x, of_y = (floats(read(kind, policy, kind.every_code())) for kind, policy in readers)
    calls = (Answered(table, call, (of_x, of_y), got, wrong) for call in table.calls)
    return [call for call in calls if call.specified.any()]


def same(first: Reals, second: Reals) -> Mask:
    return np.asarray((first == second) | (np.isnan(first) & np.isnan(second)))


def _values(source: Format, codes: Bits) -> Reals:
    return floats(decode(source, codes.ravel())).reshape(codes.shape)


def _side(case: Case, operands: Operands, name: str, scale: str, values: Reals) -> ReadSide:
    codes = operands[name]
    rows, length = codes.shape
    numbers, stray = np.arange(rows), np.zeros(rows, np.bool_)
    if scale not in operands:
        scale_rows = np.zeros_like(numbers)
        return ReadSide(codes, values, np.ones((1, 1)), codes[:0], scale_rows, length, stray)
    across, along = case.layout.operands[scale].axes
    scales = _values(case.scale_format, operands[scale])
    scale_rows = numbers // (across.block or rows)
    return ReadSide(
        codes, values, scales, operands[scale], scale_rows, along.block or length, stray
    )
