"""Turns a running program into a backend's function."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform_runners.common.cases import CASTS, Case, full_case
from fpconform_runners.cpu.program import Program

Route = Callable[..., NDArray[Any]]

_PROBE = Case("", "truncf", "f32", "f8E4M3FN", "", "nearest_even", "", 0, False, {})


def route(
    program: Program,
    family: str,
    result_words: Callable[[Case], int],
    modes: int = 0,
    profile: Callable[[Case], str] = lambda case: "",
) -> Route:
    """`result_words` is the length of a row of the family's own. `profile` is for the kernels."""

    def answer(case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
        case = full_case(case)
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

    return answer


def _why_declined(case: Case, family: str) -> str:
    if case.op.startswith(f"{family}."):
        return f"this processor lacks the extension for {case.op.removesuffix('.flags')}"
    what = f"from {case.src} to {case.dst}"
    if case.rounding != _PROBE.rounding:
        what += f" that rounds {case.rounding}"
    return f"{family} has no instruction {what}"


def converts(program: Program) -> bool:
    """Whether it runs a conversion that every processor with the extension has.

    Give it a program of its own: one that has started cannot serve a process that is forked later.
    """
    return program(_PROBE, {"x": np.zeros(1, np.uint32)}, np.empty(1, np.uint8))


def processor_features() -> set[str]:
    """The words of Linux's description of this processor. RISC-V's are joined by underscores."""
    with suppress(OSError):
        return set(Path("/proc/cpuinfo").read_text(errors="replace").replace("_", " ").split())
    return set()
