"""Triton's `to`, `dot` and `dot_scaled`, from raw bits to raw bits."""
# Triton reads a kernel's annotations as its own types.
# mypy: allow-untyped-defs, allow-incomplete-defs

from functools import cache
from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl
from triton.runtime.errors import InterpreterError
from triton.runtime.interpreter import InterpretedFunction, InterpreterBuilder

ON_GPU = torch.cuda.is_available() and not triton.knobs.runtime.interpret
GPU_TILE = 128
LARGEST_TILE = 1 << 20  # Triton's limit, in elements.
# What older interpreters say of what they cannot run, and the reason to give.
INTERPRETER_LIMITS = {
    "fail to convert fp8": "this Triton's interpreter lacks the format",
    "only 0-dimensional arrays": "this Triton's interpreter needs numpy below 2.4 for a loop",
}


@cache
def runnable(kernel: Any) -> Any:
    # Setting TRITON_INTERPRET would change every other kernel in this process too.
    return triton.jit(kernel) if ON_GPU else InterpretedFunction(kernel)


def launch(kernel: Any, grid: tuple[int, ...], *arguments: Any) -> None:
    try:
        with np.errstate(all="ignore"):
            runnable(kernel)[grid](*arguments)
    except triton.CompilationError as error:
        if "not supported in this architecture" in str(error):
            raise NotImplementedError("Triton lacks the format on this GPU") from None
        raise
    except InterpreterError as error:
        for message, reason in INTERPRETER_LIMITS.items():
            if message in str(error):
                raise NotImplementedError(reason) from None
        raise


def tile_for(count: int, most: int) -> int:
    """A GPU compiles for each size of tile. The interpreter is slow over many small ones."""
    return GPU_TILE if ON_GPU else min(triton.next_power_of_2(count), most)


def pointer(bits: np.ndarray, name: str = "uint8") -> Any:
    storage = torch.from_numpy(bits.copy().view(f"i{bits.itemsize}"))
    return triton.reinterpret(storage.cuda() if ON_GPU else storage, getattr(tl, name))


def zeros(shape: tuple[int, ...], name: str) -> Any:
    return pointer(np.zeros(shape, f"u{getattr(tl, name).primitive_bitwidth // 8}"), name)


def raw(result: Any) -> np.ndarray:
    return np.asarray(result.base.cpu()).view(f"u{result.element_size()}")


def cast_kernel(x, out, count, rounding: tl.constexpr, tile: tl.constexpr):
    at = tl.program_id(0) * tile + tl.arange(0, tile)
    value = tl.load(x + at, mask=at < count)
    tl.store(out + at, value.to(out.dtype.element_ty, rounding), mask=at < count)


def cast(x: np.ndarray, source: str, target: str, rounding: str | None) -> np.ndarray:
    out, tile = zeros(x.shape, target), tile_for(len(x), most=65536)
    grid = (triton.cdiv(len(x), tile),)
    launch(cast_kernel, grid, pointer(x, source), out, len(x), rounding, tile)
    return raw(out)


# The kernels of products take whole tiles. Their offsets are int64, since the interpreter spends
# most of its time checking narrower ones for overflow.
def dot_kernel(x, y, out, n, k, tile_m: tl.constexpr, tile_n: tl.constexpr, tile_k: tl.constexpr):
    rows = tl.program_id(0).to(tl.int64) * tile_m + tl.arange(0, tile_m)
    columns = tl.program_id(1).to(tl.int64) * tile_n + tl.arange(0, tile_n)
    total = tl.full((tile_m, tile_n), 0, tl.float32)
    for start in range(0, k, tile_k):
        at = tl.arange(0, tile_k).to(tl.int64) + start
        a = tl.load(x + rows[:, None] * k + at[None, :])
        b = tl.load(y + columns[None, :] * k + at[:, None])
        total = tl.dot(a, b, total)
    tl.store(out + rows[:, None] * n + columns[None, :], total)


def dot_scaled_kernel(
    x,
    y,
    x_scale,
    y_scale,
    out,
    n,
    k,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
    x_format: tl.constexpr,
    y_format: tl.constexpr,
    block: tl.constexpr,
):
    x_per_byte: tl.constexpr = 2 if x_format == "e2m1" else 1
    y_per_byte: tl.constexpr = 2 if y_format == "e2m1" else 1
    rows = tl.program_id(0).to(tl.int64) * tile_m + tl.arange(0, tile_m)
    columns = tl.program_id(1).to(tl.int64) * tile_n + tl.arange(0, tile_n)
    total = tl.full((tile_m, tile_n), 0, tl.float32)
    for start in range(0, k, tile_k):
        x_at = tl.arange(0, tile_k // x_per_byte).to(tl.int64) + start // x_per_byte
        y_at = tl.arange(0, tile_k // y_per_byte).to(tl.int64) + start // y_per_byte
        at = tl.arange(0, tile_k // block).to(tl.int64) + start // block
        a = tl.load(x + rows[:, None] * (k // x_per_byte) + x_at[None, :])
        b = tl.load(y + columns[None, :] * (k // y_per_byte) + y_at[:, None])
        a_scale = tl.load(x_scale + rows[:, None] * (k // block) + at[None, :])
        b_scale = tl.load(y_scale + columns[:, None] * (k // block) + at[None, :])
        total = tl.dot_scaled(a, a_scale, x_format, b, b_scale, y_format, total)
    tl.store(out + rows[:, None] * n + columns[None, :], total)


def tiles_for(m: int, n: int, k: int) -> tuple[int, int, int]:
    tile_k = tile_for(max(k, 32), most=1024)
    tile_n = tile_for(n, most=LARGEST_TILE // tile_k)
    return tile_for(m, most=LARGEST_TILE // max(tile_k, tile_n)), tile_n, tile_k


def padded(codes: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The codes, padded with zeros to whole tiles of this size."""
    return np.pad(codes, [(0, -len(codes) % rows), (0, -codes.shape[1] % columns)])


def multiply(
    kernel: Any, operands: list[Any], shape: tuple[int, int, int], *constants: Any
) -> np.ndarray:
    (m, n, k), (tile_m, tile_n, tile_k) = shape, tiles_for(*shape)
    grid = triton.cdiv(m, tile_m), triton.cdiv(n, tile_n)
    out = zeros((grid[0] * tile_m, grid[1] * tile_n), "float32")
    sizes = grid[1] * tile_n, triton.cdiv(k, tile_k) * tile_k
    launch(kernel, grid, *operands, out, *sizes, tile_m, tile_n, tile_k, *constants)
    return raw(out)[:m, :n]


def dot(x: np.ndarray, y: np.ndarray, x_type: str, y_type: str) -> np.ndarray:
    shape = len(x), len(y), x.shape[1]
    tile_m, tile_n, tile_k = tiles_for(*shape)
    operands = [
        pointer(padded(x, tile_m, tile_k), x_type),
        pointer(padded(y, tile_n, tile_k), y_type),
    ]
    return multiply(dot_kernel, operands, shape)


def packed(codes: np.ndarray, element: str) -> np.ndarray:
    return codes[:, 0::2] | codes[:, 1::2] << 4 if element == "e2m1" else codes


def dot_scaled(
    x: np.ndarray,
    y: np.ndarray,
    scale: np.ndarray,
    y_scale: np.ndarray,
    x_type: str,
    y_type: str,
    scale_type: str,
) -> np.ndarray:
    if not ON_GPU and not hasattr(InterpreterBuilder, "create_dot_scaled"):
        raise NotImplementedError("this Triton's interpreter lacks dot_scaled")
    shape, block = (len(x), len(y), x.shape[1]), x.shape[1] // scale.shape[1]
    tile_m, tile_n, tile_k = tiles_for(*shape)
    operands = [
        pointer(packed(padded(x, tile_m, tile_k), x_type)),
        pointer(packed(padded(y, tile_n, tile_k), y_type)),
        pointer(padded(scale, tile_m, tile_k // block), scale_type),
        pointer(padded(y_scale, tile_n, tile_k // block), scale_type),
    ]
    return multiply(dot_scaled_kernel, operands, shape, x_type, y_type, block)
