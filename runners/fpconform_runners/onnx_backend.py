"""Cast in ONNX's reference evaluator."""

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.common.runner import Runner
from fpconform_runners.libraries.onnx import REFERENCE_PROFILES, reference_call

with needs_extra("onnx"):
    import onnx  # noqa: F401


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return reference_call(case)(x)


backend = Runner(
    answer,
    profile=REFERENCE_PROFILES,
    baseline=baseline_path("onnx"),
    tools=versions("onnx", "ml_dtypes", "numpy"),
)
