"""A case's table of raw bits. Writers, renderers and the comparison read nothing else."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fpconform.harness.answers import Expected, Match, join, reshape
from fpconform.harness.arrays import Bits, Operands, little_endian
from fpconform.harness.frequencies import Trials
from fpconform.harness.products import SHAPES, Product, matrices, split
from fpconform.harness.replay import ReplayPlan
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.seeds import frequency_trials, nearest_tie


@dataclass(frozen=True, eq=False)
class Table:
    case: Case
    coverage: Coverage
    operands: Operands
    answer: Expected

    @property
    def rows(self) -> int:
        return len(self.answer.bits)

    @cached_property
    def unspecified(self) -> int:
        return int(np.count_nonzero(self.answer.match == Match.UNSPECIFIED.value))

    @property
    def checked(self) -> int:
        """The results that have an answer."""
        return self.answer.match.size - self.unspecified

    @cached_property
    def columns(self) -> Mapping[str, Bits]:
        """The operands, then `expected`, `match` and, if any match needs it, `other`."""
        columns = {**self.operands, "expected": self.answer.bits, "match": self.answer.match}
        if self.answer.match.max() >= Match.EITHER.value:
            columns["other"] = self.answer.other
        return columns

    @cached_property
    def replay(self) -> ReplayPlan:
        return replace(
            ReplayPlan.for_answers(self.answer, self.case.layout.wave),
            seeded=nearest_tie(self.case, self.operands, self.answer),
            trials=frequency_trials(self.case),
        )

    def column_bits(self, name: str) -> int:
        layout = self.case.layout
        if name in layout.operands:
            return layout.operands[name].bits
        return 3 if name == "match" else layout.results.widest

    @property
    def replay_columns(self) -> Mapping[str, Bits]:
        """The replay plan, as the suites store it beside the columns."""
        return {"spread": self.replay.spread, "calls": self.replay.lengths}

    @property
    def seeded(self) -> int | None:
        return self.replay.seeded

    @property
    def trials(self) -> Trials | None:
        return self.replay.trials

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


@dataclass(frozen=True, eq=False)
class ProductTable(Table):
    """The calls of a matrix product. Each column has them end to end, so lengths differ."""

    shapes: Bits

    @classmethod
    def of(cls, case: Case, coverage: Coverage, inputs: Operands) -> "ProductTable":
        operands = {name: inputs[name] for name in case.layout.operands}
        calls = matrices(inputs[SHAPES], case.layout.block, operands)
        answer = join([reshape(case.evaluate(each), (-1,)) for each in calls])
        return cls(case, coverage, operands, answer, inputs[SHAPES])

    @cached_property
    def products(self) -> list[Product]:
        return split(self.shapes, self.case.layout.block, self.operands, self.answer)

    @cached_property
    def columns(self) -> Mapping[str, Bits]:
        return {**super().columns, SHAPES: self.shapes}

    def column_bits(self, name: str) -> int:
        return 8 * self.shapes.itemsize if name == SHAPES else super().column_bits(name)

    @property
    def replay_columns(self) -> Mapping[str, Bits]:
        return {}  # Its shapes take the place of replays.

    @property
    def seeded(self) -> None:
        return None

    @property
    def trials(self) -> None:
        return None
