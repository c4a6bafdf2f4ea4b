"""MLIR's `-arith-expand`, which spells a conversion in integer operations."""

from dataclasses import replace

from fpconform import kernels
from fpconform_runners import mlir_fold
from fpconform_runners.baselines import baseline_path
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.cpu import FOLD_ROUTE, pipeline_runner

_PIPELINE = kernels.pipeline("expand", expand_options=toolchain.llvm().expand_options())
_RUNNER = pipeline_runner(_PIPELINE)

backend = replace(
    _RUNNER,
    routes={**_RUNNER.routes, FOLD_ROUTE: mlir_fold.backend},
    baseline=baseline_path("mlir-expand"),
)
