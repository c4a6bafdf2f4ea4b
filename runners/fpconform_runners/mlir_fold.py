"""MLIR's constant folder and its parser."""

from typing import Any

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.batches import prepare
from fpconform_runners.common.cases import full_case
from fpconform_runners.mlir import fold, toolchain

toolchain.llvm()  # Raises ImportError without LLVM.


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return fold.convert(full_case(case), x)


backend.build = lambda case: fold.remembered(full_case(case))  # type: ignore[attr-defined]
backend.fpconform_prepare = prepare  # type: ignore[attr-defined]
backend.profile = "mlir"  # type: ignore[attr-defined]
backend.baseline = baseline_path("mlir-fold")  # type: ignore[attr-defined]
backend.tools = toolchain.versions()  # type: ignore[attr-defined]
