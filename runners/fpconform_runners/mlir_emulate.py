"""MLIR's `-arith-emulate-unsupported-floats`, which does narrow arithmetic in f32."""

from fpconform_runners.baselines import baseline_path
from fpconform_runners.mlir import fold_backend, toolchain
from fpconform_runners.mlir.arith import ARITHMETIC
from fpconform_runners.mlir.cpu import FOLD_ROUTE, lowering_runner, named_lowering

backend = lowering_runner(
    named_lowering("emulate", toolchain.llvm().expand_options()),
    routes={FOLD_ROUTE: fold_backend.backend},
    baseline=baseline_path("mlir-emulate"),
    fpconform_cases=[{"op": (name,)} for name in ARITHMETIC],
)
