"""Narrowings that round, underflow or overflow wrongly."""

import numpy as np

from zoo.parts import (
    BF16,
    E2M1,
    E4M3,
    E4M3UZ,
    E5M2,
    E5M2UZ,
    case,
    cast,
    f32,
    fault,
    nearest_even,
    to_e4m3,
    to_odd,
    to_precision,
    truncate,
)

TO_E4M3 = case("truncf", "f32", "f8E4M3FN")
TO_E5M2 = case("truncf", "f32", "f8E5M2")
TO_E2M1 = case("truncf", "f32", "f4E2M1FN")
FLUSHED = "flushed subnormal outputs"
INF_AS_OVERFLOW = "Inf treated as overflow"
SIGNED_UNDERFLOW = "underflow keeps its sign and gives NaN"


@fault("Subnormals", TO_E4M3, FLUSHED)
def small_inputs_return_early(bug, x):
    least = 2.0**-6 if bug else 2.0**-10
    return np.where(np.abs(f32(x)) < least, cast(f32(x) * 0, E4M3), cast(f32(x), E4M3))


@fault("Subnormals", case("truncf", "f16", "f8E5M2"), "flushed subnormal inputs")
def denormals_are_zero(bug, x):
    if bug:
        x = np.where(x & 0x7C00, x, x & 0x8000)
    return cast(x.view(np.float16), E5M2)


@fault("Subnormals", TO_E4M3, "rounding up to the least normal value gives zero")
def subnormal_path_masks_its_carry(bug, x):
    size = np.abs(f32(x))
    steps = np.rint(size * 512).astype(np.uint8) & (7 if bug else 15)
    return np.where(size < 2.0**-6, steps | (x >> 24 & 0x80).astype(np.uint8), cast(f32(x), E4M3))


@fault("Deep underflow", case("truncf", "f16", "f8E4M3FNUZ"), SIGNED_UNDERFLOW)
def sign_is_put_back_on_zero(bug, x):
    magnitude = cast(np.abs(x.view(np.float16)), E4M3UZ)
    sign = (x >> 8 & 0x80).astype(np.uint8)
    return magnitude | (sign if bug else sign * (magnitude != 0))


@fault("Deep underflow", case("truncf", "f32", "f8E5M2FNUZ"), SIGNED_UNDERFLOW)
def tiny_inputs_return_their_sign(bug, x):
    tiny = x >> 23 & 0xFF < 90
    return np.where(tiny, (x >> 24 & 0x80 * bug).astype(np.uint8), cast(f32(x), E5M2UZ))


@fault("Deep underflow", TO_E4M3, "shift count wraps")
def shift_count_wraps(bug, x):
    exponent = x >> 23 & 0xFF
    shift = (141 - exponent) & 31 if bug else 31
    code = ((x & 0x7FFFFF | 1 << 23) >> shift & 7 | x >> 24 & 0x80).astype(np.uint8)
    return np.where((exponent > 0) & (exponent < 110), code, cast(f32(x), E4M3))


@fault("Ties", TO_E2M1, "ties round away from zero")
def thresholds_are_inclusive(bug, x):
    size = np.abs(f32(x))
    code = sum(size >= each for each in (0.75, 1.75, 3.5))
    code += sum(size >= each if bug else size > each for each in (0.25, 1.25, 2.5, 5))
    return (code | x >> 28 & 8).astype(np.uint8)


@fault("Ties", TO_E4M3, "ties round toward zero")
def parity_is_not_added(bug, x):
    return to_e4m3(x, lambda kept, dropped, half: dropped + (0 if bug else kept & 1) > half)


@fault("Ties", TO_E2M1, "sign lost", "ties round away from zero")
def two_faults_as_in_mlir(bug, x):
    size = np.abs(f32(x))
    normal = np.minimum(((x & 0x7FFFFFFF) + (1 << 21) >> 22) - 252, 7).astype(np.uint8)
    code = np.where(bug & (size >= 1), normal, cast(size, E2M1))
    return np.where(bug & (size < 0.5), code, code | (x >> 28 & 8).astype(np.uint8))


@fault("Sticky bits", TO_E4M3, "sticky bits ignored")
def sticky_mask_has_a_hole(bug, x):
    mask = ~0xF00 if bug else ~0
    return to_e4m3(x, lambda kept, dropped, half: nearest_even(kept, dropped & mask, half))


@fault("Sticky bits", TO_E5M2, "sticky bits ignored")
def low_half_is_dropped(bug, x):
    sticky = np.isnan(f32(x)) if bug else x & 0xFFFF != 0
    return cast((x >> 16 | sticky).astype(np.uint16).view(BF16), E5M2)


@fault("Double rounding", TO_E4M3, "double rounding through f16")
def through_f16(bug, x):
    return cast(f32(x).astype(np.float16 if bug else np.float32), E4M3)


@fault("Double rounding", TO_E4M3, "double rounding through a rescaled f16")
def rebiased_by_a_product_in_f16(bug, x):
    rebiased = (f32(x) * 2**-8).astype(np.float16)
    return cast(rebiased.astype(np.float32) * 2**8 if bug else f32(x), E4M3)


@fault("Double rounding", TO_E5M2, "double rounding through bf16")
def through_bf16(bug, x):
    return cast(f32(x).astype(BF16 if bug else np.float32), E5M2)


@fault("Double rounding", case("truncf", "f64", "f8E4M3FN"), "double rounding through f32")
def through_f32(bug, x):
    values = x.view(np.float64)
    return cast(values.astype(np.float32) if bug else to_odd(values), E4M3)


@fault(
    "Double rounding",
    case("truncf", "f64", "f8E4M3FNUZ", "onnx-19"),
    "double rounding through f32",
    "overflow policy: Inf saturates",
)
def through_f32_and_a_clamp(bug, x):
    values = x.view(np.float64)
    clamped = np.clip(values, -240, 240)
    if bug:
        return cast(clamped.astype(np.float32), E4M3UZ)
    return cast(to_odd(np.where(np.isinf(values), values, clamped)), E4M3UZ)


@fault("Overflow", TO_E4M3, "overflow policy: saturates")
def clamps_unasked(bug, x):
    return cast(np.clip(f32(x), -448, 448) if bug else f32(x), E4M3)


@fault("Overflow", TO_E4M3, "overflow policy: saturates", "NaN lost")
def clamps_with_fmin_and_fmax(bug, x):
    return cast(np.fmax(np.fmin(f32(x), 448), -448) if bug else f32(x), E4M3)


@fault(
    "Overflow",
    case("truncf", "f32", "f8E4M3FN", "ocp-sat"),
    "overflow gives NaN, in one band only",
)
def clamp_starts_too_late(bug, x):
    over = np.abs(f32(x)) >= (480 if bug else 448)
    return cast(np.where(over, np.copysign(448, f32(x)), f32(x)), E4M3)


@fault("Overflow", TO_E4M3, "overflow saturates, in one band only")
def the_nan_code_is_clamped(bug, x):
    """As in onnxruntime: what rounds to 480, where the NaN is, gives 448."""
    band = (np.abs(f32(x)) >= 480) & (np.abs(f32(x)) < 496) & bug
    return cast(np.where(band, np.copysign(448, f32(x)), f32(x)), E4M3)


@fault("Overflow", TO_E5M2, "overflow tested before rounding")
def range_check_comes_first(bug, x):
    over = np.abs(f32(x)) > 57344 if bug else np.abs(f32(x)) >= 61440
    return cast(np.where(over, f32(x) * np.inf, f32(x)), E5M2)


@fault("Double rounding", TO_E4M3, "double rounding through a type with at least 5 mantissa bits")
def through_a_type_with_two_guard_bits(bug, x):
    return cast(f32(to_precision(x, 5) if bug else x), E4M3)


@fault("Double rounding", TO_E5M2, "double rounding through a type with at least 15 mantissa bits")
def through_a_24_bit_float(bug, x):
    return cast(f32(to_precision(x, 15) if bug else x), E5M2)


@fault("Carry", TO_E4M3, "the carry out of the mantissa is lost")
def mantissa_is_rounded_by_itself(bug, x):
    codes, cut = to_e4m3(x, nearest_even), to_e4m3(x, truncate)
    return np.where(bug & (cut & 0x7F >= 8) & (cut & 0x7F < 0x78), cut & 0xF8 | codes & 7, codes)


@fault("Carry", TO_E4M3, "the carry out of the mantissa goes wrong")
def carry_is_a_mask_of_ones(bug, x):
    """As in LLVM's vectors, where true is -1, and is added to the exponent."""
    codes, cut = to_e4m3(x, nearest_even), to_e4m3(x, truncate)
    carries = (codes & 0x78 != cut & 0x78) & (cut & 0x7F >= 16)
    return np.where(bug & carries, codes - 16, codes)


@fault("Overflow", case("truncf", "f32", "f8E4M3FN", rounding="toward_zero"), INF_AS_OVERFLOW)
def infinity_has_no_path_of_its_own(bug, x):
    codes = to_e4m3(x, truncate)
    is_special = np.isnan(f32(x)) if bug else ~np.isfinite(f32(x))
    return np.where((codes & 0x7F == 0x7F) & ~is_special, codes - 1, codes)
