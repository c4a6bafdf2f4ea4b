"""The arith dialect's types, and its kernel for a case."""

import re
from functools import cache, lru_cache
from typing import Any

import numpy as np

from fpconform import kernels
from fpconform.kernels import Shape
from fpconform_runners.common.cases import CASTS, DOTS, INTEGER_CASTS, Case

OPERATIONS = (*CASTS, *INTEGER_CASTS, "scaling_extf", "scaling_truncf")

ARITHMETIC = {
    **dict.fromkeys(("addf", "subf", "mulf", "divf", "remf", "cmpf"), "xy"),
    **dict.fromkeys(("minimumf", "maximumf", "minnumf", "maxnumf"), "xy"),
    **dict.fromkeys(("negf", "absf", "sqrt", "rsqrt", "exp", "exp2", "log", "log2", "tanh"), "x"),
    "fma": "xyz",
}
"""Each operation's operands."""


@cache
def width(name: str) -> int:
    """The bits of one of MLIR's float or integer types."""
    return int(re.findall(r"\d+", name)[0])


def storage(name: str) -> np.dtype[Any]:
    return np.dtype(f"u{(width(name) + 7) // 8}")


def scale_type(case: Case) -> str:
    """The format of the case's scales. A case may leave E8M0 unnamed."""
    return case.scale_format or "f8E8M0FNU"


def decoy(name: str, code: int) -> int:
    """A code of another magnitude, for the lanes around one that is under test."""
    return code ^ 1 << width(name) - 2


def operand_bits(case: Case) -> dict[str, int]:
    """The width of each operand's codes, in the order of the kernel's arguments."""
    x, scale = width(case.src), width(scale_type(case))
    if case.op in (*CASTS, *INTEGER_CASTS):
        return {"x": x}
    if case.op in ARITHMETIC:
        return dict.fromkeys(ARITHMETIC[case.op], x)
    if case.op == "dot":
        return {"x": x, "y": width(case.src2)}
    if case.op in DOTS:
        return {"x": x, "scale": scale, "y": width(case.src2), "y_scale": scale}
    return {"x": x, "scale": scale}


@lru_cache(maxsize=4096)
def arith_kernel(case: Case, shape: Shape | None = None) -> str:
    if case.op not in (*OPERATIONS, *ARITHMETIC):
        raise NotImplementedError(f"the arith dialect has no {case.op}")
    return kernels.kernel(case, shape)


def convert_function(case: Case, shape: Shape | None = None) -> str:
    """The kernel's @convert, without the loop that calls it."""
    return without_loop(arith_kernel(case, shape))


def without_loop(module: str) -> str:
    return module.rpartition("func.func @run(")[0].strip()
