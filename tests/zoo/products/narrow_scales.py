"""Products that take a narrow scale from the wrong place, or misread it."""

import numpy as np

from zoo.parts import BF16, E2M1, E4M3, E8M0, case, cast, widen
from zoo.products.parts import MX, NVFP4, fault, mx_sides, nvfp4_sides, product, rows_at, scaled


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


@fault(
    "Matmul shape",
    MX,
    "y uses its scale's byte as the value, where N is at most 7 and K is at least 544",
)
def has_a_path_for_few_columns_that_does_not_decode_scales(bug, x, scale, y, y_scale):
    first, second = mx_sides(x, scale, y, y_scale)
    if bug and len(y) < 8 and y.shape[1] > 512:
        second = scaled(widen(y, E2M1), y_scale.astype(np.float32))
    return product(first, second)


LAST_WORDS = np.zeros((1 << 16, 4), np.uint8)


@fault(
    "Matmul padding",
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


@fault("Matmul arithmetic", MX, "NaN lost: each side has a NaN scale read as Inf")
def shifts_the_scale_into_an_exponent(bug, x, scale, y, y_scale):
    def factor(codes):
        return (codes.astype(np.uint32) << 23).view(np.float32) if bug else widen(codes, E8M0)

    return product(scaled(widen(x, E4M3), factor(scale)), scaled(widen(y, E2M1), factor(y_scale)))


@fault(
    "Scale padding", MX, "wrong stride: x has its rows of scales read at a length rounded up to 4"
)
def expects_rows_of_scales_in_whole_words(bug, x, scale, y, y_scale):
    if bug:
        scale = rows_at(scale, np.arange(len(x)) * -(-scale.shape[1] // 4) * 4)
    return product(*mx_sides(x, scale, y, y_scale))


@fault(
    "Matmul scales",
    case("nvfp4.dot", "f4E2M1FN", "bf16", suffix="y_f4E2M1FN"),
    "wrong scale: x used its first 128 rows of scales for every tile",
)
def never_moves_on_from_the_first_tile_of_scales(bug, x, scale, y, y_scale):
    if bug:
        scale = scale[np.arange(len(x)) % 128]
    first, second = nvfp4_sides(x, scale, y, y_scale)
    return cast(first @ second.T, BF16)
