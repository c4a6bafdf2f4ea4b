"""Products that misread an element, add too coarsely, or store the sum wrongly."""

import numpy as np

from zoo.parts import BF16, E4M3, E5M2, case, cast, to_e4m3, truncate, widen
from zoo.products.parts import PLAIN, fault, product

INTO_BF16 = case("dot", "f8E4M3FN", "bf16", suffix="y_f8E4M3FN")
INTO_FP8 = case("dot", "f8E4M3FN", "f8E4M3FN", suffix="y_f8E4M3FN")


@fault(
    "Matmul arithmetic",
    PLAIN,
    "narrow accumulator: the sum is rounded to bf16",
    "narrow accumulator: the backend passes with accumulator_bits = 8",
)
def accumulates_in_bf16(bug, x, y):
    first, second = widen(x, E4M3), widen(y, E4M3)
    total = np.zeros((len(x), len(y)), np.float32)
    for k in range(0, x.shape[1], 32):
        total += first[:, k : k + 32] @ second[:, k : k + 32].T
        if bug:
            total = total.astype(BF16).astype(np.float32)
    return cast(total, np.float32)


@fault("Matmul arithmetic", PLAIN, "subnormal inputs flushed to zero, in f8E4M3FN")
def multiplies_subnormals_as_zero(bug, x, y):
    if bug:
        x, y = (np.where(each & 0x78, each, 0) for each in (x, y))
    return product(widen(x, E4M3), widen(y, E4M3))


@fault("Matmul arithmetic", PLAIN, "NaN lost: f8E4M3FN 0x7f is read as +480, for y only")
def widens_the_weights_by_shifting(bug, x, y):
    second = widen(y, E4M3)
    if bug:
        second = np.where(np.isnan(second), np.where(y & 0x80, -480, 480), second)
    return product(widen(x, E4M3), second)


def with_bits(values, bits):
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.trunc(fraction * 2**bits), exponent - bits)


@fault(
    "Matmul arithmetic", PLAIN, "narrow accumulator: the backend passes with accumulator_bits = 12"
)
def keeps_12_bits_between_steps(bug, x, y):
    first, second = widen(x, E4M3).astype(np.float64), widen(y, E4M3)
    total = np.zeros((len(x), len(y)))
    for k in range(0, x.shape[1], 32):
        total = with_bits(total + first[:, k : k + 32] @ second[:, k : k + 32].T, 12 if bug else 24)
    return cast(total, np.float32)


@fault(
    "Matmul arithmetic",
    PLAIN,
    "inexact adder, such as RDNA3's: the backend passes the profile `bounded`",
)
def negates_without_the_carry(bug, x, y):
    """Each negative term comes out too low, by one unit at 24 bits under the largest."""
    first, second = widen(x, E4M3).astype(np.float64), widen(y, E4M3)
    total = first @ second.T
    if bug:
        negative = np.maximum(first, 0) @ np.minimum(second, 0).T
        negative += np.minimum(first, 0) @ np.maximum(second, 0).T
        total += negative * 2.0**-23
    return cast(total, np.float32)


@fault("Matmul arithmetic", PLAIN)
def cannot_round(bug, x, y):
    """Its wrong results follow from no arithmetic, so it must get no cause."""
    total = widen(x, E4M3).astype(np.float64) @ widen(y, E4M3).T
    if bug:
        total[np.isfinite(total) & (total != with_bits(total, 14))] = 12345
    return cast(total, np.float32)


@fault("Matmul result", INTO_BF16, "truncation: the sum is rounded toward zero into bf16")
def stores_the_top_half_of_an_f32(bug, x, y):
    total = widen(x, E4M3) @ widen(y, E4M3).T
    return (total.view(np.uint32) >> 16).astype(np.uint16) if bug else cast(total, BF16)


@fault("Narrow result", INTO_FP8, "truncation: the sum is rounded toward zero into f8E4M3FN")
def drops_the_low_bits_of_an_fp8_result(bug, x, y):
    total = widen(x, E4M3) @ widen(y, E4M3).T
    return to_e4m3(total.view(np.uint32), truncate) if bug else cast(total, E4M3)


@fault("Narrow result", INTO_FP8, "wrong format: the result is stored as f8E5M2")
def casts_its_output_to_the_default_fp8(bug, x, y):
    return cast(widen(x, E4M3) @ widen(y, E4M3).T, E5M2 if bug else E4M3)


@fault("Narrow result", INTO_FP8, "swapped results: column n is stored as column n ^ 1")
def packs_two_results_in_the_wrong_order(bug, x, y):
    result, paired = cast(widen(x, E4M3) @ widen(y, E4M3).T, E4M3), len(y) // 2 * 2
    if bug:
        result[:, :paired] = result[:, np.arange(paired) ^ 1]
    return result
