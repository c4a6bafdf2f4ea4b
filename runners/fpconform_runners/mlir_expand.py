"""MLIR's `-arith-expand`, which spells a conversion in integer operations."""

from typing import Any

from fpconform_runners import mlir_fold
from fpconform_runners.baselines import baseline_path
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.cpu import FOLD_ROUTE, expand_lowerings

_LOWERINGS = expand_lowerings(toolchain.llvm().expand_options())

backend: Any = _LOWERINGS["main"]
backend.profile = "mlir"
backend.baseline = baseline_path("mlir-expand")
backend.routes = {"vector": _LOWERINGS["vector"], FOLD_ROUTE: mlir_fold.backend}
backend.tools = toolchain.versions()
