"""torchao's MX and NVFP4 functions, in eager mode on the CPU."""

import logging
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from fpconform_runners.frameworks import baseline_path, needs_extra

# On import it warns of each GPU extension that it cannot load, once in every worker.
logging.disable(logging.WARNING)
try:
    with needs_extra("torchao"):
        import torch
        from torchao.prototype.mx_formats import constants, kernels, mx_tensor, nvfp4_tensor
        from torchao.prototype.mx_formats.config import ScaleCalculationMode
finally:
    logging.disable(logging.NOTSET)

torch.set_num_threads(1)  # -j decides how many cores are used.

Bits = NDArray[Any]

ELEMENTS = {
    "f4E2M1FN": torch.float4_e2m1fn_x2,
    "f6E2M3FN": constants.DTYPE_FP6_E2M3,
    "f6E3M2FN": constants.DTYPE_FP6_E3M2,
    "f8E5M2": torch.float8_e5m2,
    "f8E4M3FN": torch.float8_e4m3fn,
}
WIDE = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}
BITS = {1: torch.uint8, 2: torch.uint16, 4: torch.uint32}


def tensor(bits: Bits, dtype: Any = torch.uint8) -> Any:
    return torch.from_numpy(bits.copy()).view(dtype)


def raw(values: Any) -> Bits:
    bits: Bits = values.contiguous().view(BITS[values.element_size()]).numpy()
    return bits


def wide_input(case: Any, x: Bits) -> Any:
    if case.src == "f16":
        raise NotImplementedError("torchao quantises only bf16 and f32")
    return tensor(x, WIDE[case.src])


def stored(name: str, codes: Bits) -> Any:
    """Elements as torchao keeps them: FP4 two to a byte, FP6 one to a byte, and FP8 typed."""
    if name == "f4E2M1FN":
        return kernels.pack_uint4(tensor(codes))
    return tensor(codes, ELEMENTS[name] if name.startswith("f8") else torch.uint8)


def mx_scale(case: Any, x: Bits) -> Bits:
    mode = ScaleCalculationMode(case.op.removeprefix("mx.scale."))
    scale, _ = mx_tensor.to_mx(wide_input(case, x), ELEMENTS[case.dst], x.shape[1], mode)
    return raw(scale)[:, 0]


def mx_dequantize(case: Any, x: Bits, scale: Bits) -> Bits:
    elements, scales = stored(case.src, x), tensor(scale)
    return raw(mx_tensor.to_dtype(elements, scales, ELEMENTS[case.src], x.shape[1], WIDE[case.dst]))


def nvfp4_tensor_scale(case: Any, x: Bits) -> Bits:
    return raw(nvfp4_tensor.per_tensor_amax_to_scale(wide_input(case, x).abs().amax(dim=1)))


def nvfp4_quantised(case: Any, x: Bits, tensor_scale: Bits) -> tuple[Bits, Bits]:
    """Scales and elements. Each row is one "expert", which is how it gets its own tensor scale."""
    per_row = tensor(tensor_scale, torch.float32).reshape(-1, 1, 1)
    scale, packed = nvfp4_tensor.nvfp4_quantize(wide_input(case, x), x.shape[1], per_row)
    return raw(scale)[:, 0], raw(kernels.unpack_uint4(packed))


def nvfp4_scale(case: Any, x: Bits, tensor_scale: Bits) -> Bits:
    return nvfp4_quantised(case, x, tensor_scale)[0]


def nvfp4_quantize(case: Any, x: Bits, scale: Bits, tensor_scale: Bits) -> Bits:
    own_scale, elements = nvfp4_quantised(case, x, tensor_scale)
    # The mask is for a NaN's sign. Zeros are zeros under any scale.
    if ((own_scale & 0x7F != scale) & x.any(axis=1)).any():
        raise NotImplementedError("torchao takes no scale, and chooses another than the one given")
    return elements


def nvfp4_dequantize(case: Any, x: Bits, scale: Bits, tensor_scale: Bits | None = None) -> Bits:
    elements, scales = stored(case.src, x)[:, None], tensor(scale, torch.float8_e4m3fn)
    per_row = None if tensor_scale is None else tensor(tensor_scale, torch.float32)[:, None, None]
    blocks = nvfp4_tensor.NVFP4Tensor(
        elements, scales[:, None, None], x.shape[1], WIDE[case.dst], per_row
    )
    return raw(blocks.dequantize())[:, 0]


# `to_mx` takes no scale, so there is no mx.quantize.
OPERATIONS: dict[str, Callable[..., Bits]] = {
    **{f"mx.scale.{rule}": mx_scale for rule in ("floor", "ceil", "rceil", "even")},
    "mx.dequantize": mx_dequantize,
    "nvfp4.tensor_scale": nvfp4_tensor_scale,
    "nvfp4.scale": nvfp4_scale,
    "nvfp4.quantize": nvfp4_quantize,
    "nvfp4.dequantize": nvfp4_dequantize,
    "nvfp4.dequantize.two_level": nvfp4_dequantize,
}


def backend(case: Any, x: Bits, **operands: Bits) -> Bits:
    if case.op not in OPERATIONS:
        raise NotImplementedError(f"torchao has no function for {case.op}")
    return OPERATIONS[case.op](case, x, **operands)


backend.profile = "torchao"  # type: ignore[attr-defined]
backend.baseline = baseline_path("torchao")  # type: ignore[attr-defined]
