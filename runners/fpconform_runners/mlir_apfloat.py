"""MLIR's `-convert-arith-to-apfloat`, which calls LLVM's APFloat at run time."""

from typing import Any

from fpconform import kernels
from fpconform_runners import mlir_fold, mlir_toolchain
from fpconform_runners.frameworks import baseline_path
from fpconform_runners.mlir_cpu import Lowering

_WRAPPERS = mlir_toolchain.find_library("mlir_apfloat_wrappers")
if not _WRAPPERS:
    raise ImportError(
        f"the LLVM of {mlir_toolchain.tools()['mlir-opt']} has no libmlir_apfloat_wrappers: "
        "install MLIR 22 or later (Debian: libmlir-22), or set FPCONFORM_LLVM_BIN to its bin folder"
    )

backend: Any = Lowering(kernels.pipeline("apfloat"), libraries=(_WRAPPERS,))
backend.profile = "mlir"
backend.baseline = baseline_path("mlir-apfloat")
backend.routes = {"fold": mlir_fold.backend}
