"""Right kernels raise no alarm, however they apply their scales and order their sums."""

from functools import partial
from itertools import product

import numpy as np
import pytest

from families.dot.kernels import answers_of, multiples_of, shared_table
from families.dot.tables import case_id, reals
from fpconform_runners.ml_dtypes_backend import TYPES
from support import one_in
from zoo.products.float_scales import BLOCK, ROW, TENSOR
from zoo.products.parts import MX, NVFP4


def dequantised(blocks):
    """x and y, from each block's elements and scales."""
    x = np.hstack([x * scale for x, scale, _, _ in blocks])
    return x, np.hstack([y * y_scale for _, _, y, y_scale in blocks])


def dequantises_first(blocks):
    x, y = dequantised(blocks)
    return x @ y.T


def in_f64(blocks):
    return dequantises_first([[part.astype(np.float64) for part in block] for block in blocks])


def backwards(blocks):
    x, y = dequantised(blocks)
    return sum(np.outer(x[:, k], y[:, k]) for k in reversed(range(x.shape[1])))


def flushes(blocks):
    def flush(values):
        return np.where(np.abs(values) < 2.0**-126, 0, values)

    x, y = dequantised(blocks)
    return flush(flush(x) @ flush(y).T)


def splits_k(blocks):
    x, y = dequantised(blocks)
    parts = zip(np.array_split(x, 3, axis=1), np.array_split(y, 3, axis=1), strict=True)
    return sum(of_x @ of_y.T for of_x, of_y in parts)


def scales_each_blocks_sum(blocks):
    return sum(x @ y.T * (scale * y_scale.T) for x, scale, y, y_scale in blocks)


def divides_by_reciprocals(blocks):
    return sum(x @ y.T / (1 / scale) / (1 / y_scale.T) for x, scale, y, y_scale in blocks)


def rescales_the_accumulator(blocks):
    """The sum is held in units of the latest block's scales. A zero scale gives no such unit."""
    total, unit = np.float32(0), np.float32(1)
    for x, scale, y, y_scale in blocks:
        factor = scale * y_scale.T
        next_unit = np.where(factor == 0, unit, factor)
        total, unit = total * (unit / next_unit) + x @ y.T * (factor != 0), next_unit
    return total * unit


def kernel(case, style, _, x, **operands):
    operands["x"] = x

    def values(name):
        return reals(operands[name], case.format_of(name).name).astype(np.float32)

    x, y = values("x"), values("y")
    y_rows = case.operation.y_scale_axes[0].block or len(y)
    scale, y_scale = values("scale"), values("y_scale")[np.arange(len(y)) // y_rows]
    length = case.operation.block or x.shape[1]
    blocks = [
        (x[:, k : k + length], scale[:, [number]], y[:, k : k + length], y_scale[:, [number]])
        for number, k in enumerate(range(0, x.shape[1], length))
    ]
    with np.errstate(all="ignore"):
        return style(blocks).astype(TYPES[case.target.name])


ANY_SCALES = (dequantises_first, in_f64, flushes, splits_k, scales_each_blocks_sum)
# These round a scale that is no power of two, which only an f32 scale allows.
F32_SCALES = (divides_by_reciprocals, rescales_the_accumulator)
INTO_BF16 = case_id("fp8.dot.block", "f8E5M2", "f8E4M3FN", "bf16")
KERNELS = [
    *product((NVFP4, MX), ANY_SCALES),
    *product((TENSOR, ROW, BLOCK, INTO_BF16), ANY_SCALES + F32_SCALES),
    *product((NVFP4, MX, BLOCK), [backwards]),
]


@pytest.mark.parametrize(("name", "style"), one_in(19, KERNELS))
def test_a_right_kernel_passes(name, style):
    calls = shared_table(name)
    answers = answers_of(partial(kernel, calls.case, style), calls, multiples_of(1))
    assert answers.counts.checked == calls.checked
    assert not answers.wrong_count
