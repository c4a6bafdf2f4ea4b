"""A case's table of raw bits. Writers, renderers and the comparison read nothing else."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Operands, little_endian
from fpconform.harness.replay import ReplayPlan
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.seeds import nearest_tie


@dataclass(frozen=True, eq=False)
class Table:
    case: Case
    coverage: Coverage
    operands: Operands
    answer: Expected

    @property
    def rows(self) -> int:
        return len(self.operands["x"])

    @cached_property
    def unspecified(self) -> int:
        return int(np.count_nonzero(self.answer.match == Match.UNSPECIFIED.value))

    @property
    def checked(self) -> int:
        """The results that have an answer."""
        return self.answer.match.size - self.unspecified

    @cached_property
    def columns(self) -> Mapping[str, Bits]:
        """The operands, then `expected`, `match` and, if any match is EITHER, `other`."""
        columns = {**self.operands, "expected": self.answer.bits, "match": self.answer.match}
        if (self.answer.match == Match.EITHER.value).any():
            columns["other"] = self.answer.other
        return columns

    @cached_property
    def replay(self) -> ReplayPlan:
        seeded = nearest_tie(self.case, self.operands, self.answer)
        return ReplayPlan.for_answers(self.answer, self.case.layout.wave, seeded)

    def column_bits(self, name: str) -> int:
        layout = self.case.layout
        if name in layout.operands:
            return layout.operands[name].bits
        return 2 if name == "match" else layout.result_format.bits

    @cached_property
    def digest(self) -> str:
        """SHA-256 of each column's line `name uintN rows per_row` and its little-endian bytes."""
        digest = hashlib.sha256()
        for name, values in self.columns.items():
            digest.update(f"{name} {values.dtype} {self.rows} {values[0].size}\n".encode())
            digest.update(little_endian(values).tobytes())
        return digest.hexdigest()

    def describe(self) -> dict[str, Any]:
        """Its entry in a manifest."""
        return {
            **self.case.names._asdict(),
            "coverage": self.coverage.value,
            "columns": list(self.columns),
            "rows": self.rows,
            "checked": self.checked,
            "unspecified": self.unspecified,
            "sha256": self.digest,
        }
