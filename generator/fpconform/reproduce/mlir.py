"""What the MLIR reproducers' templates need beyond the failure."""

import math
import shlex
from typing import Any

from fpconform.check.results import Failure
from fpconform.harness.errors import InputError
from fpconform.mlir.arith import build_kernel, inexpressible
from fpconform.mlir.pipelines import EXPAND_OPTIONS, PIPELINES, TO_LLVM
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value
from fpconform.reproduce.backends import Backend
from fpconform.reproduce.calls import number

_INCLUDES = "include-bf16=true include-f4e2m1=true include-f8e8m0=true"  # All of LLVM 22's.


def mlir_context(backend: Backend, case: Case, failure: Failure) -> dict[str, Any]:
    if reason := inexpressible(case):
        raise InputError(reason)
    value = float_value(case.source, number(failure.first, case.source.bits))
    context: dict[str, Any] = {
        "kernel": build_kernel(case),
        "got": number(failure.got, case.target.bits),
        # The parser reads an f64, which 17 digits give back exactly and which 1.0e999 overflows.
        "literal": None if math.isnan(value) else f"{value:.16e}".replace("inf", "1.0e999"),
    }
    if backend.pipeline:
        pipeline = PIPELINES[backend.pipeline]
        passes = [each.replace(EXPAND_OPTIONS, _INCLUDES) for each in pipeline.arguments]
        to_llvm = ["-convert-vector-to-llvm"] * bool(backend.lanes) + list(TO_LLVM)
        context |= {"passes": shlex.join(passes), "to_llvm": to_llvm, "pipeline": pipeline}
    return context
