"""A case as a function on raw bits, and as a loop over arrays that a runner compiles and calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import prod

from fpconform.base.templates import render
from fpconform.harness.errors import InputError
from fpconform.mlir.arith import Arith, is_cast
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.model.layout import Column, Layout

ROUND_TRIP = "round-trip"

_PASSAGES: dict[str, Callable[[Format, Format], bool]] = {
    "": lambda source, target: True,
    "0d": lambda source, target: True,
    ROUND_TRIP: lambda source, target: source.is_float and target.is_float and source.bits > 8,
    "packed": lambda source, target: min(source.bits, target.bits) < 8,
    "memref": lambda source, target: 4 in (source.bits, target.bits),
    "convertf": lambda source, target: (
        source.is_float and target.is_float and source.bits == target.bits
    ),
}
"""The ways in and out of a conversion, each with the formats that can take it."""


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

    passage: str = ""
    """How the values reach the operation and leave it, if not directly. See `CPU_SHAPES`."""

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

    def applies_to(self, case: Case) -> bool:
        return is_cast(case) and _PASSAGES[self.passage](case.source, case.target)


CPU_SHAPES = {
    "main": Shape(),
    "vector": Shape((8,)),
    "odd": Shape((3,)),
    "long": Shape((32,)),
    "2d": Shape((2, 3)),
    "0d": Shape(passage="0d"),
    ROUND_TRIP: Shape((8,), passage=ROUND_TRIP),
    "packed": Shape((8,), passage="packed"),
    "memref": Shape((8,), passage="memref"),
    "convertf": Shape(passage="convertf"),
}
"""The routes of a compiler for the CPU. templates/mlir/convert.mlir.j2 has their passages."""


def cpu_shapes(passes: str) -> dict[str, Shape]:
    """The routes for these passes. A memref of FP4 has no layout unless one of them packs it."""
    packs = "emulate-narrow" in passes
    return {route: shape for route, shape in CPU_SHAPES.items() if packs or route != "memref"}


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


def arith_function(arith: Arith, case: Case, shape: Shape, name: str = "convert") -> str:
    """A function from the raw bits of one scalar or vector to those of the results."""
    if reason := arith.inexpressible(case):
        raise NotImplementedError(reason)
    if shape.passage and not shape.applies_to(case):
        subject = "these formats" if is_cast(case) else case.operation.name
        raise NotImplementedError(f"the route {shape.passage} is not for {subject}")
    kernel = arith.build(case)
    if shape.scales is not None and not kernel.scale:
        raise NotImplementedError("the operation has no scale to broadcast")
    if shape.passage == "convertf":
        kernel = kernel.in_one_step("arith.convertf")
    return render("mlir/convert.mlir", kernel=kernel, shape=shape, name=name).decode().rstrip()


def loop_over_rows(convert: str, layout: Layout) -> str:
    """A module around a `@convert` that takes and gives one row of each column."""
    return _loop(convert, layout, {})


def loop_over_lanes(convert: str, layout: Layout, shape: Shape) -> str:
    """A module around a `@convert` that takes and gives a vector of rows."""
    dimensions = dict.fromkeys([*layout.operands, "out"], shape.converted)
    if shape.scales is not None:
        dimensions["scale"] = shape.scales
    return _loop(convert, layout, dimensions)


def _loop(convert: str, layout: Layout, dimensions: Mapping[str, tuple[int, ...]]) -> str:
    columns = {**layout.operands, "out": layout.output}
    arrays = {
        name: Array.of(column, dimensions.get(name, column.row_shape))
        for name, column in columns.items()
    }
    return render("mlir/kernel_loop.mlir", convert=convert.rstrip(), arrays=arrays).decode()
