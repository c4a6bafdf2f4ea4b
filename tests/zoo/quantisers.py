"""Quantisers that choose their own scale, and return it with their elements."""

import numpy as np

from zoo.blocks import floor_code, largest
from zoo.parts import BF16, E2M1, E4M3, E8M0, case, cast, f32, fault, to_odd, widen

MXFP4 = case("mx.encode.floor", "f32", "f4E2M1FN")
MXFP8 = case("mx.encode.rceil", "f32", "f8E4M3FN")
NVFP4 = case("nvfp4.encode", "f32", "f4E2M1FN", "nvfp4")
DISAGREE = "Scale and elements disagree"
ANOTHER = "elements made with another scale than the stored one: "


def elements(values, dtype=E2M1):
    limit = 6 if dtype is E2M1 else 448
    return cast(to_odd(np.clip(values, -limit, limit).astype(np.float64)), dtype)


def divided(x, factor):
    return f32(x).astype(np.float64) / factor[:, None]


def mx(x, scale, dtype=E2M1):
    return np.column_stack([scale, elements(divided(x, widen(scale, E8M0)), dtype)])


def rceil_exponent(x):
    return np.ceil(np.log2((largest(x) / np.float32(448)).astype(np.float64)))


def rceil_code(x):
    return (np.clip(rceil_exponent(x), -127, 127) + 127).astype(np.uint8)


def ties_away(values):
    return values * (1 + 2.0**-40)


@fault(DISAGREE, MXFP8, ANOTHER + "the unrounded one")
def rounds_only_the_stored_scale(bug, x):
    blocks = mx(x, rceil_code(x), E4M3)
    if bug:
        exact = np.maximum(largest(x).astype(np.float64), 1e-300) / 448
        blocks[:, 1:] = elements(divided(x, exact), E4M3)
    return blocks


@fault(DISAGREE, MXFP4, ANOTHER + "twice it")
def forgets_an_offset_in_one_place(bug, x):
    scale = floor_code(largest(x))
    return np.column_stack([scale, mx(x, scale + bug)[:, 1:]])


@fault("Scale arithmetic", MXFP4, "log2 taken in f32")
def takes_log2_in_f32(bug, x):
    exponent = np.floor(np.log2(largest(x).astype(np.float32 if bug else np.float64))) - 2
    return mx(x, (np.clip(exponent, -127, 127) + 127).astype(np.uint8))


@fault("Scale arithmetic", MXFP8, "scale's exponent wraps")
def never_clamps_the_exponent(bug, x):
    exponent = np.nan_to_num(rceil_exponent(x), neginf=-127, posinf=127).astype(int)
    return mx(x, (exponent + 127).astype(np.uint8) if bug else rceil_code(x), E4M3)


@fault("Scale arithmetic", MXFP8, "scale cast to f16")
def divides_by_an_f16_scale(bug, x):
    scale = rceil_code(x)
    factor = widen(scale, E8M0).astype(np.float16 if bug else np.float32)
    return np.column_stack([scale, elements(divided(x, factor), E4M3)])


@fault(
    "Scale arithmetic",
    MXFP4,
    "another scale rule: it steps up between mantissas of 1.75000012 and 1.99999988",
)
def reduces_in_bf16(bug, x):
    """This table has too few maxima under a power of two to show the type."""
    return mx(x, floor_code(largest(x).astype(BF16 if bug else np.float32).astype(np.float32)))


@fault("Block scale", MXFP4, "scale rule: rceil")
def follows_another_rule(bug, x):
    exponent = np.ceil(np.log2((largest(x) / np.float32(6)).astype(np.float64)))
    rceil = (np.clip(exponent, -127, 127) + 127).astype(np.uint8)
    return mx(x, rceil if bug else floor_code(largest(x)))


@fault("Ties", MXFP4, "ties round away from zero")
def mx_ties_go_away(bug, x):
    scale = floor_code(largest(x))
    values = divided(x, widen(scale, E8M0))
    return np.column_stack([scale, elements(ties_away(values) if bug else values)])


@fault("Packing", MXFP4, "ggml's nibble order")
def packs_as_ggml_does(bug, x):
    blocks = mx(x, floor_code(largest(x)))
    if bug:
        blocks[:, 1:] = np.stack([blocks[:, 1:17], blocks[:, 17:]], axis=2).reshape(-1, 32)
    return blocks


def wanted_scale(x, tensor_scale):
    return largest(x).astype(np.float64) / 6 / f32(tensor_scale)


def nvfp4(x, tensor_scale, scale, factor=None, change=lambda values: values):
    """In f64. The elements are made with `factor`, if that is not the stored scale."""
    factor = widen(scale, E4M3) if factor is None else factor
    values = divided(x, factor.astype(np.float64) * f32(tensor_scale))
    return np.column_stack([scale, elements(change(values))])


@fault(DISAGREE, NVFP4, ANOTHER + "the unrounded one")
def divides_before_rounding_the_scale(bug, x, tensor_scale):
    wanted = wanted_scale(x, tensor_scale)
    return nvfp4(x, tensor_scale, elements(wanted, E4M3), wanted if bug else None)


@fault(DISAGREE, NVFP4, ANOTHER + "the clamped one")
def clamps_only_the_divisor(bug, x, tensor_scale):
    scale = elements(wanted_scale(x, tensor_scale), E4M3)
    return nvfp4(x, tensor_scale, scale, np.maximum(widen(scale, E4M3), 2.0**-6) if bug else None)


@fault("Ties", NVFP4, "ties round away from zero")
def nvfp4_ties_go_away(bug, x, tensor_scale):
    scale = elements(wanted_scale(x, tensor_scale), E4M3)
    return nvfp4(x, tensor_scale, scale, change=ties_away if bug else lambda values: values)


@fault("Block scale", NVFP4, "in the scale: rounds toward zero or downward")
def truncates_the_scale(bug, x, tensor_scale):
    wanted = np.clip(wanted_scale(x, tensor_scale), 2.0**-6, 448)
    truncated = f32(to_odd(wanted).view(np.uint32) & 0xFFF00000)
    return nvfp4(x, tensor_scale, elements(truncated if bug else wanted, E4M3))


@fault("Subnormals", NVFP4, "subnormal scales flushed")
def flushes_subnormal_scales(bug, x, tensor_scale):
    scale = elements(wanted_scale(x, tensor_scale), E4M3)
    return nvfp4(x, tensor_scale, np.where(bug & (scale < 8), 0, scale).astype(np.uint8))


@fault("Block scale", NVFP4, "the block's maximum ignores its last element")
def reduces_fifteen_elements(bug, x, tensor_scale):
    return nvfp4(x, tensor_scale, elements(wanted_scale(x[:, : 16 - bug], tensor_scale), E4M3))


@fault("Block scale", NVFP4, "the scale is the maximum over 4")
def leaves_headroom_over_the_largest_element(bug, x, tensor_scale):
    wanted = wanted_scale(x, tensor_scale) * (1.5 if bug else 1)
    return nvfp4(x, tensor_scale, elements(wanted, E4M3))


@fault("Block scale", MXFP8, "the scale is 2^1 times the right one")
def has_a_bias_of_128(bug, x):
    return mx(x, (np.clip(rceil_exponent(x) + bug, -127, 127) + 127).astype(np.uint8), E4M3)
