"""Quantisers and dequantisers of whole matrices, on numpy arrays of their own float types.

Each function takes `bug` first. Without it, the function is right.
"""

from dataclasses import dataclass, field
from functools import partial

import ml_dtypes
import numpy as np

BF16, E2M1, E4M3 = ml_dtypes.bfloat16, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e4m3fn

MXFP4 = {"op": "tensor.quantize.mx.floor", "src": "bf16", "dst": "e2m1"}
MXFP8 = {"op": "tensor.quantize.mx.floor", "src": "f32", "dst": "e4m3fn"}
NVFP4 = {"op": "tensor.quantize.nvfp4", "src": "bf16"}
FROM_MXFP4 = {"op": "tensor.dequantize.mx", "src": "e2m1", "dst": "f32"}
FROM_NVFP4 = {"op": "tensor.dequantize.nvfp4", "dst": "bf16"}
TILES = {"tensor": (0, 0), "row": (1, 0), "1x128": (1, 128), "128x128": (128, 128)}


def fp8(recipe, src="bf16"):
    return {"op": f"tensor.quantize.fp8.{recipe}", "src": src, "dst": "e4m3fn"}


def from_fp8(recipe):
    return {"op": f"tensor.dequantize.fp8.{recipe}", "src": "e4m3fn", "dst": "bf16"}


@dataclass(frozen=True)
class TensorFault:
    function: object
    cause: str
    keywords: dict = field(hash=False)
    route: str = "main"

    def kernel(self, *, bug):
        return partial(self.function, bug)


TENSOR_FAULTS = {}


def fault(cause, keywords, route="main", **more):
    def register(function):
        TENSOR_FAULTS[function.__name__] = TensorFault(function, cause, keywords | more, route)
        return function

    return register


def maxima(x, rows, columns):
    sizes = np.abs(x.astype(np.float32))
    sizes = np.maximum.reduceat(sizes, range(0, x.shape[1], columns or x.shape[1]), axis=1)
    return np.maximum.reduceat(sizes, range(0, len(x), rows or len(x)), axis=0)


def each(values, shape, rows, columns):
    wide = values.repeat(rows or shape[0], axis=0).repeat(columns or shape[1], axis=1)
    return wide[: shape[0], : shape[1]]


def narrow(values, dtype):
    limit = float(ml_dtypes.finfo(dtype).max)
    return np.clip(values, -limit, limit).astype(np.float32).astype(dtype)


def floor_codes(amax, dtype=E2M1):
    exponent = np.frexp(amax.astype(np.float64))[1] - np.frexp(float(ml_dtypes.finfo(dtype).max))[1]
    return np.where(amax > 0, np.clip(exponent + 127, 0, 254), 0).astype(np.uint8)


def powers(codes):
    return np.ldexp(1.0, codes.view(np.uint8).astype(int) - 127)


def mx_under(x, scales, dtype=E2M1):
    return narrow(x.astype(np.float64) / each(powers(scales), x.shape, 1, 32), dtype)


def mx(x, dtype=E2M1):
    scales = floor_codes(maxima(x, 1, 32), dtype)
    return mx_under(x, scales, dtype), scales


def nvfp4(x, tensor_scale):
    scales = narrow(np.maximum(maxima(x, 1, 16) / 6 / tensor_scale, 2.0**-6), E4M3)
    divisors = each(scales.astype(np.float32) * tensor_scale, x.shape, 1, 16)
    return narrow(x.astype(np.float32) / divisors, E2M1), scales


def fp8_scales(x, tile):
    return np.maximum(maxima(x, *tile), np.float32(1e-4)) / np.float32(448)


def fp8_under(x, scales, tile):
    return narrow(x.astype(np.float32) / each(scales, x.shape, *tile), E4M3), scales


def swizzle(scales, nesting=(0, 3, 2, 1, 4)):
    padded = np.pad(scales.view(np.uint8), [(0, -len(scales) % 128), (0, -scales.shape[1] % 4)])
    return padded.reshape(len(padded) // 128, 4, 32, -1, 4).transpose(nesting).ravel()


def unswizzle(flat, shape, nesting=(0, 3, 2, 1, 4)):
    digits = (-(-shape[0] // 128), 4, 32, -(-shape[1] // 4), 4)
    tiles = flat.view(np.uint8).reshape([digits[digit] for digit in nesting])
    return tiles.transpose(np.argsort(nesting)).reshape(digits[0] * 128, -1)[: shape[0], : shape[1]]


def as_if_contiguous(x):
    strides = (x.shape[1] * x.itemsize, x.itemsize)
    return np.lib.stride_tricks.as_strided(x.view(f"u{x.itemsize}"), x.shape, strides).view(x.dtype)


def from_mx(x, scale):
    return (x.astype(np.float64) * each(powers(scale), x.shape, 1, 32)).astype(np.float32)


def with_nan_scales(values, scale):
    return np.where(each(scale.view(np.uint8) == 255, values.shape, 1, 32), np.nan, values)


@fault("the scales are transposed", MXFP4)
def transposes_its_scales(bug, x):
    codes, scales = mx(x)
    return codes, scales.T.reshape(scales.shape) if bug else scales


@fault("the scales are transposed", fp8("128x128"))
def transposes_the_scales_of_tiles(bug, x):
    codes, scales = fp8_under(x, fp8_scales(x, (128, 128)), (128, 128))
    return codes, scales.T.reshape(scales.shape) if bug else scales


@fault("the loop along K never advances", MXFP4)
def never_advances(bug, x):
    return mx(x[:, np.arange(x.shape[1]) % 32] if bug else x)


@fault("another swizzle: tiles follow each other down the rows", MXFP4, scale_layout="swizzled")
def has_its_tiles_in_columns(bug, x):
    codes, scales = mx(x)
    return codes, swizzle(scales, (3, 0, 2, 1, 4)) if bug else swizzle(scales)


@fault("another swizzle or order", NVFP4, scale_layout="swizzled", multiples={"m": 128, "k": 64})
def has_a_swizzle_of_its_own(bug, x, tensor_scale):
    codes, scales = nvfp4(x, tensor_scale)
    return codes, swizzle(scales, (0, 3, 4, 2, 1)) if bug else swizzle(scales)


@fault(
    "strides ignored: those of column-major inputs",
    MXFP4,
    "transposed",
    routes=["main", "transposed"],
)
def ignores_a_transpose(bug, x):
    return mx(as_if_contiguous(x) if bug else x)


@fault("strides ignored: those of a window", fp8("row"), "sliced", routes=["main", "sliced"])
def ignores_the_stride_of_rows(bug, x):
    x = as_if_contiguous(x) if bug else x
    return fp8_under(x, fp8_scales(x, (1, 0)), (1, 0))


@fault("the maximum is taken over the whole row", MXFP8)
def takes_the_maximum_of_the_row(bug, x):
    amax = maxima(x, 1, 32)
    scales = floor_codes(
        np.broadcast_to(amax.max(axis=1, keepdims=True), amax.shape) if bug else amax, E4M3
    )
    return mx_under(x, scales, E4M3), scales


@fault("blocks span rows", MXFP4)
def lets_blocks_span_rows(bug, x):
    if not bug:
        return mx(x)
    codes, scales = mx(x.reshape(1, -1))
    return codes.reshape(x.shape), scales[0, np.arange(x.size).reshape(x.shape)[:, ::32] // 32]


@fault("another block's scale: the one before", MXFP4)
def divides_by_the_scale_before(bug, x):
    scales = mx(x)[1]
    return mx_under(x, np.roll(scales, 1, axis=1) if bug else scales), scales


@fault("another row's scale: from the first 128 rows", fp8("1x128"), multiples={"m": 128, "k": 128})
def forgets_the_tile_of_its_scales(bug, x):
    scales = fp8_scales(x, (1, 128))
    return fp8_under(x, scales[np.arange(len(x)) % 128] if bug else scales, (1, 128))


@fault("the maximum is taken over the first tile", fp8("tensor"))
def never_reduces_across_tiles(bug, x):
    return fp8_under(x, fp8_scales(x[:128, :128] if bug else x, (0, 0)), (0, 0))


@fault("ignores the columns past the last whole 128", fp8("row"))
def leaves_the_tail_out_of_its_maximum(bug, x):
    seen = (
        np.where(np.arange(x.shape[1]) < x.shape[1] // 128 * 128, x, x.dtype.type(0)) if bug else x
    )
    return fp8_under(x, fp8_scales(seen, (1, 0)), (1, 0))


@fault("only the short last block of a row is wrong", NVFP4)
def never_writes_a_short_block(bug, x, tensor_scale):
    codes, scales = nvfp4(x, tensor_scale)
    if bug:
        codes[:, x.shape[1] // 16 * 16 :] = 0
    return codes, scales


@fault("swapped nibbles", MXFP4, packing="low_first")
def packs_the_high_nibble_first(bug, x):
    codes, scales = mx(x)
    first, second = codes.view(np.uint8)[:, 0::2], codes.view(np.uint8)[:, 1::2]
    return first << 4 | second if bug else first | second << 4, scales


@fault("ties round toward zero", MXFP4)
def rounds_ties_toward_zero(bug, x):
    scales = mx(x)[1]
    return mx_under(x.astype(np.float64) * (1 - 2.0**-20) if bug else x, scales), scales


@fault("scale rule: floor", MXFP4, op="tensor.quantize.mx.ceil")
def follows_another_rule(bug, x):
    amax = maxima(x, 1, 32).astype(np.float64)
    scales = floor_codes(amax if bug else amax * (2 - 2.0**-30))
    return mx_under(x, scales), scales


@fault("a block of zeros becomes NaN", fp8("row"))
def divides_zero_by_zero(bug, x):
    return fp8_under(x, maxima(x, 1, 0) / np.float32(448) if bug else fp8_scales(x, (1, 0)), (1, 0))


@fault("a block of zeros becomes NaN", fp8("tensor"))
def divides_a_tensor_of_zeros_by_zero(bug, x):
    return fp8_under(x, maxima(x, 0, 0) / np.float32(448) if bug else fp8_scales(x, (0, 0)), (0, 0))


@fault("the scale is rounded to bf16", fp8("1x128"))
def keeps_its_scale_in_bf16(bug, x):
    scales = fp8_scales(x, (1, 128))
    return fp8_under(x, scales.astype(BF16).astype(np.float32) if bug else scales, (1, 128))


@fault("double rounding through bf16", fp8("row"))
def rounds_its_quotients_to_bf16(bug, x):
    scales = fp8_scales(x, (1, 0))
    quotients = x.astype(np.float32) / scales
    return narrow(quotients.astype(BF16) if bug else quotients, E4M3), scales


@fault("steps in bf16", NVFP4)
def divides_its_maximum_by_6_in_bf16(bug, x, tensor_scale):
    sixth = maxima(x, 1, 16) / 6
    sixth = sixth.astype(BF16).astype(np.float32) if bug else sixth
    scales = narrow(np.maximum(sixth / tensor_scale, 2.0**-6), E4M3)
    divisors = each(scales.astype(np.float32) * tensor_scale, x.shape, 1, 16)
    return narrow(x.astype(np.float32) / divisors, E2M1), scales


@fault("the scale is the maximum over 416", fp8("row"))
def leaves_a_margin_under_the_largest_value(bug, x):
    return fp8_under(x, fp8_scales(x, (1, 0)) * np.float32(448 / 416 if bug else 1), (1, 0))


@fault("every scale is NaN", MXFP4)
def never_writes_its_scales(bug, x):
    codes, scales = mx(x)
    return codes, np.full_like(scales, 0xFF) if bug else scales


@fault("another floor", fp8("row"))
def puts_a_high_floor_under_its_scale(bug, x):
    return fp8_under(x, np.maximum(fp8_scales(x, (1, 0)), np.float32(1e-5 if bug else 0)), (1, 0))


@fault("about 1e-06 is added to the maximum", fp8("1x128"))
def adds_an_epsilon(bug, x):
    scales = (maxima(x, 1, 128) + np.float32(1e-6)) / 448 if bug else fp8_scales(x, (1, 128))
    return fp8_under(x, scales, (1, 128))


@fault("the unrounded one", NVFP4)
def divides_by_the_unrounded_scale(bug, x, tensor_scale):
    codes, scales = nvfp4(x, tensor_scale)
    exact = np.clip(maxima(x, 1, 16) / 6, tensor_scale / 64, tensor_scale * 448)
    unrounded = narrow(x.astype(np.float32) / each(exact, x.shape, 1, 16), E2M1)
    return unrounded if bug else codes, scales


@fault("the scale is cut to a power of two", fp8("128x128", "f32"))
def cuts_its_scale_to_a_power_of_two(bug, x):
    scales = fp8_scales(x, (128, 128))
    return fp8_under(x, np.exp2(np.floor(np.log2(scales))) if bug else scales, (128, 128))


@fault("the scale is inverted", fp8("tensor", "f16"))
def stores_the_reciprocal(bug, x):
    codes, scales = fp8_under(x, fp8_scales(x, (0, 0)), (0, 0))
    return codes, 1 / scales if bug else scales


@fault("rounds toward zero", fp8("1x128", "f32"))
def truncates_its_elements(bug, x):
    scales = fp8_scales(x, (1, 128))
    quotients = x / each(scales, x.shape, 1, 128)
    codes = narrow(quotients, E4M3)
    if bug:
        codes.view(np.uint8)[np.abs(codes.astype(np.float32)) > np.abs(quotients) * 1.000001] -= 1
    return codes, scales


@fault("the tensor scale is the tensor's own maximum over 2688", NVFP4)
def computes_its_own_tensor_scale(bug, x, tensor_scale):
    own = np.maximum(maxima(x, 0, 0), np.float32(1e-20)) / np.float32(2688)
    return nvfp4(x, own if bug else tensor_scale)


@fault("the scales' rows are padded to 4", FROM_MXFP4)
def reads_its_scales_at_a_padded_stride(bug, x, scale):
    if bug:
        places = np.arange(len(x))[:, None] * (-(-scale.shape[1] // 4) * 4) + np.arange(
            scale.shape[1]
        )
        scale = np.ascontiguousarray(scale).view(np.uint8).take(places, mode="clip")
    return with_nan_scales(from_mx(x, scale), scale)


@fault("another swizzle: a tile's rows are not interleaved", FROM_MXFP4, scale_layout="swizzled")
def reads_tiles_row_by_row(bug, x, scale):
    shape = (len(x), -(-x.shape[1] // 32))
    scale = unswizzle(scale, shape, (0, 3, 1, 2, 4)) if bug else unswizzle(scale, shape)
    return with_nan_scales(from_mx(x, scale), scale)


@fault("tensor scale ignored", FROM_NVFP4)
def leaves_out_the_tensor_scale(bug, x, scale, tensor_scale):
    values = x.astype(np.float32) * each(scale.astype(np.float32), x.shape, 1, 16)
    return (values if bug else values * tensor_scale).astype(BF16)


@fault("another block's scale: the first one's", from_fp8("128x128"))
def never_steps_through_its_scales(bug, x, scale):
    scale = np.broadcast_to(scale[:, :1], scale.shape) if bug else scale
    return (x.astype(np.float32) * each(scale, x.shape, 128, 128)).astype(BF16)


@fault("scale cast to bf16", from_fp8("row"))
def multiplies_in_bf16(bug, x, scale):
    scale = scale.astype(BF16).astype(np.float32) if bug else scale
    return (x.astype(np.float32) * scale).astype(BF16)
