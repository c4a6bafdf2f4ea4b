"""How a matrix is cut into blocks, and walked through in pieces of a bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fpconform.families.blocks.block import largest_magnitude
from fpconform.harness.arrays import Bits
from fpconform.harness.shapes import Axes, Axis, Shape, extents, spread
from fpconform.model.formats import Format

TILE = 128

# In elements. Each call of the model has a fixed cost, while finding maxima is fastest in cache.
_WINDOW, _WINDOW_OF_MAXIMA = 1 << 22, 1 << 17

Size = tuple[int, ...]
Area = tuple[slice, slice]


class Window(NamedTuple):
    """A part of a matrix whose segments have one width. A segment is one row's share of a block."""

    elements: Area

    segments: Area
    """The same part, in a matrix with one value for each segment."""

    width: int

    def rows(self, matrix: Bits) -> Bits:
        """The window's elements, with a row for each segment."""
        return matrix[self.elements].reshape(-1, self.width)


@dataclass(frozen=True)
class Tiling:
    """The size of a block. 0 stands for all the rows, or all the columns."""

    rows: int
    columns: int

    @property
    def axes(self) -> Axes:
        return Axis("m", self.rows), Axis("k", self.columns)

    @property
    def width(self) -> int:
        """The width of a whole segment."""
        return self.columns or TILE

    def blocks(self, size: Size) -> tuple[int, int]:
        return extents(self.axes, Shape(m=size[0], k=size[1]))

    def area(self, size: Size, row: int, column: int) -> Area:
        """The elements of the block at this place among the scales."""
        height, length = self.rows or size[0], self.columns or size[1]
        return (
            slice(row * height, min((row + 1) * height, size[0])),
            slice(column * length, min((column + 1) * length, size[1])),
        )

    def per_element(self, values: Bits, size: Size) -> Bits:
        return spread(values, self.axes, size)

    def per_segment(self, values: Bits, size: Size) -> Bits:
        return spread(values, self.axes, self._segments(size))

    def maxima(self, source: Format, x: Bits) -> Bits:
        """Each block's largest magnitude."""
        found = np.empty(self._segments(x.shape), x.dtype)
        for window in self.windows(x.shape, _WINDOW_OF_MAXIMA):
            part = found[window.segments]
            part[:] = largest_magnitude(source, window.rows(x)).reshape(part.shape)
        if not self.columns:
            found = found.max(axis=1, keepdims=True)
        if self.rows != 1:
            found = np.maximum.reduceat(found, range(0, len(x), self.rows or len(x)))
        return found

    def windows(self, size: Size, most: int = _WINDOW) -> Iterator[Window]:
        whole, rest = divmod(size[1], self.width)
        step = most // self.width
        spans = [(start, min(step, whole - start), self.width) for start in range(0, whole, step)]
        if rest:
            spans.append((whole, 1, rest))
        for start, count, width in spans:
            first, height = start * self.width, most // (count * width)
            columns, segments = slice(first, first + count * width), slice(start, start + count)
            for row in range(0, size[0], height):
                rows = slice(row, row + height)
                yield Window((rows, columns), (rows, segments), width)

    def _segments(self, size: Size) -> tuple[int, int]:
        return size[0], -(-size[1] // self.width)


WHOLE = Tiling(0, 0)
"""One block for the whole matrix."""
