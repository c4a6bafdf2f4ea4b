"""MLIR's `-convert-arith-to-apfloat`, which calls LLVM's APFloat at run time."""

from fpconform_runners.baselines import baseline_path
from fpconform_runners.mlir import fold_backend
from fpconform_runners.mlir.cpu import FOLD_ROUTE, lowering_runner, named_lowering

backend = lowering_runner(
    named_lowering("apfloat"),
    routes={FOLD_ROUTE: fold_backend.backend},
    baseline=baseline_path("mlir-apfloat"),
)
