"""MLIR's `-arith-expand`, which spells a conversion in integer operations."""

from typing import Any

from fpconform import kernels
from fpconform_runners import mlir_fold, mlir_toolchain
from fpconform_runners.frameworks import baseline_path
from fpconform_runners.mlir_cpu import Lowering

_OPTIONS = mlir_toolchain.pass_options("arith-expand")  # Raises ImportError without LLVM.
_INCLUDES = " ".join(f"{name}=true" for name in _OPTIONS if name.startswith("include-"))
_PIPELINE = kernels.pipeline("expand", expand_options=_INCLUDES)

backend: Any = Lowering(_PIPELINE, fast=True)
backend.profile = "mlir"
backend.baseline = baseline_path("mlir-expand")
backend.routes = {"vector": Lowering(_PIPELINE, kernels.Shape((8,))), "fold": mlir_fold.backend}
