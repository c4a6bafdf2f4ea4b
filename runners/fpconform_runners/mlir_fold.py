"""MLIR's constant folder and its parser."""

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.runner import Runner
from fpconform_runners.mlir import fold, toolchain


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return fold.convert(case, x)


backend = Runner(
    answer,
    build=fold.remembered,
    profile="mlir",
    baseline=baseline_path("mlir-fold"),
    tools=toolchain.versions(),
)
