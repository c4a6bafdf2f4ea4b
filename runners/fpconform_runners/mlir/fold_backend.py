"""MLIR's constant folder and its parser."""

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.mlir import fold, fold_arithmetic, toolchain
from fpconform_runners.mlir.arith import ARITHMETIC
from fpconform_runners.mlir.lanes import Bits


def answer(case: Case, x: Bits, **others: Bits) -> Bits:
    function = fold_arithmetic.compute if case.op in ARITHMETIC else fold.convert
    return function(case, x, **others)


def _build(case: Case) -> object:
    return fold_arithmetic.remembered(case) if case.op in ARITHMETIC else fold.remembered(case)


backend = Runner(
    answer,
    build=_build,
    profile="mlir",
    baseline=baseline_path("mlir-fold"),
    tools=toolchain.versions(),
)
