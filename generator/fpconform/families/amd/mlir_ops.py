"""An amdgpu.* case as the one operation that MLIR ships for it.

templates/amd/ops.j2 prints it, as a function from register words to register words.
"""

from dataclasses import dataclass
from typing import NamedTuple

from fpconform.families.amd import operations as amdgpu
from fpconform.families.amd.packed import Packed, Selector
from fpconform.families.amd.scale_select import ScaleSource, scale_sources
from fpconform.model.cases import Case
from fpconform.model.formats import F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E4M3FN, F8E5M2

_AMD_NAMES = {F4E2M1FN: "fp4", F6E2M3FN: "fp6", F6E3M2FN: "bf6", F8E4M3FN: "fp8", F8E5M2: "bf8"}

_SPELLINGS = {
    amdgpu.EXT_PACKED_FP8: "amdgpu.ext_packed_fp8",
    amdgpu.EXT_PACKED_FP8_PAIR: "amdgpu.ext_packed_fp8",
    amdgpu.PACKED_TRUNC_2XFP8: "amdgpu.packed_trunc_2xfp8",
    amdgpu.PACKED_STOCH_ROUND_FP8: "amdgpu.packed_stoch_round_fp8",
    amdgpu.SCALED_EXT_PACKED: "amdgpu.scaled_ext_packed",
    amdgpu.PACKED_SCALED_TRUNC: "amdgpu.packed_scaled_trunc",
    amdgpu.SCALED_EXT_PACKED32: "rocdl.cvt.scalef32.pk32",
    amdgpu.PACKED_SCALED_TRUNC32: "rocdl.cvt.scalef32.pk32",
    amdgpu.PACKED_SCALED_STOCH_ROUND32: "rocdl.cvt.scalef32.sr.pk32",
    amdgpu.SCALED_EXT_PACKED8: "rocdl.cvt.scale.pk8",
    amdgpu.SCALED_EXT_PACKED16: "rocdl.cvt.scale.pk16",
}
_INTERLEAVING = "rocdl.cvt.scalef32.2xpk16"
_MATRIX = "amdgpu.scaled_ext_packed_matrix"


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

    spelling: str
    """The name of the operation, without the types that end the name of a ROCDL one."""

    source_elements: int

    matrix: MatrixAttributes | None = None

    @property
    def name(self) -> str:
        """The name in full."""
        if not self.spelling.startswith("rocdl."):
            return self.spelling
        types = (_AMD_NAMES.get(each, each.name) for each in (self.case.target, self.case.source))
        return ".".join([self.spelling, *types])


def reads_other_lanes(case: Case) -> bool:
    return isinstance(case.operation, Packed) and case.operation.selector is Selector.SCALE


def direct_op(case: Case) -> AmdgpuOp:
    """The operation that takes the case's index as it is. For a scale_sel that is ROCDL's."""
    operation = case.operation
    assert isinstance(operation, Packed)
    interleaves = case.source in operation.interleaved_sources
    spelling = _INTERLEAVING if interleaves else _SPELLINGS[operation]
    return AmdgpuOp(case, spelling, operation.source_elements(case))


def matrix_op(case: Case) -> AmdgpuOp | None:
    """scaled_ext_packed_matrix, if the case `reads_other_lanes` and attributes can say which."""
    if not reads_other_lanes(case):
        return None
    described = _FOR_8_BITS if case.source.bits == 8 else _UNDER_8_BITS
    attributes = described.get(scale_sources(case.source)[case.index])
    return attributes and AmdgpuOp(case, _MATRIX, case.layout.elements, attributes)
