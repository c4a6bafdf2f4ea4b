"""MLX's `quantize` and `dequantize`, on the CPU."""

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
    values = mx.array(x.view(np.uint8)).view(getattr(mx, x.dtype.name))
    words, scales = mx.quantize(values, mode=mode, global_scale=_amax(tensor_scale), stream=mx.cpu)
    return np.array(words).view(np.uint8), np.array(scales)


def dequantize(
    x: np.ndarray, scale: np.ndarray, tensor_scale: np.ndarray | None = None, *, mode: str, dst: str
) -> np.ndarray:
    words, scales = mx.array(x.view(np.uint32)), mx.array(scale.view(np.uint8))
    dtype, amax = getattr(mx, WIDE[dst]), _amax(tensor_scale)
    values = mx.dequantize(words, scales, mode=mode, global_scale=amax, dtype=dtype, stream=mx.cpu)
    return np.array(values.view(mx.uint8)).view(f"u{values.itemsize}")


def _amax(tensor_scale: np.ndarray | None) -> Any:
    """Its global scale is the tensor's maximum."""
    return None if tensor_scale is None else mx.array(tensor_scale.squeeze() * _LARGEST_NVFP4)


def _parts() -> Iterator[Any]:
    for mode, recipe, element, k in (
        ("mxfp4", "mx.rceil", "e2m1", 32),
        ("mxfp8", "mx.rceil", "e4m3fn", 32),
        ("nvfp4", "nvfp4", "e2m1", 16),
    ):
        on_numpy = partial(adapt, library="numpy", multiples={"k": k})
        yield on_numpy(partial(quantize, mode=mode), op=f"tensor.quantize.{recipe}", dst=element)
        inverse = f"tensor.dequantize.{recipe.removesuffix('.rceil')}"
        # Under a global scale it returns f32, whatever `dtype` asks for.
        for dst in ["f32"] if mode == "nvfp4" else WIDE:
            dequantiser = partial(dequantize, mode=mode, dst=dst)
            yield on_numpy(dequantiser, op=inverse, src=element, dst=dst)


backend = joined("mlx", _parts(), versions("mlx"))
