"""LLVM IR's `llvm.convert.to.arbitrary.fp` and `.from.`, compiled for this processor."""

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.runner import Runner
from fpconform_runners.intrinsics.routes import ROUTES, llvm


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return ROUTES["main"](case, x)


backend = Runner(
    answer,
    profile=["llvm", "llvm-sat"],
    routes={name: Runner(function) for name, function in ROUTES.items() if name != "main"},
    baseline=baseline_path("llvm"),
    tools={"LLVM": llvm().version()},
)
