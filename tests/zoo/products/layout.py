"""Products that take an element from the wrong place, or lose terms or results."""

import numpy as np

from zoo.parts import E4M3, widen
from zoo.products.parts import MX, PLAIN, fault, mx_sides, product, rows_at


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


@fault("Matmul layout", PLAIN, "every result is zero")
def writes_nothing(bug, x, y):
    result = product(widen(x, E4M3), widen(y, E4M3))
    return np.zeros_like(result) if bug else result


@fault("Matmul strides", PLAIN, "wrong stride: y has its rows read at K rounded up to 64")
def expects_aligned_rows(bug, x, y):
    if bug:
        y = rows_at(y, np.arange(len(y)) * -(-y.shape[1] // 64) * 64)
    return product(widen(x, E4M3), widen(y, E4M3))


@fault("Matmul strides", PLAIN, "wrong stride: x has its rows read 128 elements apart")
def steps_between_rows_by_its_tile_of_k(bug, x, y):
    if bug:
        x = rows_at(x, np.arange(len(x)) * 128)
    return product(widen(x, E4M3), widen(y, E4M3))


@fault("Matmul strides", MX, "wrong stride: y has its tiles of 128 rows read one row apart")
def adds_the_tiles_number_to_the_row(bug, x, scale, y, y_scale):
    if bug:
        tile, row = np.divmod(np.arange(len(y)), 128)
        y = y[tile + row]
    return product(*mx_sides(x, scale, y, y_scale))


@fault(
    "Matmul strides", PLAIN, "wrong stride: the result has its rows stored at N rounded up to 32"
)
def stores_whole_tiles_of_each_row(bug, x, y):
    result = product(widen(x, E4M3), widen(y, E4M3))
    if not bug:
        return result
    padded = np.pad(result, [(0, 0), (0, -len(y) % 32)])
    return padded.ravel()[: result.size].reshape(result.shape)
