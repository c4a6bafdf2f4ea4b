"""Describes the wrong results that no cause explains. A pattern is observed, and never guessed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fpconform.diagnosis.patterns.conditions import conditions, zones
from fpconform.diagnosis.patterns.differences import (
    Difference,
    WrongAnswers,
    differences,
    irregular,
)
from fpconform.diagnosis.patterns.observed import Observed, format_numbers
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Rows, thin
from fpconform.vectors.table import Table

_MOST_INTERVALS = 1 << 12
_MOST_TESTED = 1 << 14
_MOST_DIFFERENCES = 3
_MOST_ZONES = 2
_LEAST_COMMON_SHARE = 0.45  # Of the intervals that are left. Noise has a few of every difference.


@dataclass(frozen=True)
class Pattern:
    kind: str
    """The pattern's words, without those that depend on the case. Failures are grouped by it."""

    answers: str
    """How the answers differ from the right ones."""

    conditions: tuple[str, ...]
    """What their inputs and places have in common."""

    @property
    def text(self) -> str:
        return _where(self.answers, self.conditions)


def _where(subject: str, clauses: Sequence[str]) -> str:
    return f"{subject} where {' and '.join(clauses)}" if clauses else subject


@np.errstate(all="ignore")
def find_patterns(
    table: Table, got: Bits, intervals: Bits, listed: Sequence[int]
) -> dict[int, Pattern]:
    """The pattern of each listed interval. The arguments are those of a `Diagnoser`."""
    got, intervals = got.ravel(), intervals.ravel()
    numbers, firsts = np.unique(intervals, return_index=True)
    is_sampled = (numbers != 0) & np.isin(numbers, [*listed, *thin(numbers, _MOST_INTERVALS)])
    firsts = firsts[is_sampled]
    checked = np.flatnonzero(table.answer.match != Match.UNSPECIFIED.value)
    found: dict[int, Pattern] = {}
    for number in np.unique(format_numbers(table, firsts)).tolist():
        results = _Results(table, got, intervals, checked, number)
        for pattern, places in results.patterns(firsts[format_numbers(table, firsts) == number]):
            found |= dict.fromkeys(intervals[places].tolist(), pattern)
    return {number: found[number] for number in listed}


class _Results:
    """A table's results in one of its formats. An interval is given by its first place."""

    def __init__(
        self, table: Table, got: Bits, intervals: Bits, checked: Rows, number: int
    ) -> None:
        self._table, self._got, self._intervals = table, got, intervals
        self._format = table.case.layout.formats[number]
        self._subject = "scales: " if number else ""
        checked = checked[format_numbers(table, checked) == number]
        self._varying_bits = int(np.bitwise_or.reduce(got[checked] ^ got[checked[0]]))
        # Evenly spaced results might all lie in one lane.
        sample = np.random.default_rng(0).choice(checked, _MOST_TESTED)
        self._tested = Observed(table, checked if len(checked) <= _MOST_TESTED else sample)

    def patterns(self, firsts: Rows) -> Iterator[tuple[Pattern, Rows]]:
        for difference, alike in self._by_difference(firsts):
            for zone, group in self._by_zone(alike, difference).items():
                kind = _where(self._subject + difference.kind, zone)
                clauses = (*zone, *conditions(self._observed(group), self._tested))
                yield Pattern(kind, self._subject + difference.text, clauses), group

    def _by_difference(self, left: Rows) -> Iterator[tuple[Difference, Rows]]:
        """Take the commonest difference, and then the commonest of what that leaves."""
        for _ in range(_MOST_DIFFERENCES):
            best = max(differences(self._answers(left)), key=lambda found: found.holds.sum())
            if best.holds.mean() < _LEAST_COMMON_SHARE:
                break
            yield best, left[best.holds]
            left = left[~best.holds]
            if not len(left):
                return
        yield irregular(self._answers(left)), left

    def _by_zone(self, firsts: Rows, difference: Difference) -> dict[tuple[str, ...], Rows]:
        """Group the intervals by zone if a few zones hold them all, or else make one group."""
        seen = self._observed(firsts)
        numbers = self._intervals[seen.places]
        inside = {
            words: ~np.isin(self._intervals[firsts], numbers[~holds])
            for words, holds in zones(seen).items()
            if not (difference.names_answer and words.startswith("the answer"))
        }
        groups: dict[tuple[str, ...], Rows] = {}
        left = np.ones(len(firsts), np.bool_)
        for _ in range(_MOST_ZONES):
            words = max(inside, key=lambda words: (inside[words] & left).sum())
            groups[(words,)] = firsts[inside[words] & left]
            left &= ~inside[words]
            if not left.any():
                return groups
        return {(): firsts}

    def _answers(self, firsts: Rows) -> WrongAnswers:
        answer, dtype = self._table.answer, self._format.dtype
        got, bits, other = (
            codes.ravel()[firsts].astype(dtype) for codes in (self._got, answer.bits, answer.other)
        )
        right = Expected(bits, answer.match.ravel()[firsts], other)
        return WrongAnswers(self._format, got, right, self._varying_bits)

    def _observed(self, firsts: Rows) -> Observed:
        is_inside = np.isin(self._intervals, self._intervals[firsts])
        return Observed(self._table, np.flatnonzero(is_inside))
