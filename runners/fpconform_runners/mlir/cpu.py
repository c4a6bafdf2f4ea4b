"""Runs MLIR's arith operations on the CPU, through one pipeline."""

import ctypes
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from fpconform import kernels
from fpconform.kernels import Pipeline, Shape
from fpconform_runners.common.cases import Case, full_case
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.arith import arith_kernel, storage
from fpconform_runners.mlir.lanes import Bits, arrange

APFLOAT_LIBRARY = "mlir_apfloat_wrappers"
FOLD_ROUTE = "fold"


@dataclass(eq=False)
class Lowering:
    """A backend's function: one pipeline, on scalars or on vectors of one shape."""

    pipeline: Pipeline
    shape: Shape = field(default_factory=Shape)
    libraries: tuple[str, ...] = ()
    fast: bool = False

    def __call__(self, case: Any, x: Bits, **others: Bits) -> Bits:
        library, operands = _compile(self, full_case(case)), {"x": x, **others}
        if not self.shape.lanes:
            return self._run(library, case.dst, len(x), operands)
        vectors, arranged, places = arrange(operands, self.shape)
        results: Bits = self._run(library, case.dst, vectors, arranged)[places]
        return results

    def _run(self, library: ctypes.CDLL, dst: str, count: int, operands: dict[str, Bits]) -> Bits:
        out = np.empty(count * prod(self.shape.lanes), storage(dst))
        toolchain.call(library, count, [*map(np.ascontiguousarray, operands.values()), out])
        return out


def expand_lowerings(options: str) -> dict[str, Lowering]:
    """The routes of `mlir-expand` that run code, given the options of arith-expand."""
    pipeline = kernels.pipeline("expand", expand_options=options)
    return {"main": Lowering(pipeline, fast=True), "vector": Lowering(pipeline, Shape((8,)))}


def apfloat_lowering() -> Lowering:
    return Lowering(kernels.pipeline("apfloat"), libraries=(APFLOAT_LIBRARY,))


@lru_cache(maxsize=16)
def _compile(lowering: Lowering, case: Case) -> ctypes.CDLL:
    conversion, to_llvm = lowering.pipeline
    with toolchain.limits_declined():
        lowered = toolchain.optimize(arith_kernel(case, lowering.shape), conversion + to_llvm)
        llvm_ir = toolchain.translate(lowered)
    return toolchain.load(llvm_ir, lowering.libraries, fast=lowering.fast)
