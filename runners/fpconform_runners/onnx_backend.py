"""Cast in ONNX's reference evaluator."""

from typing import Any

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import full_case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.onnx import REFERENCE_PROFILES, reference_call

with needs_extra("onnx"):
    import onnx  # noqa: F401


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return reference_call(full_case(case))(x)


backend.profile = REFERENCE_PROFILES  # type: ignore[attr-defined]
backend.baseline = baseline_path("onnx")  # type: ignore[attr-defined]
backend.tools = versions("onnx", "ml_dtypes", "numpy")  # type: ignore[attr-defined]
