"""MLIR kernels and pass pipelines, for backends that run a compiler.

They come from the same templates as the generated lit tests.
"""

from typing import Any, NamedTuple

from fpconform.catalog.registry import PROFILES, find_case, find_operation
from fpconform.families.amd.packed import Packed
from fpconform.harness.errors import look_up
from fpconform.mlir import pipelines as mlir_pipelines
from fpconform.mlir.loop import Shape, loop_module
from fpconform.model.elementwise import Elementwise
from fpconform.model.formats import FORMATS

__all__ = ["Pipeline", "Shape", "kernel", "pipeline"]


class Pipeline(NamedTuple):
    """Arguments for mlir-opt."""

    conversion: tuple[str, ...]
    """The passes that rewrite arith's conversions."""

    to_llvm: tuple[str, ...]
    """Those that then leave only what mlir-translate takes."""


def kernel(case: Any, shape: Shape | None = None, *, rocdl: bool = False) -> str:
    """A module for the `case` that a backend was given.

    Its `@convert` maps one scalar or vector of raw bits, or one row of words, to another. Its
    `@run` is `void run(int64_t count, const void *x, [scale, seed, old,] void *out)`, which calls
    `@convert` `count` times on arrays laid out as a backend's are.

    `shape` is for the arith operations. `rocdl` asks for rocdl.cvt.scale in place of
    amdgpu.scaled_ext_packed_matrix. What MLIR cannot say raises `NotImplementedError`.
    """
    for name in (case.src, case.dst):
        if name not in FORMATS:  # A user's format cannot be found again by its name.
            raise NotImplementedError(f"MLIR has no type for {name}")
    if not isinstance(find_operation(case.op), Elementwise | Packed):
        raise NotImplementedError(f"MLIR has no {case.op}")
    # The text is the same under every profile, but only a chip's has the amdgpu operations.
    profile = case.profile if case.profile in PROFILES else None
    found = find_case(
        case.op, case.src, case.dst, profile, case.rounding, case.scale_format, case.index
    )
    return loop_module(found, shape or Shape(), rocdl=rocdl)


def pipeline(name: str, *, expand_options: str = "include-f8e8m0=true") -> Pipeline:
    """`expand`, `apfloat`, or the AMD lowering for a chip's profile, such as `gfx942-saturate`.

    `expand_options` goes to arith-expand in `expand`, and after the AMD lowering.
    """
    chips = {
        each.name: _amdgpu(each.chip.name, each.policy.clamp_truncf)
        for each in PROFILES.values()
        if each.chip
    }
    named = {
        key: Pipeline(each.arguments, ("-convert-vector-to-llvm", *mlir_pipelines.TO_LLVM))
        for key, each in mlir_pipelines.PIPELINES.items()
    }
    return Pipeline._make(
        tuple(each.replace(mlir_pipelines.EXPAND_OPTIONS, expand_options) for each in passes)
        for passes in look_up("pipeline", name, named | chips)
    )


def _amdgpu(chip: str, saturate: bool) -> Pipeline:
    return Pipeline(
        (f"-convert-arith-to-amdgpu=chipset={chip} saturate-fp8-truncf={str(saturate).lower()}",),
        (
            f"-arith-expand={mlir_pipelines.EXPAND_OPTIONS}",  # E8M0 scales have no instruction.
            "-convert-vector-to-llvm",
            f"-convert-amdgpu-to-rocdl=chipset={chip}",
            *mlir_pipelines.TO_LLVM,
        ),
    )
