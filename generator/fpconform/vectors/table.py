"""A case's table of raw bits. Writers, renderers and the comparison read nothing else."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fpconform.families.amd.inputs import packed_inputs, ptx_inputs
from fpconform.families.amd.packed import Packed
from fpconform.families.blocks.block import Block
from fpconform.families.blocks.inputs.choice import block_inputs
from fpconform.families.ptx.operations import PtxConvert
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case, Operation
from fpconform.model.elementwise import Elementwise
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs

_ENUMERATORS: dict[type[Operation], Callable[[Case, Coverage], Operands]] = {
    Elementwise: lambda case, coverage: element_inputs(case.conversion, coverage),
    Packed: packed_inputs,
    PtxConvert: ptx_inputs,
    Block: block_inputs,
}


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


def little_endian(values: Bits) -> Bits:
    return np.ascontiguousarray(values, values.dtype.newbyteorder("<"))


def build_table(case: Case, coverage: Coverage) -> Table:
    (kind,) = (each for each in _ENUMERATORS if isinstance(case.operation, each))
    operands = _ENUMERATORS[kind](case, coverage)
    ordered = {name: operands[name] for name in case.layout.operands}
    return Table(case, coverage, ordered, case.evaluate(ordered))
