"""LLVM IR's `llvm.convert.to.arbitrary.fp` and `.from.`, compiled for this processor."""

from typing import Any

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.intrinsics.routes import ROUTES, llvm


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return ROUTES["main"](case, x)


backend.profile = ["llvm", "llvm-sat"]  # type: ignore[attr-defined]
backend.baseline = baseline_path("llvm")  # type: ignore[attr-defined]
backend.tools = {"LLVM": llvm().version()}  # type: ignore[attr-defined]
backend.routes = {  # type: ignore[attr-defined]
    route: function for route, function in ROUTES.items() if route != "main"
}
