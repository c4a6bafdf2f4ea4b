"""AMD's packed conversions, with operands taken from or put in the wrong place."""

import numpy as np

from zoo.parts import E2M1, E4M3, E8M0, case, cast, f32, fault, to_e4m3, widen

FROM_FP4 = case("amdgpu.scaled_ext_packed", "f4E2M1FN", "f32", "gfx950", suffix="i1")
TO_FP4 = case("amdgpu.packed_scaled_trunc", "f32", "f4E2M1FN", "gfx950", suffix="i2")
TO_FP8 = case("amdgpu.packed_trunc_2xfp8", "f32", "f8E4M3FN", "gfx950", suffix="i1")
WAVE = case("amdgpu.scaled_ext_packed8", "f4E2M1FN", "f32", "gfx1250", suffix="i0")


def exponent_of(scale):
    return widen(scale >> 23, E8M0)


def nibbles(words, *places):
    return np.stack([widen(words >> 4 * place & 15, E2M1) for place in places], axis=1)


@fault("Float scales", FROM_FP4, "scale's mantissa used")
def multiplies_by_the_whole_scale(bug, x, scale):
    factor = np.abs(f32(scale)) if bug else exponent_of(scale)
    return cast(nibbles(x, 2, 3) * factor[:, None], np.float32)


@fault("Packing", FROM_FP4, "swapped nibbles: element i read element i ^ 1")
def reads_the_high_nibble_first(bug, x, scale):
    values = nibbles(x, 3, 2) if bug else nibbles(x, 2, 3)
    return cast(values * exponent_of(scale)[:, None], np.float32)


@fault("Packing", TO_FP4, "swapped nibbles: element i read element i ^ 1")
def writes_the_high_nibble_first(bug, x, scale, old):
    first, second = cast(f32(x) / exponent_of(scale)[:, None], E2M1).astype(np.uint32).T
    return old & 0xFF00FFFF | (first << 4 | second if bug else second << 4 | first) << 16


@fault(
    "Packing",
    case("ptx.cvt", "f32", "f8E4M3FN", "cuda-sat"),
    "swapped elements: element i read element i ^ 1",
)
def first_operand_goes_to_the_low_byte(bug, x):
    a, b = cast(np.clip(f32(x), -448, 448), E4M3).astype(np.uint32).T
    return b << 8 | a if bug else a << 8 | b


@fault("Packing", FROM_FP4, "wrong element: all read element 0")
def both_results_come_from_the_low_nibble(bug, x, scale):
    values = nibbles(x, 2, 2) if bug else nibbles(x, 2, 3)
    return cast(values * exponent_of(scale)[:, None], np.float32)


@fault("Packing", WAVE, "swapped nibbles: element i read element 7 - i")
def the_word_is_read_from_its_top(bug, x, scale):
    results = across_the_wave(x, scale, np.arange(32) % 16, 1)
    return results[:, ::-1] if bug else results


@fault("Packing", TO_FP8, "clobbered old bits")
def old_word_is_overwritten(bug, x, old):
    first, second = cast(f32(x), E4M3).astype(np.uint32).T
    return second << 24 | first << 16 | (0 if bug else old & 0xFFFF)


@fault(
    "Packing",
    case("amdgpu.packed_stoch_round_fp8", "f32", "f8E4M3FN", "gfx950", "stochastic", "i0"),
    "low seed bits used in place of the top ones",
)
def seed_is_masked_and_not_shifted(bug, x, seed, old):
    noise = seed & 0xFFFFF if bug else seed >> 12
    code = to_e4m3(x, lambda kept, dropped, half: dropped + noise * (half >> 19) >= 2 * half)
    return old & 0xFFFFFF00 | code


@fault(
    "Index",
    case("amdgpu.ext_packed_fp8", "f8E4M3FN", "f32", "gfx950", suffix="i1"),
    "wrong index: used index 2",
)
def index_bits_are_reversed(bug, x):
    return cast(widen(x >> (16 if bug else 8), E4M3)[:, None], np.float32)


@fault("Index", TO_FP8, "wrong index: used index 0")
def word_index_is_dropped(bug, x, old):
    halves = old.view(np.uint16).reshape(-1, 2)
    halves[:, 0 if bug else 1] = cast(f32(x), E4M3).view(np.uint16)[:, 0]
    return old


def across_the_wave(x, scale, lanes, upper_byte):
    registers = scale.reshape(-1, 32)[:, lanes]
    codes = registers >> np.repeat([0, 8 * upper_byte], 16)
    return cast(nibbles(x, *range(8)) * widen(codes, E8M0).reshape(-1, 1), np.float32)


@fault("Index", WAVE, "wrong scale byte: read byte 0")
def upper_half_wave_reads_the_first_byte(bug, x, scale):
    return across_the_wave(x, scale, np.arange(32) % 16, 0 if bug else 1)


@fault("Index", WAVE, "wrong scale lane: read the lane's own")
def each_lane_reads_its_own_scale(bug, x, scale):
    return across_the_wave(x, scale, np.arange(32) % (32 if bug else 16), 1)
