"""An amdgpu.* case as the one operation that MLIR ships for it.

templates/amd/ops.j2 prints it as a function.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fpconform.families.amd.packed import Packed
from fpconform.families.amd.scale_select import ScaleSource, scale_sources
from fpconform.families.amd.signature import Signature, result_type, signature, source_type
from fpconform.families.amd.value_types import ValueType
from fpconform.model.cases import Case

_MATRIX = """amdgpu.scaled_ext_packed_matrix %x scale(%scale)
    blockSize({matrix.block_size}) firstScaleLane({matrix.first_scale_lane}) \
firstScaleByte({matrix.first_scale_byte})
    : {source}, vector<4xf8E8M0FNU> -> {result}"""


class MatrixAttributes(NamedTuple):
    block_size: int
    first_scale_lane: int
    first_scale_byte: int


def _described(
    block_size: int, places: list[tuple[int, int]], upper_offset: int
) -> dict[ScaleSource, MatrixAttributes]:
    return {
        ScaleSource(lane, byte, byte + upper_offset): MatrixAttributes(block_size, lane, byte)
        for lane, byte in places
    }


def _in_either_half(*positions: int) -> list[tuple[int, int]]:
    return [(lane, byte) for lane in (0, 16) for byte in positions]


# What scaled_ext_packed_matrix reads, by its description in AMDGPU.td and not by its lowering.
# For 8 bits in blocks of 16 the prose gives lanes 16 to 31 no byte; the hardware has only the next.
_UNDER_8_BITS = _described(32, _in_either_half(0, 2), 1) | _described(16, _in_either_half(0, 1), 2)
_FOR_8_BITS = _described(32, _in_either_half(0, 1, 2, 3), 0) | _described(16, [(0, 0), (16, 2)], 1)


@dataclass(frozen=True)
class AmdgpuOp:
    case: Case

    syntax: str
    """The format of its text in the amdgpu dialect. Empty for ROCDL or a call of the intrinsic."""

    matrix: MatrixAttributes | None = None

    @property
    def is_rocdl(self) -> bool:
        return not self.syntax

    @property
    def route(self) -> str:
        """The route of the backend mlir-amdgpu that lowers this spelling."""
        return "rocdl" if self.is_rocdl and reads_other_lanes(self.case) else "main"

    @property
    def name(self) -> str:
        return self.text.split()[0]

    @property
    def calls_intrinsic(self) -> bool:
        return not Packed.of(self.case).instruction(self.case).in_rocdl

    @cached_property
    def call(self) -> Signature:
        return signature(self.case)

    @property
    def source(self) -> ValueType:
        return source_type(self.case)

    @property
    def result(self) -> ValueType:
        return self.call.result if self.is_rocdl else result_type(self.case)

    @cached_property
    def operands(self) -> dict[str, ValueType]:
        """The operands' types, in the order in which `text` names them."""
        types = dict(self.call.operands)
        if not self.is_rocdl:
            types |= {"x": self.source, "old": self.result}
        if self.matrix:
            types["scale"] = ValueType(self.case.scale_format.name, 4)
        return {name: types[name] for name in re.findall(r"%(\w+)", self.text) if name in types}

    @cached_property
    def text(self) -> str:
        if self.calls_intrinsic:
            types = dict(self.call.operands)
            if self.call.immediates:
                types["index"] = self.call.immediates[0].type
            values, listed = ", %".join(types), ", ".join(map(str, types.values()))
            call = f'llvm.call_intrinsic "{self.call.names.intrinsic}"(%{values})'
            return f"{call} : ({listed}) -> {self.result}"
        if self.is_rocdl:
            names = {name: f"%{name}" for name in self.call.operands}
            return f"{self.call.rocdl(names)} : {self.result}"
        return self.syntax.format(
            index=self.case.index, source=self.source, result=self.result, matrix=self.matrix
        )

    def on_one_line(self, values: Mapping[str, str]) -> str:
        """`text` as MLIR prints it, with `values` in place of the operands."""
        return re.sub(r"%(\w+)", lambda found: values[found[1]], " ".join(self.text.split()))


def reads_other_lanes(case: Case) -> bool:
    return case.layout.wave > 1


def direct_op(case: Case) -> AmdgpuOp:
    """The operation that takes the case's index as it is. Only ROCDL takes a scale_sel."""
    return AmdgpuOp(case, Packed.of(case).dialect)


def matrix_op(case: Case) -> AmdgpuOp | None:
    """The case as scaled_ext_packed_matrix, if that has attributes for the case's scale_sel."""
    if not reads_other_lanes(case):
        return None
    described = _FOR_8_BITS if case.source.bits == 8 else _UNDER_8_BITS
    attributes = described.get(scale_sources(case.source)[case.index])
    return AmdgpuOp(case, _MATRIX, attributes) if attributes else None
