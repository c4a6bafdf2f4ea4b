"""MX and NVFP4 blocks, with scales chosen or applied wrongly."""

import numpy as np

from zoo.parts import BF16, E2M1, E4M3, E8M0, case, cast, f32, fault, to_precision, widen

FLOOR = case("mx.scale.floor", "f32", "f4E2M1FN")
IGNORES = "the block's maximum ignores "


def floor_code(maximum, top_exponent=2):
    exponent = np.where(maximum > 0, np.frexp(maximum)[1] - 1 - top_exponent, -127)
    return np.where(np.isnan(maximum), 255, np.clip(exponent, -127, 127) + 127).astype(np.uint8)


def largest(x):
    return np.abs(f32(x)).max(axis=1)


@fault("Block scale", FLOOR, "scale rule: floor of the maximum over the largest element")
def divides_by_six_before_taking_the_exponent(bug, x):
    return floor_code(largest(x) / np.float32(6), 0) if bug else floor_code(largest(x))


@fault("Block scale", FLOOR, "scale rule: even")
def rounds_the_maximum_first(bug, x):
    maximum = largest(x).astype(np.float64)
    return floor_code(maximum * np.where(bug & (np.frexp(maximum)[0] >= 0.875), 2, 1))


@fault("Block scale", FLOOR, "the scale is 2^-2 times the right one")
def subtracts_the_top_exponent_twice(bug, x):
    return floor_code(largest(x), 4 if bug else 2)


@fault(
    "Block scale",
    case("mx.scale.even", "f32", "f8E4M3FN"),
    "another scale rule: it steps up between mantissas of 1.75000024 and 1.93749976",
)
def follows_tosas_draft(bug, x):
    maximum = largest(x).astype(np.float64)
    steps_up = np.frexp(maximum)[0] > 464 / 512 if bug else np.frexp(maximum)[0] >= 496 / 512
    return floor_code(maximum * (1 + steps_up), 8)


@fault(
    "Block scale",
    FLOOR,
    "another scale rule: it steps up at a mantissa of 1.5, and is 2^1 times floor's below that",
)
def rounds_to_the_nearest_power_and_leaves_headroom(bug, x):
    maximum = largest(x).astype(np.float64)
    return floor_code(maximum * np.where(np.frexp(maximum)[0] >= 0.75, 4, 2) if bug else maximum)


@fault("Block scale", FLOOR, IGNORES + "negative elements")
def forgets_the_absolute_value(bug, x):
    return floor_code(largest(np.where(bug & (x >> 31 == 1), 0, x)))


@fault("Block scale", FLOOR, IGNORES + "its last element")
def stops_one_short(bug, x):
    return floor_code(largest(x[:, : 32 - bug]))


@fault("Block scale", case("mx.scale.floor", "f32", "f4E2M1FN", "torchao"), "NaN lost")
def reduces_with_fmax(bug, x):
    values = np.abs(f32(x))
    return floor_code(np.where(bug & np.isnan(values), 0, values).max(axis=1))


@fault("Overflow", case("mx.quantize", "f32", "f8E4M3FN"), "no clamp: overflow gives NaN")
def does_not_clamp_the_elements(bug, x, scale):
    values = f32(x).astype(np.float64) / widen(scale, E8M0)[:, None]
    return cast(values if bug else np.clip(values, -448, 448), E4M3)


@fault(
    "Block scale",
    case("nvfp4.dequantize.two_level", "f4E2M1FN", "f32", "torchao"),
    "tensor scale ignored",
)
def has_only_one_level(bug, x, scale, tensor_scale):
    factor = widen(scale, E4M3) * (1 if bug else f32(tensor_scale))
    return cast(widen(x, E2M1) * factor[:, None], np.float32)


@fault("Scale arithmetic", case("mx.scale.rceil", "f32", "f8E4M3FN"), "log2 taken in f32")
def rounds_log2_up_in_f32(bug, x):
    quotient = largest(x) / np.float32(448)
    exponent = np.ceil(np.log2(quotient if bug else quotient.astype(np.float64)))
    return (np.clip(exponent, -127, 127) + 127).astype(np.uint8)


@fault("Scale arithmetic", case("mx.dequantize", "f4E2M1FN", "f32"), "scale cast to f16")
def keeps_the_scale_in_f16(bug, x, scale):
    factor = widen(scale, E8M0).astype(np.float16 if bug else np.float32)
    return cast(widen(x, E2M1) * factor[:, None], np.float32)


@fault("Packing", case("mx.dequantize", "f4E2M1FN", "bf16"), "ggml's nibble order")
def unpacks_as_ggml_does(bug, x, scale):
    codes = np.hstack([x[:, 0::2], x[:, 1::2]]) if bug else x
    return cast(widen(codes, E2M1) * widen(scale, E8M0)[:, None], BF16)


PER_TENSOR = case("scaling_truncf", "f32", "f8E4M3FN", "per-tensor", suffix="f32")


@fault("Real-valued scale", PER_TENSOR, "scale's mantissa ignored")
def subtracts_the_scales_exponent(bug, x, scale):
    return cast(np.clip(f32(x) / f32(scale & 0x7F800000 if bug else scale), -448, 448), E4M3)


@fault("Real-valued scale", PER_TENSOR, "scale cast to bf16")
def keeps_the_scale_in_the_models_type(bug, x, scale):
    factor = f32(scale).astype(BF16 if bug else np.float32).astype(np.float32)
    return cast(np.clip(f32(x) * (1 / factor), -448, 448), E4M3)


@fault("Real-valued scale", PER_TENSOR, "scale cast to a type with 5 mantissa bits")
def sends_the_scale_down_a_narrow_bus(bug, x, scale):
    factor = f32(to_precision(scale, 5) if bug else scale)
    return cast(np.clip(f32(x) / factor, -448, 448), E4M3)


@fault("Real-valued scale", PER_TENSOR, "scale inverted")
def takes_the_scale_for_its_reciprocal(bug, x, scale):
    return cast(np.clip(f32(x) * f32(scale) if bug else f32(x) / f32(scale), -448, 448), E4M3)
