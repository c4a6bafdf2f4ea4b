"""A case's table of raw bits. Writers, renderers and the comparison read nothing else."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from fpconform.harness.answers import Expected, Match, join, reshape, take
from fpconform.harness.arrays import Bits, Operands, little_endian
from fpconform.harness.calls import Call
from fpconform.harness.replay import NO_REPLAYS, ReplayPlan
from fpconform.harness.running import Vectors
from fpconform.harness.shapes import SHAPES, Shape
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.seeds import frequency_trials, nearest_tie

_MATCH_BITS = 3
_SHAPE_BITS = 32


@dataclass(frozen=True, eq=False)
class Table:
    """harness/calls.py says how its calls lie in its columns."""

    case: Case
    coverage: Coverage
    operands: Operands
    answer: Expected

    shapes: Sequence[Shape] = ()
    """The shapes of its calls, if they are on matrices."""

    earlier_editions: tuple[int, ...] = ()
    """The rows that it had in each release after which it grew."""

    @classmethod
    def of(cls, case: Case, coverage: Coverage, editions: Sequence[Sequence[Operands]]) -> Self:
        """`editions` has the operands of the calls that each release added."""
        calls = [call for edition in editions for call in edition]
        layout = case.layout.calls
        answers = [[_answers(case, call) for call in edition] for edition in editions]
        ends = accumulate(sum(len(answer.bits) for answer in edition) for edition in answers)
        pieces = {name: [call[name] for call in calls] for name in layout.operands}
        axis = None if layout.has_matrices else 0
        return cls(
            case,
            coverage,
            {name: np.concatenate(arrays, axis) for name, arrays in pieces.items()},
            join([answer for edition in answers for answer in edition]),
            [layout.shape(call) for call in calls if layout.has_matrices],
            tuple(ends)[:-1],
        )

    @property
    def rows(self) -> int:
        return len(self.answer.bits)

    @property
    def editions(self) -> tuple[int, ...]:
        """Its rows in each release that changed them, up to today's."""
        return *self.earlier_editions, self.rows

    @cached_property
    def calls(self) -> list[Call]:
        return self.case.layout.calls.split(self.operands, self.shapes)

    @property
    def vectors(self) -> Vectors:
        return Vectors(
            self.case.layout.calls, self.operands, self.answer, self.calls, self.editions
        )

    @cached_property
    def unspecified(self) -> int:
        return int(np.count_nonzero(self.answer.match == Match.UNSPECIFIED.value))

    @property
    def checked(self) -> int:
        """The results that have an answer."""
        return self.answer.match.size - self.unspecified

    @cached_property
    def columns(self) -> Mapping[str, Bits]:
        """The operands, then `expected`, `match` and, where it needs them, `other` and `shapes`."""
        columns = {**self.operands, "expected": self.answer.bits, "match": self.answer.match}
        if self.answer.match.max() >= Match.EITHER.value:
            columns["other"] = self.answer.other
        if self.shapes:
            columns[SHAPES] = np.array(self.shapes, f"uint{_SHAPE_BITS}")
        return columns

    @cached_property
    def replay(self) -> ReplayPlan:
        """The plan uses only the first edition, so that growth changes no baseline's digest."""
        if self.shapes:
            return NO_REPLAYS
        rows = slice(self.editions[0])
        answer = take(self.answer, rows)
        operands = {name: values[rows] for name, values in self.operands.items()}
        return replace(
            ReplayPlan.for_answers(answer, self.case.layout.wave),
            seeded=nearest_tie(self.case, operands, answer),
            trials=frequency_trials(self.case),
        )

    def column_bits(self, name: str) -> int:
        layout = self.case.layout
        if name in layout.operands:
            return layout.operands[name].bits
        widest = max(result.widest for result in layout.calls.results.values())
        return {"match": _MATCH_BITS, SHAPES: _SHAPE_BITS}.get(name, widest)

    @property
    def replay_columns(self) -> Mapping[str, Bits]:
        """The replay plan, as the suites store it beside the columns."""
        plan = self.replay
        return {"spread": plan.sample, "calls": plan.lengths} if len(plan.lengths) else {}

    @cached_property
    def digest(self) -> str:
        """SHA-256 of each column's line `name uintN rows per_row` and its little-endian bytes."""
        digest = hashlib.sha256()
        for name, values in self.columns.items():
            digest.update(f"{name} {values.dtype} {len(values)} {values[0].size}\n".encode())
            digest.update(little_endian(values).data)
        return digest.hexdigest()

    def describe(self) -> dict[str, Any]:
        """Its entry in a manifest."""
        return {
            **self.case.names.entry(),
            "coverage": self.coverage.value,
            "columns": list(self.columns),
            "rows": self.rows,
            "checked": self.checked,
            "unspecified": self.unspecified,
            "sha256": self.digest,
        }


def _answers(case: Case, call: Operands) -> Expected:
    """The answers for one call, as a table holds them."""
    answers = case.answers({name: call[name] for name in case.layout.operands})
    if not case.layout.matrices:
        return answers[0]
    return join([reshape(answer, (-1,)) for answer in answers])
