"""Whole tensors: `expected` against the libraries that quantise them, and a check's overhead."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

import fpconform
from measure import Figure, best_seconds

E2M1, E4M3 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e4m3fn
SIZE = 4096
SOURCES = {"bf16": ml_dtypes.bfloat16, "f32": np.float32}


def _fp8(rows: int, columns: int, x: np.ndarray) -> object:
    tiles = x.astype(np.float32, copy=False).reshape(SIZE // rows, rows, -1, columns)
    scales = np.maximum(abs(tiles).max(axis=(1, 3), keepdims=True), 1e-4) / 448
    return (tiles / scales).astype(E4M3), scales


def _mx(dtype: Any, largest: float, x: np.ndarray) -> object:
    blocks = x.astype(np.float32, copy=False).reshape(-1, 32)
    exponents = np.frexp(abs(blocks).max(axis=1, keepdims=True))[1] - np.frexp(largest)[1]
    scales = np.ldexp(np.float32(1), exponents)
    return np.clip(blocks / scales, -largest, largest).astype(dtype), scales


def _torchao(tensor_scale: np.float32, x: np.ndarray) -> object:
    import torch
    from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize

    tensor = torch.from_numpy(x.view(f"i{x.itemsize}")).view(getattr(torch, x.dtype.name))
    return nvfp4_quantize(tensor, 16, torch.tensor(tensor_scale))


def _peak_bytes(function: Callable[[], object]) -> int:
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def expected_tensors(scratch: Path) -> Iterator[Figure]:
    weight = (np.random.default_rng(1).standard_t(5, (SIZE, SIZE)) * 0.02).astype(np.float32)
    tensor_scale = abs(weight).max() / np.float32(2688)
    rivals = {
        ("fp8.tensor", "e4m3fn"): partial(_fp8, SIZE, SIZE),
        ("fp8.row", "e4m3fn"): partial(_fp8, 1, SIZE),
        ("fp8.1x128", "e4m3fn"): partial(_fp8, 1, 128),
        ("fp8.128x128", "e4m3fn"): partial(_fp8, 128, 128),
        ("mx.floor", "e4m3fn"): partial(_mx, E4M3, 448),
        ("mx.floor", "e2m1"): partial(_mx, E2M1, 6),
        ("nvfp4", "e2m1"): partial(_torchao, tensor_scale),
    }
    memory = []
    for src, dtype in SOURCES.items():
        x = weight.astype(dtype)
        for (recipe, dst), rival in rivals.items():
            more: dict[str, Any] = {"tensor_scale": tensor_scale} if recipe == "nvfp4" else {}
            ours = partial(fpconform.expected, f"tensor.quantize.{recipe}", src, dst, x, **more)
            model, library = best_seconds(ours, partial(rival, x), repeats=5)
            title = f"expected over {'torchao' if more else 'numpy'}, {recipe} {src} to {dst}"
            yield Figure(title, model / library, "x", at_most=1)
            memory.append(_peak_bytes(ours) / x.nbytes)
    yield Figure("expected's peak memory over the tensor's", max(memory), "x", at_most=4)


def _overhead(op: str, dst: str) -> float:
    """The model stands in for the library, and its time is taken off."""
    own = []

    def quantize(x: Any, **more: Any) -> object:
        start = time.perf_counter()
        answer = fpconform.expected(op, "bf16", dst, x, **more).bits
        own.append(time.perf_counter() - start)
        return answer

    start = time.perf_counter()
    backend = fpconform.adapt(quantize, op=op, src="bf16", dst=dst, library="numpy")
    if not (report := fpconform.check_backend(backend)):
        raise SystemExit(report)
    return time.perf_counter() - start - sum(own)


def check_quantiser(scratch: Path) -> Iterator[Figure]:
    for recipe, dst in (("mx.rceil", "e4m3fn"), ("nvfp4", "e2m1"), ("fp8.tensor", "e4m3fn")):
        seconds = _overhead(f"tensor.quantize.{recipe}", dst)
        yield Figure(f"check_backend beyond the library, {recipe}", seconds, "s", at_most=3)
