"""An amdgpu.* case as the one operation that MLIR ships for it.

templates/amd/ops.j2 prints it, as a function from register words to register words.
"""

from dataclasses import dataclass
from typing import NamedTuple

from fpconform.families.amd.instruction import Instruction
from fpconform.families.amd.packed import packed_operation
from fpconform.families.amd.scale_select import ScaleSource, scale_sources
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
    """Its text in the amdgpu dialect. Empty for the ROCDL operation."""

    matrix: MatrixAttributes | None = None

    @property
    def is_rocdl(self) -> bool:
        return not self.syntax

    @property
    def name(self) -> str:
        if self.is_rocdl:
            return self.instruction.names(self.case.source, self.case.target).rocdl
        return self.syntax.split()[0]

    @property
    def instruction(self) -> Instruction:
        return packed_operation(self.case).instruction(self.case)

    @property
    def source_elements(self) -> int:
        return packed_operation(self.case).source_elements(self.case)


def reads_other_lanes(case: Case) -> bool:
    return case.layout.wave > 1


def direct_op(case: Case) -> AmdgpuOp:
    """The operation that takes the case's index as it is. For a scale_sel that is ROCDL's."""
    return AmdgpuOp(case, packed_operation(case).dialect)


def matrix_op(case: Case) -> AmdgpuOp | None:
    """scaled_ext_packed_matrix, if the case `reads_other_lanes` and attributes can say which."""
    if not reads_other_lanes(case):
        return None
    described = _FOR_8_BITS if case.source.bits == 8 else _UNDER_8_BITS
    attributes = described.get(scale_sources(case.source)[case.index])
    return attributes and AmdgpuOp(case, _MATRIX, attributes)
