"""The cost of a matrix product's answers, and of its check. This file is also that backend."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

import fpconform
from measure import FPCONFORM, Figure, best_seconds, run, run_alone

ONE_PAIR = ("--op=mx.dot", "--src=f8E4M3FN", "--src2=f8E4M3FN")
ELEMENTS = {"e4m3fn": (ml_dtypes.float8_e4m3fn, 448), "e2m1": (ml_dtypes.float4_e2m1fn, 6)}
"""Each format's type, and its largest value."""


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
    cost = run([*FPCONFORM, "check", f"{__file__}:backend", *ONE_PAIR])
    calls = list(fpconform.tables(op="mx.dot", src="f8E4M3FN", src2="f8E4M3FN"))
    (own,) = best_seconds(
        lambda: [backend(case, **operands) for case, operands, _ in calls], clock=time.process_time
    )
    yield Figure("mx.dot of one pair, over a numpy backend's own time", cost.cpu_seconds / own, "x")
    yield Figure("  CPU time", cost.cpu_seconds, "s")
    yield Figure("  peak memory", cost.memory, "MB", at_most=500)


def _expected(op: str, src: str, rows: int, length: int) -> Callable[[], object]:
    """On heavy-tailed data, under scales that differ by a few binades."""
    random, (dtype, top) = np.random.default_rng(2), ELEMENTS[src]
    x, y = (
        np.clip(top / 5 * random.standard_t(5, (rows, length)), -top, top).astype(dtype)
        for _ in "xy"
    )
    scales: dict[str, Any] = {}
    for name in ("scale", "y_scale") if op != "dot" else ():
        if op == "fp8.dot.block":
            size = (rows if name == "scale" else rows // 128, length // 128)
            scales[name] = random.uniform(1e-4, 1e-3, size).astype(np.float32)
        else:
            block, codes = (32, (115, 122)) if op == "mx.dot" else (16, (60, 120))
            scales[name] = random.integers(*codes, (rows, length // block), np.uint8)
    return partial(fpconform.expected, op, src, "f32", x, y=y, **scales)


def expected_products(scratch: Path) -> Iterator[Figure]:
    first, second = np.random.default_rng(3).standard_normal((2, 512, 1024))
    cases = {"dot": "e4m3fn", "mx.dot": "e4m3fn", "nvfp4.dot": "e2m1", "fp8.dot.block": "e4m3fn"}
    for op, src in cases.items():
        ours = _expected(op, src, *first.shape)
        model, host = best_seconds(ours, lambda: first @ second.T, repeats=7)
        title = f"expected over numpy's f64 matmul, {op} 512 x 512 x 1024"
        yield Figure(title, model / host, "x", at_most=20)
    cost = run_alone([sys.executable, __file__])
    yield Figure("expected of mx.dot, 4096 cubed", cost.seconds, "s")
    yield Figure("  peak memory", cost.memory, "MB", at_most=2000)


if __name__ == "__main__":
    _expected("mx.dot", "e4m3fn", 4096, 4096)()
