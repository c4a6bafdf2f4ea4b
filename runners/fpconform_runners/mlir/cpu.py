"""What the backends that run MLIR's arith operations on the CPU have in common."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from fpconform import kernels
from fpconform.kernels import Pipeline, Shape
from fpconform_runners import mlir_toolchain
from fpconform_runners.frameworks import CASTS
from fpconform_runners.mlir_lanes import Bits, arrange

_OPERATIONS = (*CASTS, "scaling_extf", "scaling_truncf")
_LEFT_BEHIND = re.compile(r"\b(arith\.\w+|builtin\.unrealized_conversion_cast) ")
# As in the generated lit tests, these are limits of a pipeline. Any other failure is an error.
_LIMITS = {
    r"mlir-opt failed: failed to legalize operation '([^']+)'": "the pipeline cannot lower {}",
    r"mlir-opt failed: ('[\w.]+' op .*)": "the pipeline makes invalid IR: {}",
}


@contextmanager
def limits_declined() -> Iterator[None]:
    try:
        yield
    except mlir_toolchain.CompilerError as error:
        for pattern, reason in _LIMITS.items():
            if found := re.match(pattern, str(error)):
                raise NotImplementedError(reason.format(found[1])) from None
        raise


@cache
def width(name: str) -> int:
    """The bits of one of MLIR's float types."""
    return int(re.findall(r"\d+", name)[0])


def storage(name: str) -> np.dtype[Any]:
    return np.dtype(f"u{-(-width(name) // 8)}")


def arith_kernel(case: Any, shape: Shape | None = None) -> str:
    if case.op not in _OPERATIONS:
        raise NotImplementedError(f"the arith dialect has no {case.op}")
    return kernels.kernel(case, shape)


@dataclass(eq=False)
class Lowering:
    """A backend's function: one pipeline, on scalars or on vectors of one shape."""

    pipeline: Pipeline
    shape: Shape = field(default_factory=Shape)
    libraries: tuple[Path, ...] = ()
    fast: bool = False

    def __call__(self, case: Any, x: Bits, **others: Bits) -> Bits:
        library, operands = _compile(self, case), {"x": x, **others}
        if not self.shape.lanes:
            return self._run(library, case, len(x), operands)
        vectors, arranged, places = arrange(operands, self.shape)
        results: Bits = self._run(library, case, vectors, arranged)[places]
        return results

    def _run(self, library: ctypes.CDLL, case: Any, count: int, operands: dict[str, Bits]) -> Bits:
        out = np.empty(count * prod(self.shape.lanes), storage(case.dst))
        mlir_toolchain.call(library, count, [*map(np.ascontiguousarray, operands.values()), out])
        return out


@lru_cache(maxsize=16)
def _compile(lowering: Lowering, case: Any) -> ctypes.CDLL:
    conversion, to_llvm = lowering.pipeline
    with limits_declined():
        lowered = mlir_toolchain.optimize(arith_kernel(case, lowering.shape), conversion + to_llvm)
    if left := _LEFT_BEHIND.findall(lowered):
        raise NotImplementedError(f"the pipeline does not lower {min(left)}")
    llvm_ir = mlir_toolchain.translate(lowered)
    return mlir_toolchain.load(llvm_ir, lowering.libraries, fast=lowering.fast)
