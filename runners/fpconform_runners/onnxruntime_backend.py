"""Cast, DequantizeLinear and MatMul in ONNX Runtime's CPU provider."""

from typing import Any

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import full_case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.onnx import RUNTIME_PROFILES, runtime_call

with needs_extra("onnxruntime"):
    import onnx  # noqa: F401
    import onnxruntime  # noqa: F401


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return runtime_call(full_case(case))(x, **operands)


backend.profile = RUNTIME_PROFILES  # type: ignore[attr-defined]
backend.baseline = baseline_path("onnxruntime")  # type: ignore[attr-defined]
backend.tools = versions("onnxruntime", "onnx")  # type: ignore[attr-defined]
