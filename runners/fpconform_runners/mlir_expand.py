"""MLIR's `-arith-expand`, which spells a conversion in integer operations."""

import shlex
from typing import Any

from fpconform import kernels
from fpconform_runners import mlir_fold
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.batches import prepare
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.cpu import FOLD_ROUTE, lowerings

_PIPELINE = kernels.pipeline("expand", expand_options=toolchain.llvm().expand_options())
_LOWERINGS = lowerings(_PIPELINE)

backend: Any = _LOWERINGS["main"]
backend.profile = "mlir"
backend.baseline = baseline_path("mlir-expand")
backend.routes = {"vector": _LOWERINGS["vector"], FOLD_ROUTE: mlir_fold.backend}
backend.fpconform_prepare = prepare
backend.tools = toolchain.versions()
backend.fpconform_options = {"pipeline": shlex.join(_PIPELINE.conversion)}
