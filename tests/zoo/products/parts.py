"""The register of faulty products, and the right steps that they are built round."""

from functools import partial

import numpy as np

from zoo import parts
from zoo.parts import E2M1, E4M3, E8M0, case, cast, widen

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


def rows_at(matrix, starts):
    """The rows that begin at these places in memory. Past the matrix's end, memory holds zeros."""
    memory = np.append(matrix, np.zeros(1, matrix.dtype))
    return memory.take(starts[:, None] + np.arange(matrix.shape[1]), mode="clip")
