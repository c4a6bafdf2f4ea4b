"""torchao's MX and NVFP4 functions, from raw bits to raw bits."""

from typing import Any

import numpy as np
import torch
from torchao.prototype.mx_formats import constants, kernels, mx_tensor, nvfp4_tensor
from torchao.prototype.mx_formats.config import ScaleCalculationMode


def dtype(name: str) -> Any:
    """torch has no FP6 types, so torchao has constants in their place."""
    return getattr(constants if name.startswith("DTYPE_FP6") else torch, name)


def tensor(bits: np.ndarray, name: str = "uint8") -> Any:
    return torch.from_numpy(bits.copy()).view(dtype(name))


def raw(values: Any) -> np.ndarray:
    return np.asarray(values.contiguous().view(torch.uint8)).view(f"u{values.element_size()}")


def stored(codes: np.ndarray, element: str) -> Any:
    """Elements as torchao keeps them: FP4 two to a byte, FP6 one to a byte, and FP8 typed."""
    if element.startswith("float4"):
        return kernels.pack_uint4(tensor(codes))
    return tensor(codes, element if element.startswith("float8") else "uint8")


def mx_encode(x: np.ndarray, wide: str, element: str, rule: str) -> np.ndarray:
    """Each row is a scale, and then its elements."""
    mode = ScaleCalculationMode(rule)
    scale, data = mx_tensor.to_mx(tensor(x, wide), dtype(element), x.shape[1], mode)
    elements = kernels.unpack_uint4(data) if element.startswith("float4") else data
    return np.hstack([raw(scale), raw(elements)])


def mx_scale(x: np.ndarray, wide: str, element: str, rule: str) -> np.ndarray:
    return mx_encode(x, wide, element, rule)[:, 0]


def mx_dequantize(x: np.ndarray, scale: np.ndarray, wide: str, element: str) -> np.ndarray:
    elements, scales = stored(x, element), tensor(scale)
    return raw(mx_tensor.to_dtype(elements, scales, dtype(element), x.shape[1], dtype(wide)))


def nvfp4_tensor_scale(x: np.ndarray, wide: str) -> np.ndarray:
    return raw(nvfp4_tensor.per_tensor_amax_to_scale(tensor(x, wide).abs().amax(dim=1)))


def per_row(bits: np.ndarray, name: str) -> Any:
    """Each row is one "expert", which is how it gets its own tensor scale."""
    return tensor(bits, name).reshape(-1, 1, 1)


def nvfp4_encode(x: np.ndarray, tensor_scale: np.ndarray, wide: str) -> np.ndarray:
    """Each row is a scale, and then its elements."""
    tensor_scales = per_row(tensor_scale, "float32")
    scale, packed = nvfp4_tensor.nvfp4_quantize(tensor(x, wide), x.shape[1], tensor_scales)
    return np.hstack([raw(scale), raw(kernels.unpack_uint4(packed))])


def nvfp4_scale(x: np.ndarray, tensor_scale: np.ndarray, wide: str) -> np.ndarray:
    return nvfp4_encode(x, tensor_scale, wide)[:, 0]


def nvfp4_quantize(
    x: np.ndarray, scale: np.ndarray, tensor_scale: np.ndarray, wide: str
) -> np.ndarray:
    blocks = nvfp4_encode(x, tensor_scale, wide)
    # The mask is for a NaN's sign. Zeros are zeros under any scale.
    if ((blocks[:, 0] & 0x7F != scale) & x.any(axis=1)).any():
        raise ValueError("torchao takes no scale, and chooses another than the one given")
    return blocks[:, 1:]


def nvfp4_dequantize(
    x: np.ndarray, scale: np.ndarray, tensor_scale: np.ndarray | None = None, *, wide: str
) -> np.ndarray:
    elements, scales = kernels.pack_uint4(tensor(x))[:, None], per_row(scale, "float8_e4m3fn")
    tensor_scales = None if tensor_scale is None else per_row(tensor_scale, "float32")
    blocks = nvfp4_tensor.NVFP4Tensor(elements, scales, x.shape[1], dtype(wide), tensor_scales)
    return raw(blocks.dequantize())[:, 0]
