"""LLVM IR's `llvm.convert.to.arbitrary.fp` and `.from.`, compiled for this processor."""

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.intrinsics.routes import llvm, routes_for
from fpconform_runners.llvm.processors import for_processors

_ABOUT = Runner(
    routes_for("")["main"],
    profile=["llvm", "llvm-sat"],
    baseline=baseline_path("llvm"),
    tools={"LLVM": llvm().version()},
)

backend = for_processors(llvm(), routes_for, _ABOUT)
