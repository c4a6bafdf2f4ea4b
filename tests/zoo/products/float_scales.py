"""Products that take an f32 scale from the wrong place, or lose some of it."""

import numpy as np

from zoo.parts import BF16, E4M3, case, cast, f32, widen
from zoo.products.parts import fault, rows_at

TENSOR, ROW, BLOCK = (
    case(f"fp8.dot.{scales}", "f8E4M3FN", "f32", suffix="y_f8E4M3FN")
    for scales in ("tensor", "row", "block")
)
KIND = "Float scales"


def by_rows(x, scale, y, y_scale):
    """The scales are values, for each row or for all."""
    return cast(widen(x, E4M3) @ widen(y, E4M3).T * scale * y_scale.T, np.float32)


def by_blocks(x, scale, y, y_scale, y_rows=128):
    first, second = widen(x, E4M3), widen(y, E4M3)
    y_scale = y_scale.take(np.arange(len(y)) // y_rows, axis=0, mode="clip")
    total = np.zeros((len(x), len(y)), np.float32)
    for block, k in enumerate(range(0, x.shape[1], 128)):
        own = first[:, k : k + 128] @ second[:, k : k + 128].T
        total += own * scale[:, [block]] * y_scale[:, block]
    return cast(total, np.float32)


@fault(KIND, ROW, "exchanged scales: x used those of y, and y those of x")
def takes_the_scales_in_the_other_order(bug, x, scale, y, y_scale):
    if bug:
        scale, y_scale = rows_at(y_scale, np.arange(len(x))), rows_at(scale, np.arange(len(y)))
    return by_rows(x, f32(scale), y, f32(y_scale))


@fault(KIND, TENSOR, "scale ignored: x is not scaled")
def scales_only_the_weights(bug, x, scale, y, y_scale):
    return by_rows(x, np.float32(1) if bug else f32(scale), y, f32(y_scale))


@fault(KIND, TENSOR, "y is divided by its scale")
def takes_a_scale_for_its_inverse(bug, x, scale, y, y_scale):
    return by_rows(x, f32(scale), y, 1 / f32(y_scale) if bug else f32(y_scale))


@fault(KIND, ROW, "wrong scale: x used the scales of row 0 for all")
def takes_a_rows_scale_for_the_tensors(bug, x, scale, y, y_scale):
    return by_rows(x, f32(scale[:1] if bug else scale), y, f32(y_scale))


@fault("Float block scales", BLOCK, "wrong scale: each side used the scale of block 0, not 1")
def steps_through_the_scales_by_64_over_128(bug, x, scale, y, y_scale):
    blocks = np.arange(scale.shape[1]) * (64 // 128 if bug else 1)
    return by_blocks(x, f32(scale[:, blocks]), y, f32(y_scale[:, blocks]))


@fault("Float block scales", BLOCK, "wrong scale: y used the scale of block 0, not 1")
def finds_the_weights_scale_by_a_step_of_256(bug, x, scale, y, y_scale):
    blocks = np.arange(scale.shape[1]) // (2 if bug else 1)
    return by_blocks(x, f32(scale), y, f32(y_scale[:, blocks]))


@fault(
    "Float block scales",
    BLOCK,
    "wrong scale: y moves to its next row of scales after every 64 rows",
)
def finds_the_weights_scale_by_its_own_tile_of_n(bug, x, scale, y, y_scale):
    return by_blocks(x, f32(scale), y, f32(y_scale), 64 if bug else 128)


@fault("Float block scales", BLOCK, "transposed scales: y has its rows and blocks exchanged")
def takes_the_weights_scales_as_k_by_n(bug, x, scale, y, y_scale):
    if bug:
        y_scale = y_scale.reshape(y_scale.shape[::-1]).T
    return by_blocks(x, f32(scale), y, f32(y_scale))


@fault(
    "Scale padding",
    BLOCK,
    "wrong stride: y has its rows of scales read at a length rounded up to 4",
)
def expects_rows_of_scales_in_16_bytes(bug, x, scale, y, y_scale):
    if bug:
        y_scale = rows_at(y_scale, np.arange(len(y_scale)) * -(-scale.shape[1] // 4) * 4)
    return by_blocks(x, f32(scale), y, f32(y_scale))


@fault(
    KIND,
    ROW,
    "each side has its scales cast to bf16",
    "scales applied in a narrow type: the backend passes with scaled_bits = 8",
)
def holds_its_scales_in_bf16(bug, x, scale, y, y_scale):
    kind = BF16 if bug else np.float32
    scale, y_scale = (f32(codes).astype(kind).astype(np.float32) for codes in (scale, y_scale))
    return by_rows(x, scale, y, y_scale)


@fault(KIND, ROW, "scales applied in a narrow type: the backend passes with scaled_bits = 11")
def dequantises_to_11_bits(bug, x, scale, y, y_scale):
    def rounded(values):
        fraction, exponent = np.frexp(values)
        return np.ldexp(fraction.astype(np.float16).astype(np.float32), exponent) if bug else values

    first = rounded(widen(x, E4M3) * rounded(f32(scale)))
    second = rounded(widen(y, E4M3) * rounded(f32(y_scale)))
    return cast(first @ second.T, np.float32)


@fault(KIND, BLOCK, "each side has its scales rounded to a power of two, down")
def reads_only_the_scales_exponents(bug, x, scale, y, y_scale):
    def factor(codes):
        return np.where(np.isnan(f32(codes)) | (not bug), f32(codes), f32(codes & 0x7F800000))

    return by_blocks(x, factor(scale), y, factor(y_scale))
