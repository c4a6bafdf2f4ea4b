"""Kernels and passes that take a case through MLIR's lowering for AMD GPUs."""

from functools import cache
from itertools import product
from typing import NamedTuple

from fpconform.base.templates import render
from fpconform.families.amd.chips import CHIPS, FP8
from fpconform.families.amd.mlir_ops import direct_op, matrix_op, reads_other_lanes
from fpconform.families.amd.operations import AMDGPU
from fpconform.mlir.loop import Shape, loop_over_rows
from fpconform.mlir.pipelines import EXPAND_OPTIONS, TO_LLVM, Pipeline
from fpconform.model.cases import Case

SHAPES = {
    "scalar": Shape(),
    "odd": Shape((3,)),
    "long": Shape((17,)),
    "2d": Shape((2, 3)),
    "splat": Shape((11,), scales=()),
    "broadcast-2x1-to-2x8": Shape((2, 8), scales=(2, 1)),
    "broadcast-2-to-2x2": Shape((2, 2), scales=(2,)),
    "broadcast-2-to-4x2": Shape((4, 2), scales=(2,)),
    "broadcast-4-to-4x4": Shape((4, 4), scales=(4,)),
    "shape-cast": Shape((2, 4), scales=(2, 1), flattened=True),
    "2x2": Shape((2, 2)),
    "splat-4": Shape((4,), scales=()),
    "splat-32": Shape((32,), scales=()),
    "broadcast-2-to-3x2-cast-to-6": Shape((3, 2), scales=(2,), flattened=True),
    "broadcast-8x2-to-4x8x2-cast-to-8x2x4": Shape((4, 8, 2), scales=(8, 2), cast=(8, 2, 4)),
}
"""The vectors on which the lowering of scaled conversions is tested. The last five are from
MLIR's own tests."""


class Intrinsic(NamedTuple):
    """The operation of the model that one of LLVM's intrinsics performs."""

    op: str
    src: str
    dst: str

    operands: tuple[str, ...]
    """The role of each argument. If `x` appears twice, the two are the halves of the source.

    If `index` appears twice, the case's index is the first plus four times the second.
    """


def packed_module(case: Case, *, rocdl: bool) -> str:
    op = matrix_op(case) if reads_other_lanes(case) and not rocdl else direct_op(case)
    if not op:
        raise NotImplementedError(
            f"no attributes of scaled_ext_packed_matrix mean scale_sel {case.index}"
        )
    return loop_over_rows(render("amd/convert.mlir", op=op).decode(), case.layout)


def chip_passes(chip: str, *, saturate: bool) -> Pipeline:
    target = f"chipset={chip}"  # LLVM 24 prefers `arch`, which LLVM 22 lacks.
    return Pipeline(
        (f"-convert-arith-to-amdgpu={target} saturate-fp8-truncf={str(saturate).lower()}",),
        (
            f"-arith-expand={EXPAND_OPTIONS}",  # E8M0 scales have no instruction.
            "-convert-vector-to-llvm",
            f"-convert-amdgpu-to-rocdl={target}",
            *TO_LLVM,
        ),
    )


@cache
def intrinsics(chip: str) -> dict[str, Intrinsic]:
    """The intrinsics whose formats the chip has, by name, even if it lacks their feature."""
    foreign = set(FP8) - set(CHIPS[chip].fp8_family)
    return {
        instruction.names(source, target).intrinsic: Intrinsic(
            operation.name, source.name, target.name, instruction.operands
        )
        for operation in AMDGPU
        for instruction in operation.instructions
        for source, target in product(instruction.sources, instruction.targets)
        if foreign.isdisjoint((source, target))
    }
