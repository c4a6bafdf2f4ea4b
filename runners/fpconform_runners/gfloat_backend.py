"""gfloat's array functions, for the OCP and P3109 formats, and its block scale."""

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.common.runner import Runner
from fpconform_runners.libraries.gfloat import call_for

with needs_extra("gfloat"):
    import gfloat  # noqa: F401


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return call_for(case)(x)


backend = Runner(
    answer,
    profile=["gfloat", "gfloat-sat"],
    baseline=baseline_path("gfloat"),
    tools=versions("gfloat", "numpy"),
)
