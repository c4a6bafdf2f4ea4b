"""MLIR's `-convert-arith-to-apfloat`, which calls LLVM's APFloat at run time."""

from fpconform import kernels
from fpconform_runners import mlir_fold
from fpconform_runners.baselines import baseline_path
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.cpu import FOLD_ROUTE, Lowering, lowering_runner
from fpconform_runners.mlir.toolchain import APFLOAT_LIBRARY

if not toolchain.llvm().library(APFLOAT_LIBRARY):
    raise ImportError(
        f"the LLVM of {toolchain.llvm().program} has no lib{APFLOAT_LIBRARY}: "
        "install MLIR 22 or later (Debian: libmlir-22), or set FPCONFORM_LLVM_BIN to its bin folder"
    )

backend = lowering_runner(
    Lowering(kernels.pipeline("apfloat")),
    routes={FOLD_ROUTE: mlir_fold.backend},
    baseline=baseline_path("mlir-apfloat"),
)
