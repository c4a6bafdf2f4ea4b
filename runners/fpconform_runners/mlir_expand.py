"""MLIR's `-arith-expand`, which spells a conversion in integer operations."""

from fpconform import kernels
from fpconform_runners.baselines import baseline_path
from fpconform_runners.llvm.native import Build
from fpconform_runners.mlir import fold_backend, toolchain
from fpconform_runners.mlir.cpu import FOLD_ROUTE, Lowering, lowering_runner

_PIPELINE = kernels.pipeline("expand", expand_options=toolchain.llvm().expand_options())

backend = lowering_runner(
    Lowering(_PIPELINE, build=Build(fast=True)),
    routes={FOLD_ROUTE: fold_backend.backend},
    baseline=baseline_path("mlir-expand"),
)
