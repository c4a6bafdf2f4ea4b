"""MLX's `quantize`, `dequantize` and `quantized_matmul`, on the CPU."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from fpconform_runners.common.adapted import WIDE, adapt, joined
from fpconform_runners.common.extras import needs_extra, versions

with needs_extra("mlx"):
    import mlx.core as mx

_LARGEST_NVFP4 = np.float32(6 * 448)


def quantize(x: np.ndarray, tensor_scale: np.ndarray | None = None, *, mode: str) -> Any:
    if x.size % 32:
        raise NotImplementedError("MLX needs M times K to be a multiple of 32")
    values = _array(x)
    words, scales = mx.quantize(values, mode=mode, global_scale=_amax(tensor_scale), stream=mx.cpu)
    return np.array(words).view(np.uint8), np.array(scales)


def dequantize(
    x: np.ndarray, scale: np.ndarray, tensor_scale: np.ndarray | None = None, *, mode: str, dst: str
) -> np.ndarray:
    words, scales = mx.array(x.view(np.uint32)), mx.array(scale.view(np.uint8))
    dtype, amax = getattr(mx, WIDE[dst]), _amax(tensor_scale)
    values = mx.dequantize(words, scales, mode=mode, global_scale=amax, dtype=dtype, stream=mx.cpu)
    return _raw(values)


def product(x: np.ndarray, y: np.ndarray, y_scale: np.ndarray, *, mode: str) -> np.ndarray:
    """Only the weights are narrow. The result has the type of `x`."""
    words, scales = mx.array(y.view(np.uint32)), mx.array(y_scale.view(np.uint8))
    return _raw(mx.quantized_matmul(_array(x), words, scales, mode=mode, stream=mx.cpu))


def _array(values: np.ndarray) -> Any:
    return mx.array(values.view(np.uint8)).view(getattr(mx, values.dtype.name))


def _raw(values: Any) -> np.ndarray:
    return np.array(values.view(mx.uint8)).view(f"u{values.itemsize}")


def _amax(tensor_scale: np.ndarray | None) -> Any:
    """MLX's global scale is the tensor's maximum."""
    return None if tensor_scale is None else mx.array(tensor_scale.squeeze() * _LARGEST_NVFP4)


def _parts() -> Iterator[Any]:
    for mode, recipe, element, k in (
        ("mxfp4", "mx.rceil", "e2m1", 32),
        ("mxfp8", "mx.rceil", "e4m3fn", 32),
        ("nvfp4", "nvfp4", "e2m1", 16),
    ):
        on_numpy = partial(adapt, library="numpy", multiples={"k": k})
        yield on_numpy(partial(quantize, mode=mode), op=f"tensor.quantize.{recipe}", dst=element)
        family = recipe.removesuffix(".rceil")
        inverse = f"tensor.dequantize.{family}"
        # Under a global scale MLX returns f32, whatever `dtype` asks for.
        for dst in ["f32"] if mode == "nvfp4" else WIDE:
            dequantiser = partial(dequantize, mode=mode, dst=dst)
            yield on_numpy(dequantiser, op=inverse, src=element, dst=dst)
        multiply, dot = partial(product, mode=mode), f"{family}.dot"
        for dst in WIDE:
            yield on_numpy(multiply, op=dot, src=element, dst=dst, activations=dst)


backend = joined("mlx", _parts(), versions("mlx"))
