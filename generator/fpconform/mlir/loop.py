"""A case as a loop over arrays in memory, which a runner compiles and calls."""

from dataclasses import dataclass
from math import prod

from fpconform.base.templates import render
from fpconform.harness.errors import InputError
from fpconform.mlir.arith import Arith
from fpconform.model.cases import Case
from fpconform.model.layout import Column, Layout


@dataclass(frozen=True)
class Shape:
    """The vector that an arith operation converts at a time."""

    lanes: tuple[int, ...] = ()
    """Its dimensions. A scalar has none."""

    scales: tuple[int, ...] | None = None
    """The dimensions from which vector.broadcast makes the scale. None: each lane has its own."""

    flattened: bool = False
    """Whether vector.shape_cast then makes the scale, and so the operation, one-dimensional."""

    cast: tuple[int, ...] = ()
    """The dimensions that vector.shape_cast gives them instead, if it does."""

    def __post_init__(self) -> None:
        if any(size < 1 for size in self.lanes):
            raise InputError(f"a vector cannot have the dimensions {self.lanes}")
        scales = self.scales or ()
        pairs = zip(reversed(scales), reversed(self.lanes), strict=False)
        fits = len(scales) <= len(self.lanes) and all(own in (1, size) for own, size in pairs)
        if self.scales is not None and not (self.lanes and fits):
            raise InputError(f"scales of shape {scales} do not broadcast to {self.lanes}")
        if self.cast and (min(self.cast) < 1 or prod(self.cast) != prod(self.lanes)):
            raise InputError(f"a vector of shape {self.lanes} cannot be cast to {self.cast}")

    @property
    def converted(self) -> tuple[int, ...]:
        """The dimensions of the operation's own operands."""
        return self.cast or ((prod(self.lanes),) if self.flattened else self.lanes)


@dataclass(frozen=True)
class Array:
    """One argument of the loop, and the part of it that one iteration reads or writes."""

    bits: int
    stored_bits: int
    dimensions: tuple[int, ...]

    @classmethod
    def of(cls, column: Column, dimensions: tuple[int, ...]) -> "Array":
        return cls(column.bits, 8 * column.dtype.itemsize, dimensions)

    @property
    def flat(self) -> tuple[int, ...]:
        return (prod(self.dimensions),) if self.dimensions else ()

    @property
    def count(self) -> int:
        return prod(self.dimensions)


def loop_over_rows(convert: str, layout: Layout) -> str:
    """A module around a `@convert` that takes and gives one row of each column."""
    columns = {**layout.operands, "out": layout.output}
    arrays = {name: Array.of(column, column.row_shape) for name, column in columns.items()}
    return render("mlir/kernel_loop.mlir", convert=convert.rstrip(), arrays=arrays).decode()


def arith_module(arith: Arith, case: Case, shape: Shape) -> str:
    if reason := arith.inexpressible(case):
        raise NotImplementedError(reason)
    layout = case.layout
    columns = {**layout.operands, "out": layout.output}
    arrays = {name: Array.of(column, shape.converted) for name, column in columns.items()}
    if shape.scales is not None:
        if "scale" not in arrays:
            raise NotImplementedError("the operation has no scale to broadcast")
        arrays["scale"] = Array.of(columns["scale"], shape.scales)
    context = {"convert": None, "kernel": arith.build(case), "shape": shape, "arrays": arrays}
    return render("mlir/kernel_loop.mlir", **context).decode()
