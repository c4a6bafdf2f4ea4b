"""Chooses the intervals of wrong answers that a report lists, and describes each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fpconform.check.failure import MOST_FAILURES, Code, Failure, Needs
from fpconform.check.symptoms import capped
from fpconform.check.terms import row_text
from fpconform.diagnosis.patterns.magnitudes import Distance, distances
from fpconform.diagnosis.symptoms import symptoms
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.frequencies import WRONG_FREQUENCY, Miss
from fpconform.harness.intervals import matrix_place, wrong_intervals
from fpconform.harness.returned import block_place
from fpconform.harness.running import SEED_IGNORED, Answers
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.formats import Format
from fpconform.vectors.table import Table

_NO_NEIGHBOUR = "gives neither neighbour"

Members = dict[str, Any]
"""Some members of a `Failure`."""


class Listing(NamedTuple):
    failures: dict[int, Failure]
    """The listed failures by their interval's number, with the most ordinary inputs first."""

    intervals: Bits
    """The interval of each result that is left to explain, as a `Diagnoser` takes them."""

    expected: Expected


def list_failures(table: Table, answers: Answers) -> Listing:
    case, layout, expected = table.case, table.case.layout, answers.expected
    if not answers.wrong.any():
        return Listing({}, np.zeros_like(answers.got), expected)
    intervals, rows = wrong_intervals(answers), _Rows(case, table.operands)
    firsts = intervals.first
    got = answers.got.ravel()[firsts]
    formats = layout.format_number(firsts % layout.elements, intervals.part)
    scales = rows.inputs["scale"][firsts] if "scale" in rows.inputs else None
    kinds = symptoms(case, got, expected.bits.ravel()[firsts], scales, formats)
    distance = distances(table, intervals.numbers)
    order, seeded = intervals.in_turn(), None
    order = order[np.argsort(distance[order], kind="stable")]
    if answers.ignores_seeds and (place := table.replay.seeded) is not None:
        seeded = intervals.numbers.flat[place]
        intervals.numbers.flat[place] = 0  # Its cause is known.

    failures = {}
    chosen = order[capped(kinds[order], MOST_FAILURES)]
    for number in chosen[np.lexsort([chosen, distance[chosen]])].tolist():
        first, last = int(firsts[number]), int(intervals.last[number])
        members = _in_matrix(table, first, last) if table.shapes else rows.at(first, last)
        members |= outcome(layout.formats[formats[number]], got[number], expected, first)
        if number + 1 == seeded:
            members |= {"causes": (SEED_IGNORED,), "needs": Needs.SEEDS}
        count, symptom = int(intervals.count[number]), int(kinds[number])
        extreme = bool(distance[number] == Distance.EXTREME)
        failures[number + 1] = Failure(**members, count=count, symptom=symptom, extreme=extreme)
    return Listing(failures, intervals.numbers, expected)


def trial_failures(table: Table, misses: Sequence[Miss]) -> list[Failure]:
    if not misses or not (trials := table.replay.trials):
        return []
    rows, failures = _Rows(table.case, trials.operands), []
    for place, got, frequency in misses:
        members = rows.at(place, place)
        del members["operands"]["seed"]
        failure = Failure(
            **members,
            **outcome(table.case.layout.result_format, got, trials.answer, place),
            count=1,
            causes=(WRONG_FREQUENCY if frequency else _NO_NEIGHBOUR,),
            needs=Needs.SEEDS,
            frequency=frequency or "under some seeds",
        )
        failures.append(failure)
    return failures


def outcome(kind: Format, got: int, answer: Expected, place: int) -> Members:
    """A wrong answer, and what was expected at its place."""
    match = Match(answer.match.flat[place])
    has_other = match in (Match.EITHER, Match.WITHIN)
    return {
        "got": Code.of(kind, got),
        "expected": Code.of(kind, answer.bits.flat[place]),
        "match": match,
        "other": Code.of(kind, answer.other.flat[place]) if has_other else None,
    }


def _in_matrix(table: Table, first: int, last: int) -> Members:
    place = matrix_place(table.calls, first)
    return {
        "first": Code(first, 0, str(first)),
        "last": Code(last, 0, str(last)),
        "call": place.call,
        "result": place.result,
        "row": place.row,
        "element": place.column,
        "where": str(place),
    }


class _Rows:
    """The inputs behind the results of a table of rows."""

    def __init__(self, case: Case, operands: Operands) -> None:
        self._case, self._layout, self._operands = case, case.layout, operands
        elements = case.elements.operands(operands) if case.elements else {}
        self.inputs = {name: values.ravel() for name, values in elements.items()}
        """The inputs of each result, if the operation has `elements`."""

    def at(self, first: int, last: int) -> Members:
        """The inputs of an interval, given its first and last place."""
        layout = self._layout
        row, element = divmod(first, layout.elements)
        operands = {name: self._codes(name, row) for name in layout.operands}
        values = {name: codes[0].number for name, codes in operands.items()}
        if not layout.packed_bits and len(operands["x"]) == 1:  # It is the failing input alone.
            del operands["x"]
        if "scale" in operands and "scale" in self.inputs:  # A word may hold other scales too.
            value = decimal(self._case.conversion.scale_format, int(self.inputs["scale"][first]))
            word, *rest = operands["scale"]
            operands["scale"] = (Code(word.bits, word.width, value), *rest)
        terms = row_text(self._case, self._operands, row) if self._case.second_source else None
        return {
            "first": self._input(first),
            "last": self._input(last if self._ascends(first, last) else first),
            "operands": operands,
            "element": element if layout.results.row_shape else None,
            "part": block_place(element) if layout.leading_scale else None,
            "lane": row % layout.wave if layout.wave > 1 else None,
            "where": terms,
            "formula": self._case.operation.formula(self._case, values),
        }

    def _ascends(self, first: int, last: int) -> bool:
        """Whether the two ends of an interval bound its inputs, which in blocks have no order."""
        step = self._layout.elements
        if self.inputs:
            x = self.inputs["x"][first : last + 1 : step]
        else:
            x = self._operands["x"][first // step : last // step + 1]
        return x.ndim == 1 and bool((x[:-1] <= x[1:]).all())

    def _input(self, place: int) -> Code:
        if self.inputs:
            return Code.of(self._case.conversion.source, self.inputs["x"][place])
        return self._codes("x", place // self._layout.elements)[0]

    def _codes(self, name: str, row: int) -> tuple[Code, ...]:
        width, kind = self._layout.operands[name].bits, self._case.format_of(name)
        values = np.ravel(self._operands[name][row]).tolist()
        return tuple(Code(bits, width, kind or "") for bits in values)
