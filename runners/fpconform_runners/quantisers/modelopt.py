"""The quantised tensors of NVIDIA's Model Optimizer, on the CPU."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from fpconform_runners.common.adapted import FP8_TILES, WIDE, adapt, joined
from fpconform_runners.common.extras import deferred, needs_extra, versions

with needs_extra("modelopt"):
    import torch
qtensor = deferred("modelopt", "modelopt.torch.quantization.qtensor")

torch.set_num_threads(1)  # -j decides how many cores are used.


def mxfp4(x: Any) -> tuple[Any, Any]:
    """ModelOpt cuts the flattened tensor. A row's block takes the scale of its first element."""
    if x.numel() % 32:
        raise NotImplementedError("ModelOpt's MXFP4 needs M times K to be a multiple of 32")
    tensor, scales = qtensor().MXFP4QTensor.quantize(x, 32)
    firsts = torch.arange(x.numel()).view(x.shape)[:, ::32]
    return tensor._quantized_data, scales.flatten()[firsts // 32]


def mxfp8(x: Any) -> tuple[Any, Any]:
    tensor, scales = qtensor().MXFP8QTensor.quantize(x)
    return tensor._quantized_data, scales


def nvfp4(x: Any, tensor_scale: Any) -> tuple[Any, Any]:
    """ModelOpt pads the data to whole blocks, so the padding is cut off."""
    tensor, scales, _ = qtensor().NVFP4QTensor.quantize(x, 16, None, tensor_scale.squeeze())
    return tensor._quantized_data[:, : x.shape[1] // 2], scales


def fp8(x: Any, recipe: str) -> tuple[Any, Any]:
    axis = 0 if recipe == "row" else None
    tensor, scales = qtensor().FP8QTensor.quantize(x, axis=axis, block_sizes=_blocks(recipe))
    return tensor._quantized_data, torch.atleast_2d(scales.float())


def from_mxfp4(x: Any, scale: Any, dtype: Any) -> Any:
    tensor = qtensor().MXFP4QTensor((len(x), 2 * x.shape[1]), dtype, x.view(torch.uint8))
    return tensor.dequantize(scale=scale.view(torch.uint8), block_sizes={-1: 32})


def from_mxfp8(x: Any, scale: Any, dtype: Any) -> Any:
    return qtensor().MXFP8QTensor(x.shape, dtype, x).dequantize(scale=scale.view(torch.uint8))


def from_nvfp4(x: Any, scale: Any, tensor_scale: Any, dtype: Any) -> Any:
    tensor = qtensor().NVFP4QTensor((len(x), 2 * x.shape[1]), dtype, x.view(torch.uint8))
    return tensor.dequantize(scale=scale, double_scale=tensor_scale.squeeze(), block_sizes={-1: 16})


def from_fp8(x: Any, scale: Any, recipe: str, dtype: Any) -> Any:
    tensor = qtensor().FP8QTensor(x.shape, dtype, x)
    return tensor.dequantize(scale=scale, block_sizes=_blocks(recipe))


def _blocks(recipe: str) -> dict[int, int] | None:
    rows, columns = FP8_TILES[recipe]
    return {-2: rows, -1: columns} if columns else None


def _parts() -> Iterator[Any]:
    yield adapt(mxfp4, op="tensor.quantize.mx.rceil", dst="e2m1")
    yield adapt(mxfp8, op="tensor.quantize.mx.rceil", dst="e4m3fn")
    yield adapt(nvfp4, op="tensor.quantize.nvfp4")
    for recipe in FP8_TILES:
        yield adapt(partial(fp8, recipe=recipe), op=f"tensor.quantize.fp8.{recipe}", dst="e4m3fn")

    # The function, its recipe, its elements, and the multiple that K must be.
    dequantisers: list[tuple[Callable[..., Any], str, str, int]] = [
        (from_mxfp4, "mx", "e2m1", 32),
        (from_mxfp8, "mx", "e4m3fn", 1),
        (from_nvfp4, "nvfp4", "e2m1", 16),
        *((partial(from_fp8, recipe=name), f"fp8.{name}", "e4m3fn", 1) for name in FP8_TILES),
    ]
    for function, recipe, src, k in dequantisers:
        for dst, dtype in WIDE.items():
            into = partial(function, dtype=getattr(torch, dtype))
            yield adapt(
                into, op=f"tensor.dequantize.{recipe}", src=src, dst=dst, multiples={"k": k}
            )


backend = joined("modelopt", _parts(), versions("nvidia-modelopt", "torch"))
