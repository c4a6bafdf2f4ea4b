"""MLIR's constant folder and its parser."""

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.mlir import fold, toolchain

backend = Runner(
    fold.convert,
    build=fold.remembered,
    profile="mlir",
    baseline=baseline_path("mlir-fold"),
    tools=toolchain.versions(),
)
