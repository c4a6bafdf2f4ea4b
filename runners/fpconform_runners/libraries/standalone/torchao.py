"""torchao's MX and NVFP4 functions, from raw bits to raw bits."""

from typing import Any

import numpy as np
import torch
from torchao.prototype.mx_formats import constants, kernels, mx_tensor, nvfp4_tensor, utils
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.quantization.quantize_.common import KernelPreference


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


def swizzled(scale: np.ndarray, name: str) -> Any:
    """In tiles of 128 rows and 4 blocks, each stored as 32 by 16, as cuBLAS takes them."""
    tiles = utils.to_blocked(tensor(scale)).view(dtype(name))
    return tiles.view(32 * utils.ceil_div(len(scale), 128), -1)


def mx_matrix(codes: np.ndarray, scale: np.ndarray, element: str, wide: str) -> Any:
    return mx_tensor.MXTensor(
        stored(codes, element),
        swizzled(scale, "float8_e8m0fnu"),
        elem_dtype=dtype(element),
        block_size=32,
        orig_dtype=dtype(wide),
        kernel_preference=KernelPreference.EMULATED,  # The other needs a GPU.
        act_quant_kwargs=None,
        is_swizzled_scales=True,
    )


def mx_dot(
    x: np.ndarray,
    y: np.ndarray,
    scale: np.ndarray,
    y_scale: np.ndarray,
    x_type: str,
    y_type: str,
    wide: str,
) -> np.ndarray:
    left, right = mx_matrix(x, scale, x_type, wide), mx_matrix(y, y_scale, y_type, wide).t()
    # It tells a transpose by its not being contiguous, and so unpacks one row of FP4 along N.
    if right.shape != y.T.shape:
        raise NotImplementedError("torchao's MXTensor cannot transpose one row of FP4")
    return raw(torch.mm(left, right))


def nvfp4_matrix(codes: np.ndarray, scale: np.ndarray, wide: str) -> Any:
    elements, scales = kernels.pack_uint4(tensor(codes)), swizzled(scale, "float8_e4m3fn")
    return nvfp4_tensor.NVFP4Tensor(elements, scales, 16, dtype(wide), is_swizzled_scales=True)


def nvfp4_dot(
    x: np.ndarray, y: np.ndarray, scale: np.ndarray, y_scale: np.ndarray, wide: str
) -> np.ndarray:
    return raw(torch.mm(nvfp4_matrix(x, scale, wide), nvfp4_matrix(y, y_scale, wide).t()))
