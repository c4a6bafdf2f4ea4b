"""How libraries keep matrices in memory. Tables know nothing of it.

`adapt` and `identify` go through these layouts, and diagnosis mistakes one for another.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fpconform.harness.arrays import Bits, Rows

LOW_FIRST = "low_first"
PACKINGS = (LOW_FIRST, "high_first")
ROWS, COLUMNS, SWIZZLED = "rows", "columns", "swizzled"

_NIBBLE = 4
_MARGIN = 16  # Items on each side of a window. Its rows stay aligned as a GPU needs.
_DIRT = 0x7B  # A large number in most formats. A maximum may skip NaN.

Size = tuple[int, ...]


def pack_pairs(codes: Bits, packing: str) -> Bits:
    """Two codes of FP4 in each byte, along the rows."""
    first, second = codes[:, 0::2], codes[:, 1::2]
    low, high = (first, second) if packing == LOW_FIRST else (second, first)
    pairs: Bits = low | high << _NIBBLE
    return pairs


def unpack_pairs(pairs: Bits, packing: str) -> Bits:
    low, high = pairs & ((1 << _NIBBLE) - 1), pairs >> _NIBBLE
    both = (low, high) if packing == LOW_FIRST else (high, low)
    return np.stack(both, axis=2).reshape(len(pairs), -1)


def in_dirty_buffer(matrix: Bits) -> tuple[Bits, tuple[slice, slice]]:
    """A larger matrix, and the window of it that holds this one."""
    rows, columns = matrix.shape
    size = (rows + 2, (columns + 2 * _MARGIN) * matrix.itemsize)
    buffer = np.full(size, _DIRT, np.uint8).view(matrix.dtype)
    window = np.s_[1 : 1 + rows, _MARGIN : _MARGIN + columns]
    buffer[window] = matrix
    return buffer, window


class Order(NamedTuple):
    """Where the scales of a matrix lie."""

    shape: Size
    """The shape of the stored array, padding included."""

    places: Rows
    """The place of each scale in that array, counted flat."""

    def write(self, scales: Bits) -> Bits:
        """The padding is zero."""
        stored = np.zeros(self.shape, scales.dtype)
        stored.flat[self.places] = scales
        return stored

    def read(self, stored: Bits) -> Bits:
        return stored.ravel().take(self.places, mode="clip")


def by_rows(size: Size, multiple: int = 1) -> Order:
    """Each row is padded to a multiple."""
    shape = (size[0], -(-size[1] // multiple) * multiple)
    return Order(shape, np.arange(shape[0] * shape[1]).reshape(shape)[:, : size[1]])


def by_columns(size: Size) -> Order:
    return Order(size[::-1], by_rows(size[::-1]).places.T)


def by_tiles(size: Size, nesting: Sequence[int] = (0, 3, 2, 1, 4)) -> Order:
    """In NVIDIA's tiles of 128 rows and 4 blocks.

    A scale's place has five digits. Three come from its row: the tile, the quarter of the tile, and
    the row in the quarter. Two come from its block: the tile, and the block in the tile. `nesting`
    lists the digits by their strides, the longest first.
    """
    digits = (-(-size[0] // 128), 4, 32, -(-size[1] // 4), 4)
    count = int(np.prod(digits))
    stored = np.arange(count).reshape([digits[digit] for digit in nesting])
    places = stored.transpose(np.argsort(nesting)).reshape(128 * digits[0], -1)
    return Order((count,), places[: size[0], : size[1]])


SCALE_LAYOUTS: dict[str, Callable[[Size], Order]] = {
    ROWS: by_rows,
    COLUMNS: by_columns,
    SWIZZLED: by_tiles,
}
