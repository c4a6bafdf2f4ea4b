"""`fpconform.expected` against ml_dtypes doing the same."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

import fpconform
from measure import Figure, best_seconds

E2M1, E4M3, E8M0 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e8m0fnu


def expected(scratch: Path) -> Iterator[Figure]:
    random = np.random.default_rng(0)
    samples = {
        "random bits": random.integers(0, 1 << 32, 1 << 24, np.uint32).view(np.float32),
        "normal deviates": random.standard_normal(1 << 24, np.float32),
    }
    for name, x in samples.items():
        with np.errstate(all="ignore"):
            ours, theirs = best_seconds(
                partial(fpconform.expected, "truncf", "f32", "f8E4M3FN", x),
                partial(x.astype, ml_dtypes.float8_e4m3fn),
            )
        title = f"expected against ml_dtypes' astype, 2^24 {name}"
        yield Figure(title, theirs / ours, "x", at_least=2)


def expected_sizes(scratch: Path) -> Iterator[Figure]:
    """Calls that are repeated, as in a test's loop. ml_dtypes has no stochastic rounding."""
    random = np.random.default_rng(0)
    x = random.standard_normal(1 << 24, np.float32)
    codes, seed = x.astype(E4M3), random.integers(0, 1 << 32, len(x), np.uint32)
    truncf = partial(fpconform.expected, "truncf", "f32", "e4m3fn")
    extf = partial(fpconform.expected, "extf", "e4m3fn", "f32")
    stochastic = partial(truncf, rounding="stochastic", seed=seed)
    calls = {
        "truncf of 1,000": (truncf, x[:1000], E4M3, 10),
        "truncf of 100,000": (truncf, x[:100_000], E4M3, 1),
        "extf of 2^24": (extf, codes, np.float32, 0.5),
        "stochastic truncf of 2^24": (stochastic, x, E4M3, 2),
    }
    for name, (function, values, target, aim) in calls.items():
        repeats = max(10_000_000 // len(values), 7)
        ours, theirs = best_seconds(
            partial(function, values), partial(values.astype, target), repeats=repeats
        )
        yield Figure(f"expected over ml_dtypes' time, {name}", ours / theirs, "x", at_most=aim)


def expected_scaled(scratch: Path) -> Iterator[Figure]:
    random = np.random.default_rng(0)
    x = random.standard_normal(1 << 24, np.float32)
    scale = random.integers(120, 131, len(x), np.uint8).view(E8M0)
    any_x = random.integers(0, 1 << 32, len(x), np.uint32).view(np.float32)
    any_scale = random.integers(0, 256, len(x), np.uint8).view(E8M0)
    codes, half, blocks = x.astype(E4M3), x.astype(ml_dtypes.bfloat16), x.reshape(-1, 32)
    shared = scale[::32].copy()
    nibbles = blocks.astype(E2M1)

    def ours(op: str, src: str, dst: str, x: np.ndarray, **operands: Any) -> Callable[[], object]:
        return partial(fpconform.expected, op, src, dst, x, **operands)

    pairs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "scaling_truncf from f32": (
            ours("scaling_truncf", "f32", "e4m3fn", x, scale=scale),
            lambda: _divided(x, scale).astype(E4M3),
        ),
        "scaling_truncf, random bits": (
            ours("scaling_truncf", "f32", "e4m3fn", any_x, scale=any_scale),
            lambda: _divided(any_x, any_scale).astype(E4M3),
        ),
        "scaling_truncf, one scale": (
            ours("scaling_truncf", "f32", "e4m3fn", x, scale=128),
            lambda: (x / np.float32(2)).astype(E4M3),
        ),
        "scaling_truncf from bf16": (
            ours("scaling_truncf", "bf16", "e4m3fn", half, scale=scale),
            lambda: _divided(half.astype(np.float32), scale).astype(E4M3),
        ),
        "scaling_extf": (
            ours("scaling_extf", "e4m3fn", "f32", codes, scale=scale),
            lambda: codes.astype(np.float32) * scale.astype(np.float32),
        ),
        "mx.quantize": (
            ours("mx.quantize", "f32", "e2m1", blocks, scale=shared),
            lambda: _divided(blocks, shared[:, None]).astype(E2M1),
        ),
        "mx.dequantize": (
            ours("mx.dequantize", "e2m1", "f32", nibbles, scale=shared),
            lambda: nibbles.astype(np.float32) * shared.astype(np.float32)[:, None],
        ),
        "nvfp4.dequantize": (
            ours("nvfp4.dequantize", "e2m1", "f32", nibbles.reshape(-1, 16), scale=codes[::16]),
            lambda: (
                nibbles.reshape(-1, 16).astype(np.float32) * codes[::16, None].astype(np.float32)
            ),
        ),
        "mx.encode.floor": (
            ours("mx.encode.floor", "f32", "e2m1", blocks),
            partial(_encode, blocks),
        ),
    }
    for name, functions in pairs.items():
        with np.errstate(all="ignore"):
            model, library = best_seconds(*functions, clock=time.process_time)
        yield Figure(f"expected against ml_dtypes, {name}", library / model, "x", at_least=1)


def _divided(x: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.asarray(x / scale.astype(np.float32))


def _encode(blocks: np.ndarray) -> np.ndarray:
    _, exponent = np.frexp(abs(blocks).max(axis=1, keepdims=True))
    scale = np.clip(exponent - 3 + 127, 0, 254).astype(np.uint8)
    return np.hstack([scale, _divided(blocks, scale.view(E8M0)).astype(E2M1).view(np.uint8)])
