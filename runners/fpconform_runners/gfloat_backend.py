"""gfloat's array functions, for the OCP and P3109 formats, and its block scale."""

from typing import Any

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import full_case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.gfloat import call_for

with needs_extra("gfloat"):
    import gfloat  # noqa: F401


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return call_for(full_case(case))(x)


backend.profile = ["gfloat", "gfloat-sat"]  # type: ignore[attr-defined]
backend.baseline = baseline_path("gfloat")  # type: ignore[attr-defined]
backend.tools = versions("gfloat", "numpy")  # type: ignore[attr-defined]
