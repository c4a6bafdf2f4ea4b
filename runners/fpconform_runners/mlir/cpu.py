"""Runs MLIR's arith operations, or the user's kernel, on the CPU through one pipeline."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from fpconform import kernels
from fpconform.kernels import PORTABLE, TO_LOOPS, UNCHANGED, Llvm, Pipeline, Shape
from fpconform_runners import Runner
from fpconform_runners.common.cases import DOTS, Case
from fpconform_runners.common.compilers import declining
from fpconform_runners.common.templates import render
from fpconform_runners.llvm.loading import Runnable
from fpconform_runners.llvm.native import Build
from fpconform_runners.llvm.processors import AT_EVERY_LEVEL, for_processors
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.arith import arith_kernel, operand_bits, storage, width
from fpconform_runners.mlir.lanes import Bits, arrange

FOLD_ROUTE = "fold"

_KEPT_KERNELS = 4096  # A batch asks for each several times.
_HAS_CONVERTF = "func.func @f(%x: f16) { arith.convertf %x : f16 to bf16\nreturn }"


class Source(NamedTuple):
    """What a route compiles for a case."""

    module: str
    shape: Shape
    to_llvm: tuple[str, ...]


@dataclass(frozen=True)
class Lowering:
    """A backend's function: one pipeline, on one shape, for one processor."""

    pipeline: Pipeline
    shape: Shape = field(default_factory=Shape)
    build: Build = field(default_factory=Build)

    tool: Llvm | None = None
    """The program for the conversion's passes, if they need a run of their own."""

    kernel: str = ""
    """The text of --kernel."""

    missing: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The pipeline's passes that the tool lacks, each with the text of a module that needs it."""

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        given = {"x": x, **others}
        run, shape = _compile(self, case)
        operands = {name: given[name] for name in operand_bits(case)}
        if case.op in DOTS:
            return _multiply(run, case.dst, operands)
        count, places = len(x), None
        if shape.lanes:
            count, operands, places = arrange(operands, shape)
        out = np.empty(count * prod(shape.lanes), storage(case.dst))
        run(count, [*map(np.ascontiguousarray, operands.values()), out])
        return out if places is None else out[places]

    def source(self, case: Case) -> Source:
        if self.kernel:
            _, module, shape, to_llvm = _users_kernel(case, self.kernel)
            return Source(module, shape, to_llvm)
        to_llvm = self.pipeline.to_llvm
        if case.op not in DOTS:
            return Source(arith_kernel(case, self.shape), self.shape, to_llvm)
        if self.shape != Shape():
            raise NotImplementedError("a matrix product is written on tensors, not vectors")
        context = {"operands": list(operand_bits(case)), "bits": width(case.dst)}
        module = render("mlir/product.mlir", multiply=kernels.product_kernel(case), **context)
        return Source(module, self.shape, TO_LOOPS + to_llvm)

    def on_route(self, route: str) -> "Lowering":
        """The lowering for a route. Only `main` is optimised, since sweeps run on it."""
        name, cpu = kernels.split_route(route)
        build = Build(self.build.fast and name == "main", cpu)
        return replace(self, shape=kernels.CPU_SHAPES[name], build=build)


def named_lowering(name: str, expand_options: str = "") -> Lowering:
    """A pipeline that links APFloat, with all that this installation has for it."""
    toolchain.require_apfloat()
    llvm = toolchain.llvm()
    pipeline = kernels.pipeline(name, expand_options=expand_options, tool=llvm)
    return Lowering(pipeline, missing=kernels.missing_passes(name, llvm))


def lowering_runner(main: Lowering, **declared: Any) -> Runner:
    """The backend with a route for each shape and processor. `declared` has further fields."""
    passes = shlex.join(main.pipeline.conversion)
    names = ["main"] if main.kernel else list(kernels.cpu_shapes(passes))
    if "convertf" in names and not _has_convertf(main.tool or toolchain.llvm()):
        names.remove("convertf")

    def routes_for(cpu: str) -> dict[str, Runner]:
        return {name: _route(main, kernels.on_processor(name, cpu)) for name in names}

    about = Runner(
        main, profile="mlir", tools=toolchain.versions(), fpconform_options={"pipeline": passes}
    )
    # APFloat converts each lane in a call, so a vector's length changes little at any level.
    repeated = ("main", "vector") if "apfloat" in passes else AT_EVERY_LEVEL
    return for_processors(toolchain.llvm(), routes_for, replace(about, **declared), repeated)


def _route(main: Lowering, route: str) -> Runner:
    lowering, applies = main.on_route(route), partial(kernels.has_route, route)
    return Runner(lowering, build=partial(_compile, lowering), fpconform_applies=applies)


@cache
def _has_convertf(tool: Llvm) -> bool:
    return tool.parses(_HAS_CONVERTF)


_users_kernel = lru_cache(_KEPT_KERNELS)(kernels.users_kernel)
_leaves_alone = lru_cache(_KEPT_KERNELS)(Llvm.leaves_alone)


def _multiply(kernel: Runnable, dst: str, operands: dict[str, Bits]) -> Bits:
    matrices = list(map(np.ascontiguousarray, operands.values()))
    out = np.empty(len(operands["x"]) * len(operands["y"]), storage(dst))
    kernel(len(out), [np.array([matrix.shape for matrix in matrices], np.int64), *matrices, out])
    return out.reshape(len(operands["x"]), -1)


@lru_cache(maxsize=4)
def _compile(lowering: Lowering, case: Case) -> tuple[Runnable, Shape]:
    module, shape, to_llvm = lowering.source(case)
    conversion, tool = lowering.pipeline.conversion, lowering.tool or toolchain.llvm()
    for argument, text in lowering.missing.items():
        if text in module:
            raise NotImplementedError(f"{tool.name} cannot run {argument}")
    if lowering.kernel:
        alone = _users_kernel(case, lowering.kernel).alone
        if _leaves_alone(tool, alone, conversion):
            raise NotImplementedError(UNCHANGED)
    # As in the lit tests, a known limit of the pipeline declines. Any other failure is an error.
    with declining(kernels.pipeline_limit):
        if lowering.tool:
            module = toolchain.optimize(module, (PORTABLE, *conversion), tool)
            conversion = ()
        llvm_ir = toolchain.translate(toolchain.optimize(module, conversion + to_llvm))
    return toolchain.runnable(llvm_ir, lowering.build), shape
