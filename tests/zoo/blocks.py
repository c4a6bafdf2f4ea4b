"""MX and NVFP4 blocks, with scales chosen or applied wrongly."""

import numpy as np

from zoo.parts import E2M1, E4M3, E8M0, case, cast, f32, fault, widen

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


@fault("Block scale", FLOOR, IGNORES + "negative elements")
def forgets_the_absolute_value(bug, x):
    return floor_code(largest(np.where(bug & (x >> 31 == 1), 0, x)))


@fault("Block scale", FLOOR, IGNORES + "its last element")
def stops_one_short(bug, x):
    return floor_code(largest(x[:, : 32 - bug]))


@fault("Block scale", FLOOR, "NaN lost")
def reduces_with_fmax(bug, x):
    values = np.abs(f32(x))
    return floor_code(np.where(bug & np.isnan(values), 0, values).max(axis=1))


@fault("Overflow", case("mx.quantize", "f32", "f8E4M3FN"), "overflow policy: gives NaN")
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
