"""Turns a running program into a backend's route."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform_runners import Runner
from fpconform_runners.common.cases import CASTS, Case
from fpconform_runners.cpu.program import Program

_STEP = "dot.accumulate"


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
        is_generic = case.op.removesuffix(".flags") in (*CASTS, _STEP)
        if not is_generic and not case.op.startswith(f"{family}."):
            raise NotImplementedError(f"{family} has no instruction for {case.op}")
        out: NDArray[Any]
        if case.op.endswith(".flags"):
            out = np.empty(len(x), np.uint8)
        elif case.op in CASTS:
            out = np.empty(len(x), np.uint16 if case.op == "extf" else np.uint8)
        elif case.op == _STEP:
            out = np.empty(len(x), operands["addend"].dtype)
        else:
            out = np.empty((len(x), result_words(case)), np.uint32)
        if not program(replace(case, profile=profile(case)), {"x": x, **operands}, out, modes):
            raise NotImplementedError(_why_declined(case, family))
        return out

    return Runner(answer)


def _why_declined(case: Case, family: str) -> str:
    if case.op.startswith(f"{family}."):
        return f"this processor lacks the extension for {case.op.removesuffix('.flags')}"
    rounding = "" if case.rounding == "nearest_even" else f" that rounds {case.rounding}"
    if case.op == _STEP:
        products = f"{case.settings['dot_group']} products of {case.src} and {case.src2}"
        return f"this processor has no step of {products} into {case.dst}{rounding}"
    return f"{family} has no instruction from {case.src} to {case.dst}{rounding}"
