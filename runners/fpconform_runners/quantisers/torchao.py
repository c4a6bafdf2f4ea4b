"""The torchao backend's whole tensors and products, through `fpconform.adapt`."""

from functools import cache, partial
from math import ceil
from typing import Any

import torch
from torchao.float8.inference import Float8MMConfig
from torchao.prototype.mx_formats.config import ScaleCalculationMode
from torchao.prototype.mx_formats.mx_tensor import MXTensor
from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor
from torchao.quantization import Float8Tensor, granularity
from torchao.quantization.quantize_.common import KernelPreference

from fpconform_runners.common.adapted import FP8_TILES, WIDE, adapt
from fpconform_runners.common.cases import FP8_DOTS, Case
from fpconform_runners.libraries.standalone.torchao import dtype
from fpconform_runners.libraries.torchao import ELEMENTS

_TYPES = {**WIDE, **ELEMENTS, "f8E5M2FNUZ": "float8_e5m2fnuz", "f8E4M3FNUZ": "float8_e4m3fnuz"}


@cache
def adapted_to(case: Case) -> Any:
    """Each case is adapted when it is called, since most runs have none of them."""
    for name in filter(None, (case.src, case.src2, case.dst)):
        if name not in _TYPES:
            raise NotImplementedError(f"torchao has no {name}")
    to_case = partial(adapt, op=case.op, src=case.src, dst=case.dst)
    if case.op == "fp8.dot.block":
        if case.dst != "f32":
            raise NotImplementedError("torchao would round its 128 x 128 weights to that type")
        tiles = {"n": 128, "k": 128}
        return to_case(weight_only_product, src2=case.src2, activations="f32", multiples=tiles)
    if case.op in FP8_DOTS:
        return to_case(partial(fp8_product, case), src2=case.src2)
    words = case.op.split(".")
    if words[-1] == "dot":
        return to_case(partial(product, case), src2=case.src2, scale_layout="swizzled")

    function = partial(quantize if words[1] == "quantize" else dequantize, case)
    if words[2] == "fp8":
        rows, columns = FP8_TILES[words[3]]
        return to_case(function, multiples={"m": rows or 1, "k": columns or 1})
    if case.src == "f16":
        raise NotImplementedError("torchao quantises only bf16 and f32 into MX and NVFP4")
    layout = "swizzled" if _is_swizzled(case) else "rows"
    return to_case(function, scale_layout=layout, multiples={"k": 32 if words[2] == "mx" else 16})


def _is_swizzled(case: Case) -> bool:
    """The backend has one route, so the cases share the two layouts between them."""
    return case.op.endswith("dot") or "bf16" in (case.src, case.dst)


def quantize(case: Case, x: Any, tensor_scale: Any = None) -> tuple[Any, Any]:
    element, swizzled = dtype(_TYPES[case.dst]), _is_swizzled(case)
    match case.op.split(".")[2:]:
        case ["mx", rule]:
            mode = ScaleCalculationMode(rule)
            tensor = MXTensor.to_mx(x, element, 32, mode, is_swizzled_scales=swizzled)
        case ["fp8", "tensor"]:
            tensor = Float8Tensor.from_hp(x, element, granularity.PerTensor())
        case ["fp8", "row"]:
            tensor = Float8Tensor.from_hp(x, element, granularity.PerRow())
        case ["fp8", recipe]:
            tensor = Float8Tensor.from_hp(x, element, granularity.PerBlock(FP8_TILES[recipe]))
        case _:
            tensor = NVFP4Tensor.to_nvfp4(x, 16, tensor_scale.squeeze(), None, swizzled)
    return tensor.qdata, tensor.scale


def dequantize(case: Case, x: Any, scale: Any, tensor_scale: Any = None) -> Any:
    if ".fp8." in case.op:
        return Float8Tensor(x, scale, dtype=dtype(WIDE[case.dst])).dequantize()
    return _blocks(case, case.src, x, scale, tensor_scale).dequantize()


def product(case: Case, x: Any, y: Any, scale: Any, y_scale: Any) -> Any:
    left, right = _blocks(case, case.src, x, scale), _blocks(case, case.src2, y, y_scale).t()
    # torchao infers a transpose from strides. A single row is contiguous either way.
    if right.shape != (left.shape[1], len(y)):
        raise NotImplementedError("torchao's MXTensor cannot transpose one row of FP4")
    return torch.mm(left, right)


def fp8_product(case: Case, x: Any, y: Any, scale: Any, y_scale: Any) -> Any:
    if y.shape == (128, 128) and case.op == "fp8.dot.tensor":
        raise NotImplementedError("torchao takes a 128 x 128 weight's one scale for a block's")

    def tensor(data: Any, scales: Any) -> Any:
        tile = [len(data) // len(scales), data.shape[1]]
        return Float8Tensor(data, scales, tile, Float8MMConfig(), dtype=dtype(WIDE[case.dst]))

    return torch.nn.functional.linear(tensor(x, scale), tensor(y, y_scale))


def weight_only_product(x: Any, y: Any, y_scale: Any) -> Any:
    """With blocks on both sides torchao would call a Triton kernel, which needs a GPU."""
    return torch.nn.functional.linear(x, Float8Tensor(y, y_scale, [128, 128], dtype=x.dtype))


def _blocks(case: Case, element: str, data: Any, scale: Any, tensor_scale: Any = None) -> Any:
    """An MXTensor or an NVFP4Tensor, which dequantises into the case's `dst`."""
    wide, swizzled = dtype(WIDE[case.dst]), _is_swizzled(case)
    if data.dtype == torch.float4_e2m1fn_x2:
        data = data.view(torch.uint8)
    if swizzled:  # torchao stores each tile of 128 rows as 32 rows.
        scale = scale.view(32 * ceil(len(data) / 128), -1)
    if "nvfp4" in case.op:
        per_tensor = None if tensor_scale is None else tensor_scale.squeeze()
        return NVFP4Tensor(data, scale, 16, wide, per_tensor, is_swizzled_scales=swizzled)
    emulated = KernelPreference.EMULATED  # The other kernels need a GPU.
    return MXTensor(data, scale, dtype(ELEMENTS[element]), 32, wide, emulated, None, swizzled)
