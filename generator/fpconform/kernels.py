"""MLIR kernels, pass pipelines and the LLVM to run them, for backends that run a compiler.

They come from the same templates as the generated lit tests.
"""

from typing import Any, NamedTuple

from fpconform.backends.processors import HOST_LACKS, on_processor, split_route
from fpconform.base.templates import render
from fpconform.catalog.registry import PROFILES, family_of, family_with, find_case, find_operation
from fpconform.families.amd.kernels import SHAPES, Intrinsic, chip_passes, intrinsics, packed_module
from fpconform.families.amd.mlir_ops import reads_other_lanes
from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.profiles import CHIP_PROFILES
from fpconform.families.amd.stand_ins import stand_in_functions
from fpconform.families.dot.kernel import product_function
from fpconform.families.dot.operations import PRODUCTS
from fpconform.harness.errors import BackendError
from fpconform.mlir.arith import ARITH_CASTS
from fpconform.mlir.llvm import UNCHANGED, Llvm, MissingToolError, pipeline_limit
from fpconform.mlir.llvm_ir import Call, lacks_intrinsic
from fpconform.mlir.loop import CPU_SHAPES, Shape, arith_function, cpu_shapes, loop_over_lanes
from fpconform.mlir.own_kernel import OwnKernel
from fpconform.mlir.pipelines import (
    EXPAND_OPTIONS,
    PIPELINES,
    PORTABLE,
    TO_LLVM,
    TO_LOOPS,
    Pipeline,
    find_pipeline,
    for_lit,
)
from fpconform.model.cases import Case
from fpconform.model.formats import FORMATS, INTEGERS

__all__ = [
    "CPU_SHAPES",
    "HOST_LACKS",
    "PORTABLE",
    "SHAPES",
    "TO_LOOPS",
    "UNCHANGED",
    "BackendError",
    "Intrinsic",
    "Llvm",
    "MissingToolError",
    "Pipeline",
    "Shape",
    "UsersKernel",
    "cpu_shapes",
    "for_lit",
    "has_route",
    "intrinsics",
    "kernel",
    "llvm_kernel",
    "missing_passes",
    "on_processor",
    "pipeline",
    "pipeline_limit",
    "product_kernel",
    "split_route",
    "stand_ins",
    "users_kernel",
]

_MLIR_TYPES = {*FORMATS, *(integer.name for integer in INTEGERS)}


def kernel(case: Any, shape: Shape | None = None, *, rocdl: bool = False) -> str:
    """A module for the `case` that a backend was given.

    Its `@convert` maps one scalar or vector of raw bits, or one row of words, to another. Its
    `@run` is `void run(int64_t count, const void *x, [scale, seed, old,] void *out)`, which calls
    `@convert` `count` times on arrays laid out as a backend's are.

    `shape` is for the arith operations. `rocdl` asks for rocdl.cvt.scale in place of
    amdgpu.scaled_ext_packed_matrix. What MLIR cannot say raises `NotImplementedError`.
    """
    operation = find_operation(case.op)
    shape = shape or Shape()
    arith = family_with(operation).kernel
    if not (arith or operation in AMDGPU):
        raise NotImplementedError(f"MLIR has no {case.op}")
    found = _find(case, "MLIR")
    if rocdl and not reads_other_lanes(found):
        raise NotImplementedError("only the wave operations have a second spelling in ROCDL")
    if arith:
        return loop_over_lanes(arith_function(arith, found, shape), found.layout, shape)
    if shape != Shape():
        raise NotImplementedError("the operation has one fixed shape")
    return packed_module(found, rocdl=rocdl)


def has_route(route: str, case: Case) -> bool:
    """Whether fpconform's own `case` takes one of `CPU_SHAPES`, perhaps with its processor."""
    arith = family_of(case).kernel
    is_own = arith is not None and route in arith.routes
    return is_own or CPU_SHAPES[split_route(route)[0]].applies_to(case)


class UsersKernel(NamedTuple):
    alone: str
    """The user's functions."""

    module: str
    """The user's functions, with the `@convert` and `@run` that `kernel` gives."""

    shape: Shape
    to_llvm: tuple[str, ...]


def users_kernel(case: Any, source: str) -> UsersKernel:
    """The text of a --kernel file, for the `case` that a backend was given."""
    if not family_with(find_operation(case.op)).kernel:
        raise NotImplementedError(f"a kernel cannot stand in for {case.op}")
    found = _find(case, "MLIR")
    function = OwnKernel(source).for_case(found)
    loop = loop_over_lanes(function.with_caller(found), found.layout, function.shape)
    return UsersKernel(function.text, function.aliases + loop, function.shape, function.to_llvm)


def product_kernel(case: Any, *, named: bool = False) -> str:
    """A matrix product's `@multiply`, from a matrix of bytes for each operand to one of raw bits.

    Its shapes are dynamic, and it adds in f32. It is a linalg.generic or, with `named`, a
    linalg.contract or linalg.scaled_contract. `TO_LOOPS` goes between a pipeline's two halves.
    """
    if find_operation(case.op) not in PRODUCTS:
        raise NotImplementedError(f"{case.op} is no matrix product")
    return product_function(_find(case, "MLIR"), named=named)


def llvm_kernel(case: Any, lanes: int = 0, passage: str = "") -> str:
    """`kernel` in LLVM IR, around `llvm.convert.{to,from}.arbitrary.fp`, for vectors of `lanes`.

    Its `@store(x, out, i)` converts `x` into place `i` of the array `out`. The `passage` may be
    `round-trip` or `packed`, as in `CPU_SHAPES`.
    """
    if family_with(find_operation(case.op)).kernel is not ARITH_CASTS:
        raise NotImplementedError(f"LLVM IR has no intrinsic for {case.op}")
    found = _find(case, "LLVM IR")
    if reason := lacks_intrinsic(found):
        raise NotImplementedError(reason)
    if not Shape(passage=passage).applies_to(found):
        raise NotImplementedError(f"the route {passage} is not for these formats")
    call = Call(found, case.saturates, lanes)
    return render("llvm/kernel.ll", call=call, passage=passage).decode()


def stand_ins(case: Any) -> str:
    """MLIR functions that do on a CPU what AMD's intrinsics for the `case` do on its chip.

    `@cpu.cvt.NAME` has the signature of `@llvm.amdgcn.cvt.NAME`.
    """
    return stand_in_functions(_find(case, "MLIR"))


def _find(case: Any, language: str) -> Case:
    for name in filter(None, (case.src, case.src2, case.dst)):
        if name not in _MLIR_TYPES:  # A user's format cannot be found again by its name.
            raise NotImplementedError(f"{language} has no type for {name}")
    # The text is the same under every profile, but only a chip's has the amdgpu operations.
    profile = case.profile if case.profile in PROFILES else case.settings.get("chip")
    return find_case(
        case.op,
        case.src,
        case.dst,
        profile,
        case.rounding,
        case.scale_format,
        case.index,
        case.src2,
    )


def missing_passes(name: str, tool: Llvm) -> dict[str, str]:
    """The optional passes of `pipeline` that the tool lacks, each with the text that needs it."""
    named = PIPELINES.get(name.strip().lower())
    optional = named.optional if named else {}
    return {option: text for option, text in optional.items() if not tool.has_pass(option)}


def pipeline(
    name: str, *, expand_options: str = "include-f8e8m0=true", tool: Llvm | None = None
) -> Pipeline:
    """The passes of a named pipeline or an AMD chip's profile, or your own as for --pipeline.

    `expand_options` goes to arith-expand in `expand` and `emulate`, and after the AMD lowering.
    With `tool`, a named pipeline gains those of its optional passes that the tool has.
    """
    chips = {
        profile.name: chip_passes(profile.chip.name, saturate=profile.policy.clamp_truncf)
        for profile in CHIP_PROFILES
        if profile.chip
    }
    if not (found := chips.get(name.strip().lower())):
        own = find_pipeline(name)
        if tool:
            own = own.with_optional(tool.has_pass)
        found = Pipeline(own.arguments, TO_LLVM)

    def with_options(passes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(option.replace(EXPAND_OPTIONS, expand_options) for option in passes)

    return Pipeline(with_options(found.conversion), with_options(found.to_llvm))
