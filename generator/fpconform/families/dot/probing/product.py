"""A backend's product, as a function from pairs of rows to their sums."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fpconform.families.dot.factors import code_values, codes_of
from fpconform.families.dot.operations import PRODUCTS
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.errors import InputError
from fpconform.harness.shapes import Shape, extents
from fpconform.model.cases import Case
from fpconform.model.decimals import f32_bits, floats
from fpconform.model.exact import decode
from fpconform.model.formats import (
    BF16,
    F8E4M3,
    F8E4M3B11FNUZ,
    F8E4M3FN,
    F8E4M3FNUZ,
    F8E5M2,
    F8E5M2FNUZ,
    F32,
    Format,
)
from fpconform.model.profiles.profile import OCP
from fpconform.model.rounding import Rounding

OPERATIONS = {
    operation.name: operation
    for operation in PRODUCTS
    if operation.name == "dot" or operation.name.startswith("fp8.dot.")
}

TILE = 128
"""M and N of every call. K is a multiple, so that kernels with aligned shapes take them all."""

# The products of other formats span too few bits for an f32 to lose any.
_ELEMENTS = (F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ, F8E4M3, F8E4M3B11FNUZ)
_RESULTS = (F32, BF16)  # f16 has too little range for the probes.
_MOST_BINADES = 20  # The factors' span. Every sum then fits 53 bits, so f64 adds exactly.


def probed_cases(name: str, narrow: Format | None) -> list[Case]:
    """`dot` also stands for the products with scales, since many kernels have only those."""
    operations = OPERATIONS.values() if name == "dot" else [OPERATIONS[name]]
    sources = [source for source in _ELEMENTS if source in OPERATIONS[name].sources]
    if narrow and narrow not in sources:
        known = ", ".join(source.name for source in sources)
        raise InputError(f"{narrow.name} cannot show the accumulator of {name}: use one of {known}")
    return [
        Case(op, source, target, OCP, Rounding.NEAREST_EVEN, op.scale_formats[0], 0, source)
        for source in ([narrow] if narrow else sources)
        for target in _RESULTS
        for op in operations
        if op.accepts(source, target)
    ]


class Term(NamedTuple):
    """A product `x * y * 2**-depth` times the largest power of two that the probes use."""

    depth: int
    x: float = 1
    y: float = 1

    def __neg__(self) -> "Term":
        return self._replace(x=-self.x)


class RowCodes(NamedTuple):
    """The codes of some sums' factors, each as (sums, K)."""

    x: Bits
    y: Bits

    def at(self, places: Bits | slice) -> "RowCodes":
        return RowCodes(self.x[places], self.y[places])


class Probe(NamedTuple):
    rows: RowCodes

    sums: Bits
    """The values of the backend's results."""


@dataclass(frozen=True)
class Product:
    case: Case
    call: Callable[[Operands], Bits]

    @cached_property
    def least(self) -> int:
        """The exponent of the least factor."""
        return self.case.source.least_exponent - self.case.source.mantissa_bits

    @cached_property
    def top(self) -> int:
        """The exponent of the largest factors that the probes use."""
        return min(self.case.source.largest_exponent, self.least + _MOST_BINADES)

    @cached_property
    def reach(self) -> int:
        """The depth of the least term."""
        return 2 * (self.top - self.least)

    @cached_property
    def magnitudes(self) -> Bits:
        """The values of the factors that the probes use, by their codes."""
        values = code_values(self.case.source)[: self.case.source.largest + 1]
        return values[values < 2.0 ** (self.top + 1)]

    def value(self, term: Term) -> float:
        return term.x * term.y * 2.0 ** (2 * self.top - term.depth)

    def rows(self, sums: Sequence[Mapping[int, Term]], length: int) -> RowCodes:
        """Rows of zeros, but for these terms at these values of k."""
        placed = [(row, k, *term) for row, terms in enumerate(sums) for k, term in terms.items()]
        row, k, depth, x_factor, y_factor = map(np.array, zip(*placed, strict=True))
        x, y = np.zeros((2, len(sums), length), self.case.source.dtype)
        x[row, k] = codes_of(self.case.source, np.ldexp(x_factor, self.top - depth // 2))
        y[row, k] = codes_of(self.case.source, np.ldexp(y_factor, self.top - (depth + 1) // 2))
        return RowCodes(x, y)

    def multiply(self, x: Bits, y: Bits) -> Bits:
        """The values of one call's results. Its scales, if it has any, are 1."""
        shape = Shape(len(x), len(y), x.shape[1])
        operands = {"x": x, "y": y}
        for name, column in self.case.layout.operands.items():
            if name not in operands:
                operands[name] = np.full(extents(column.axes, shape), f32_bits(1), column.dtype)
        got = self.call(operands)
        return floats(decode(self.case.target, got.ravel())).reshape(shape.m, shape.n)

    def ask(self, rows: RowCodes) -> Probe:
        """Get the rows' sums from the backend, as the diagonals of its calls."""
        count = len(rows.x)
        tiles = np.arange(count + -count % TILE).reshape(-1, TILE) % count
        sums = [self.multiply(*rows.at(tile)).diagonal() for tile in tiles]
        return Probe(rows, np.concatenate(sums)[:count])
