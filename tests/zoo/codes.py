"""Conversions that misread codes or scales."""

import numpy as np

from zoo.parts import BF16, E2M1, E4M3, E4M3UZ, E5M2, E8M0, case, cast, f32, fault, to_odd, widen

NORMAL_FORMULA = "normal formula applied to subnormal codes"


@fault("Subnormals", case("extf", "f8E4M3FN", "f16"), NORMAL_FORMULA)
def fields_are_shifted_and_rebiased(bug, x):
    wide = x.astype(np.uint16)
    bits = wide >> 7 << 15 | ((wide & 0x7F) << 7) + 0x2000
    by_formula = (x & 0x7F != 0x7F) & (bug | (x & 0x78 != 0))
    return np.where(by_formula, bits, cast(widen(x, E4M3), np.float16))


@fault("Special codes", case("extf", "f8E4M3FNUZ", "f32"), "NaN lost")
def fnuz_nan_is_negative_zero(bug, x):
    values = widen(x & 0x7F, E4M3UZ) * np.where(x >> 7, -1, 1)
    return cast(values if bug else np.where(x == 0x80, np.nan, values), np.float32)


@fault("Special codes", case("extf", "f8E4M3FN", "f32"), "NaN lost")
def only_the_positive_nan_is_known(bug, x):
    values = np.where(x == 0xFF, np.float32(-480), widen(x, E4M3))
    return cast(np.where(x & (0xFF if bug else 0x7F) == 0x7F, np.nan, values), np.float32)


@fault("Special codes", case("truncf", "f32", "f8E5M2"), "NaN lost")
def nan_payload_is_truncated(bug, x):
    special = (x >> 24 & 0x80 | 0x7C | x >> 21 & 3 | (0 if bug else 2)).astype(np.uint8)
    return np.where(np.isnan(f32(x)), special, cast(f32(x), E5M2))


@fault("Special codes", case("extf", "f4E2M1FN", "f32"), "sign lost")
def table_has_two_positive_zeros(bug, x):
    table = [0, 0.5, 1, 1.5, 2, 3, 4, 6, 0 if bug else -0.0, -0.5, -1, -1.5, -2, -3, -4, -6]
    return cast(np.array(table)[x], np.float32)


@fault(
    "Special codes", case("truncf", "f32", "f8E4M3FN"), "wrong FP8 family: written as f8E4M3FNUZ"
)
def fnuz_in_place_of_ocp(bug, x):
    return cast(f32(x), E4M3UZ if bug else E4M3)


@fault("Special codes", case("extf", "f8E4M3FNUZ", "bf16"), "wrong bias: read with 7")
def fnuz_with_the_ocp_bias(bug, x):
    exponent, mantissa = (x >> 3 & 15).astype(int), x & 7
    size = (mantissa / 8 + (exponent > 0)) * 2.0 ** (np.maximum(exponent, 1) - (7 if bug else 8))
    return cast(np.where(x == 0x80, np.nan, np.where(x >> 7, -size, size)), BF16)


@fault(
    "Scale 0 and 255",
    case("scaling_extf", "f4E2M1FN", "f32"),
    "scale 0 misread as zero",
    "scale 255 misread as Inf",
)
def scale_is_shifted_into_an_f32(bug, x, scale):
    factor = f32(scale.astype(np.uint32) << 23) if bug else widen(scale, E8M0)
    return cast(widen(x, E2M1) * factor, np.float32)


@fault("Scale 0 and 255", case("scaling_truncf", "f32", "f8E5M2"), "scale 255 misread as 2^128")
def scale_goes_to_ldexp(bug, x, scale):
    quotient = np.ldexp(f32(x).astype(np.float64), 127 - scale.astype(np.int32))
    return cast(to_odd(quotient if bug else np.where(scale == 255, np.nan, quotient)), E5M2)


@fault("Scale 0 and 255", case("extf", "f8E8M0FNU", "f32"), "scale 0 misread as zero")
def least_scale_is_not_made_subnormal(bug, x):
    bits = np.maximum(x.astype(np.uint32) << 23, 0 if bug else 1 << 22)
    return np.where(x == 255, 0x7FC00000, bits)


@fault(
    "Float scales",
    case("scaling_extf", "f8E4M3FN", "f32", suffix="f32"),
    "scale's mantissa ignored",
)
def scale_is_masked_to_its_exponent(bug, x, scale):
    return cast(widen(x, E4M3) * f32(scale & 0x7F800000 if bug else scale), np.float32)


@fault("Special codes", case("extf", "f8E5M2", "bf16"), "NaN lost", "Inf lost")
def rebiases_the_top_exponent_too(bug, x):
    """As in Triton on a GPU: the fields are shifted into a bf16, which is multiplied by 2^112."""
    wide = x.astype(np.uint16)
    shifted = (wide >> 7 << 15 | (wide & 0x7F) << 5).view(BF16).astype(np.float32)
    return cast(shifted * np.float32(2.0**112) if bug else widen(x, E5M2), BF16)


@fault("Special codes", case("extf", "f8E8M0FNU", "f32"), "the top bit is read as a sign")
def every_float_has_a_sign(bug, x):
    size = np.where(x & 0x7F == 0x7F, np.nan, widen(x & 0x7F, E8M0))
    return cast(np.where(x >> 7, -size, size) if bug else widen(x, E8M0), np.float32)
