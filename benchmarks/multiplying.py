"""The cost of checking a matrix product. This file is also the backend that is checked."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

import first_release
from measure import FPCONFORM, Figure, run

ONE_PAIR = ("--op=mx.dot", "--src=f8E4M3FN", "--src2=f8E4M3FN")


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    def side(elements: np.ndarray, scales: np.ndarray) -> np.ndarray:
        factors = scales.view(ml_dtypes.float8_e8m0fnu).astype(np.float32).repeat(32, axis=1)
        values: np.ndarray = elements.view(ml_dtypes.float8_e4m3fn).astype(np.float32) * factors
        return values

    with np.errstate(all="ignore"):
        sums = side(x, operands["scale"]) @ side(operands["y"], operands["y_scale"]).T
        result: np.ndarray = sums.astype({"f32": "f4", "f16": "f2", "bf16": "bfloat16"}[case.dst])
    return result


def products(scratch: Path) -> Iterator[Figure]:
    peer = run([*first_release.install(scratch), "check", "ml_dtypes"])
    cost = run([*FPCONFORM, "check", f"{__file__}:backend", *ONE_PAIR])
    title = f"mx.dot of one pair, over ml_dtypes' default suite at {first_release.COMMIT}"
    yield Figure(title, cost.cpu_seconds / peer.cpu_seconds, "x", at_most=3)
    yield Figure("  CPU time", cost.cpu_seconds, "s")
    yield Figure("  peak memory", cost.memory, "MB", at_most=500)
