"""Cast, DequantizeLinear and MatMul in ONNX Runtime's CPU provider."""

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.common.runner import Runner
from fpconform_runners.libraries.onnx import RUNTIME_PROFILES, runtime_call

with needs_extra("onnxruntime"):
    import onnx  # noqa: F401
    import onnxruntime  # noqa: F401


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return runtime_call(case)(x, **operands)


backend = Runner(
    answer,
    profile=RUNTIME_PROFILES,
    baseline=baseline_path("onnxruntime"),
    tools=versions("onnxruntime", "onnx"),
)
