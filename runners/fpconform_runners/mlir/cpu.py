"""Runs MLIR's arith operations on the CPU, through one pipeline."""

import shlex
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from math import prod

import numpy as np

from fpconform.kernels import (
    PORTABLE,
    TO_LOOPS,
    Llvm,
    Pipeline,
    Shape,
    pipeline_limit,
    product_kernel,
)
from fpconform_runners import Runner
from fpconform_runners.common.cases import DOTS, Case
from fpconform_runners.common.compilers import declining
from fpconform_runners.common.templates import render
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.arith import arith_kernel, operand_bits, storage, width
from fpconform_runners.mlir.lanes import Bits, arrange
from fpconform_runners.mlir.toolchain import Runnable

FOLD_ROUTE = "fold"


@dataclass(eq=False)
class Lowering:
    """A backend's function: one pipeline, on scalars or on vectors of one shape."""

    pipeline: Pipeline
    shape: Shape = field(default_factory=Shape)
    fast: bool = False

    tool: Llvm | None = None
    """The program for the conversion's passes, if they need a run of their own."""

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        given = {"x": x, **others}
        kernel = _compile(self, case)
        operands = {name: given[name] for name in operand_bits(case)}
        if case.op in DOTS:
            return _multiply(kernel, case.dst, operands)
        count, places = len(x), None
        if self.shape.lanes:
            count, operands, places = arrange(operands, self.shape)
        out = np.empty(count * prod(self.shape.lanes), storage(case.dst))
        kernel(count, [*map(np.ascontiguousarray, operands.values()), out])
        return out if places is None else out[places]

    def runner(self) -> Runner:
        return Runner(self, build=partial(_compile, self))


def lowerings(pipeline: Pipeline, tool: Llvm | None = None) -> dict[str, Lowering]:
    """By route."""
    return {
        "main": Lowering(pipeline, fast=True, tool=tool),
        "vector": Lowering(pipeline, Shape((8,)), tool=tool),
    }


def pipeline_runner(pipeline: Pipeline, tool: Llvm | None = None) -> Runner:
    """The backend whose routes are the `lowerings`."""
    routes = {name: lowering.runner() for name, lowering in lowerings(pipeline, tool).items()}
    return replace(
        routes.pop("main"),
        profile="mlir",
        routes=routes,
        tools=toolchain.versions(),
        fpconform_options={"pipeline": shlex.join(pipeline.conversion)},
    )


def _multiply(kernel: Runnable, dst: str, operands: dict[str, Bits]) -> Bits:
    matrices = list(map(np.ascontiguousarray, operands.values()))
    out = np.empty(len(operands["x"]) * len(operands["y"]), storage(dst))
    kernel(len(out), [np.array([each.shape for each in matrices], np.int64), *matrices, out])
    return out.reshape(len(operands["x"]), -1)


@lru_cache(maxsize=4)
def _compile(lowering: Lowering, case: Case) -> Runnable:
    (conversion, to_llvm), operands = lowering.pipeline, list(operand_bits(case))
    if case.op not in DOTS:
        module, arrays = arith_kernel(case, lowering.shape), len(operands) + 1
    elif lowering.shape.lanes:
        raise NotImplementedError("a matrix product is written on tensors, not vectors")
    else:
        context = {"multiply": product_kernel(case), "operands": operands, "bits": width(case.dst)}
        module, arrays = render("mlir/product.mlir", **context), len(operands) + 2
        to_llvm = TO_LOOPS + to_llvm
    # As in the lit tests, a pipeline's limit is unsupported. Any other failure is an error.
    with declining(pipeline_limit):
        if lowering.tool:
            module = toolchain.optimize_with(module, (PORTABLE, *conversion), lowering.tool)
            conversion = ()
        llvm_ir = toolchain.translate(toolchain.optimize(module, conversion + to_llvm))
    return toolchain.runnable(llvm_ir, arrays, fast=lowering.fast)
