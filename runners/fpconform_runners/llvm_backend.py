"""LLVM IR's `llvm.convert.to.arbitrary.fp` and `.from.`, compiled for this processor."""

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.intrinsics.routes import ROUTES, llvm

backend = Runner(
    ROUTES["main"],
    profile=["llvm", "llvm-sat"],
    routes={name: Runner(function) for name, function in ROUTES.items() if name != "main"},
    baseline=baseline_path("llvm"),
    tools={"LLVM": llvm().version()},
)
