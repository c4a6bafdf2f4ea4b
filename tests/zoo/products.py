"""Matrix products that take a scale or an element from the wrong place, or lose terms."""

from functools import partial

import numpy as np

from zoo import parts
from zoo.parts import BF16, E2M1, E4M3, E8M0, case, cast, widen

PRODUCT_FAULTS = {}
fault = partial(parts.fault, among=PRODUCT_FAULTS)

MX = case("mx.dot", "f8E4M3FN", "f32", suffix="y_f4E2M1FN")
NVFP4 = case("nvfp4.dot", "f4E2M1FN", "f32", suffix="y_f4E2M1FN")
PLAIN = case("dot", "f8E4M3FN", "f32", suffix="y_f8E4M3FN")


def scaled(elements, scales):
    return elements * scales.repeat(elements.shape[1] // scales.shape[1], axis=1)


def mx_sides(x, scale, y, y_scale):
    return scaled(widen(x, E4M3), widen(scale, E8M0)), scaled(widen(y, E2M1), widen(y_scale, E8M0))


def nvfp4_sides(x, scale, y, y_scale):
    return scaled(widen(x, E2M1), widen(scale, E4M3)), scaled(widen(y, E2M1), widen(y_scale, E4M3))


def product(x, y):
    return cast(x @ y.T, np.float32)


def blocks_from(scales, order):
    """The scales as a kernel reads them, if it takes block `order(j)` for j where there is one."""
    own = np.arange(scales.shape[1])
    return scales[:, np.where(order(own) < len(own), order(own), own)]


@fault("Matmul scales", MX, "wrong scale: x used the scale of block 2, not 1")
def swaps_the_bits_of_the_byte_selector(bug, x, scale, y, y_scale):
    if bug:
        scale = blocks_from(scale, lambda j: j & ~3 | j >> 1 & 1 | (j & 1) << 1)
    return product(*mx_sides(x, scale, y, y_scale))


@fault("Matmul scales", NVFP4, "wrong scale: y used the scale of block 0, not 1")
def reads_the_first_byte_of_each_word_of_scales(bug, x, scale, y, y_scale):
    if bug:
        y_scale = blocks_from(y_scale, lambda j: j & ~3)
    return product(*nvfp4_sides(x, scale, y, y_scale))


@fault("Matmul scales", MX, "transposed scales: y has its rows and blocks exchanged")
def takes_scales_as_blocks_by_rows(bug, x, scale, y, y_scale):
    if bug:
        y_scale = y_scale.reshape(y_scale.shape[::-1]).T
    return product(*mx_sides(x, scale, y, y_scale))


@fault("Matmul scales", MX, "y uses its scale's byte as the value")
def has_a_path_for_few_columns_that_does_not_decode_scales(bug, x, scale, y, y_scale):
    first, second = mx_sides(x, scale, y, y_scale)
    if bug and len(y) < 8 and y.shape[1] > 512:
        second = scaled(widen(y, E2M1), y_scale.astype(np.float32))
    return product(first, second)


LAST_WORDS = np.zeros((1 << 16, 4), np.uint8)


@fault(
    "Matmul layout",
    NVFP4,
    "NaN from no input: an earlier call's memory is read, as in padded scales",
)
def leaves_old_scales_in_the_padding(bug, x, scale, y, y_scale):
    """K is padded to four blocks with zero elements, whose scales are whatever was there."""
    first, second = nvfp4_sides(x, scale, y, y_scale)
    filled = (scale.shape[1] - 1) % 4 + 1
    LAST_WORDS[: len(x), :filled] = scale[:, -filled:]
    padding = widen(LAST_WORDS[: len(x), filled:], E4M3).sum(axis=1, keepdims=True)
    return cast(first @ second.T + (0 * padding if bug else 0), np.float32)


@fault("Matmul layout", MX, "K tail dropped: the terms past the last multiple of 64 are lost")
def loops_over_whole_steps_of_k(bug, x, scale, y, y_scale):
    first, second = mx_sides(x, scale, y, y_scale)
    length = x.shape[1] // 64 * 64 if bug else x.shape[1]
    return product(first[:, :length], second[:, :length])


@fault("Matmul layout", PLAIN, "N tail dropped: the results past the last multiple of 8 are zero")
def launches_whole_tiles_of_n(bug, x, y):
    result = product(widen(x, E4M3), widen(y, E4M3))
    if bug:
        result[:, len(y) // 8 * 8 :] = 0
    return result


@fault("Matmul layout", MX, "swapped nibbles: one side's element k is read as element k ^ 1")
def unpacks_the_weights_high_nibble_first(bug, x, scale, y, y_scale):
    if bug:
        y = y[:, np.arange(y.shape[1]) ^ 1]
    return product(*mx_sides(x, scale, y, y_scale))


@fault("Matmul arithmetic", PLAIN, "narrow accumulator: the sum is rounded to bf16")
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


@fault("Matmul arithmetic", MX, "NaN lost: each side has a NaN scale read as Inf")
def shifts_the_scale_into_an_exponent(bug, x, scale, y, y_scale):
    def factor(codes):
        return (codes.astype(np.uint32) << 23).view(np.float32) if bug else widen(codes, E8M0)

    return product(scaled(widen(x, E4M3), factor(scale)), scaled(widen(y, E2M1), factor(y_scale)))
