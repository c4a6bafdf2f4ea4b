"""Turns a running program into a backend's route."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform_runners import Runner
from fpconform_runners.common.cases import CASTS, Case
from fpconform_runners.cpu.program import Program


def route(
    program: Program,
    family: str,
    result_words: Callable[[Case], int],
    modes: int = 0,
    profile: Callable[[Case], str] = lambda case: "",
) -> Runner:
    """A route that calls the program, with `modes` in the control register.

    `result_words` gives the words in a row of the family's own results, and `profile` the name
    that the kernels are told.
    """

    def answer(case: Case, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
        if case.op.removesuffix(".flags") not in CASTS and not case.op.startswith(f"{family}."):
            raise NotImplementedError(f"{family} has no instruction for {case.op}")
        out: NDArray[Any]
        if case.op.endswith(".flags"):
            out = np.empty(len(x), np.uint8)
        elif case.op in CASTS:
            out = np.empty(len(x), np.uint16 if case.op == "extf" else np.uint8)
        else:
            out = np.empty((len(x), result_words(case)), np.uint32)
        if not program(replace(case, profile=profile(case)), {"x": x, **operands}, out, modes):
            raise NotImplementedError(_why_declined(case, family))
        return out

    return Runner(answer)


def _why_declined(case: Case, family: str) -> str:
    if case.op.startswith(f"{family}."):
        return f"this processor lacks the extension for {case.op.removesuffix('.flags')}"
    what = f"from {case.src} to {case.dst}"
    if case.rounding != "nearest_even":
        what += f" that rounds {case.rounding}"
    return f"{family} has no instruction {what}"
