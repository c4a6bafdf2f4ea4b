"""The shapes of calls on whole matrices, and the axes that give each matrix its size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Bits
from .errors import first_few

SHAPES = "shapes"
"""The column that has M, N and K for each call."""

_MOST_SHAPES_NAMED = 4


class Shape(NamedTuple):
    """The sizes of a call. N is 0 if no matrix has that axis, and a call of rows has none."""

    m: int = 0
    n: int = 0
    k: int = 0

    def __str__(self) -> str:
        return "x".join(str(size) for size in self if size)


class Axis(NamedTuple):
    """The rows or the columns of a matrix."""

    name: str
    """The field of `Shape` that gives the axis its length."""

    block: int = 1
    """The axis has one value for each block of this length, and the last block may be short. With
    0, the axis has one value in all."""

    def length(self, shape: Shape) -> int:
        size: int = getattr(shape, self.name)
        return -(-size // self.block) if self.block else 1


Axes = tuple[Axis, ...]
"""Two for a matrix, and none for a column of rows."""

M, N, K = map(Axis, Shape._fields)


def extents(axes: Axes, shape: Shape) -> tuple[int, int]:
    rows, columns = axes
    return rows.length(shape), columns.length(shape)


def short_forms(axes: Axes, size: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The other shapes in which libraries keep one scale for each row, or one in all."""
    rows, columns = axes
    if columns.block:
        return []
    return [size[:1]] if rows.block else [(1,), ()]


def spread(values: Bits, axes: Axes, size: tuple[int, ...]) -> Bits:
    """A matrix of this size, in which each place has the value of its block."""
    for number, (axis, length) in enumerate(zip(axes, size, strict=True)):
        if values.shape[number] not in (1, length):
            values = values.repeat(axis.block, axis=number)
    return np.broadcast_to(values[: size[0], : size[1]], size)


def shapes_text(shapes: Sequence[object]) -> str:
    """Such as "the shapes 1x7x32, 7x1x32 (MxNxK)"."""
    noun = "shape" if len(shapes) == 1 else "shapes"
    legend = "MxK" if str(shapes[0]).count("x") == 1 else "MxNxK"
    return f"the {noun} {first_few(shapes, _MOST_SHAPES_NAMED)} ({legend})"
