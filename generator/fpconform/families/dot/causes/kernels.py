"""What a faulty kernel would answer. This is only for naming causes, so it computes in f64."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fpconform.families.dot.answers import storing_policy
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits, Mask, Reals, Rows
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value
from fpconform.model.encode import encode
from fpconform.model.exact import decode
from fpconform.model.formats import F64, Format

TILES_OF_ROWS = (2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True, eq=False)
class ReadSide:
    """x or y, as a kernel reads it."""

    codes: Bits

    values: Reals
    """The value of each code."""

    scales: Reals
    scale_codes: Bits

    scale_rows: Rows
    """For each row, its row of scales."""

    block: int
    """The elements along K that share a scale."""

    stray: Mask
    """The rows that are read from beyond an operand's end, where anything may lie."""

    def scaled(self, rows: Rows | slice = slice(None)) -> Reals:
        elements = self.values.take(self.codes[rows])
        scales = self.scales[self.scale_rows[rows]]
        if scales.shape[1] > 1:
            scales = scales.repeat(self.block, axis=1)[:, : elements.shape[1]]
        elements *= scales
        return elements


Change = Callable[[ReadSide], ReadSide]


def multiply(x: Reals, y: Reals) -> Reals:
    return x @ y.T


@dataclass(frozen=True)
class Fault:
    """A kernel that is wrong in one of its three stages."""

    name: str
    read: Callable[[ReadSide, ReadSide], tuple[ReadSide, ReadSide]] = lambda x, y: (x, y)
    add: Callable[[Reals, Reals], Reals] = multiply

    store: Callable[[Reals], Reals] | None = None
    """What becomes of the whole matrix of sums."""

    only_rounds: bool = False
    """Whether a profile could allow the fault as a loss of precision."""


def on_each_side(text: str, change: Change, *, only_rounds: bool = False) -> Iterator[Fault]:
    """The faults of both sides, of x and of y. `text` has a place for the side."""
    for side in ("each side", "x", "y"):
        yield replace(on_side(side, text, change), only_rounds=only_rounds)


def on_side(side: str, text: str, change: Change) -> Fault:
    return Fault(text.format(side=side), partial(_changed, side, change))


def _changed(side: str, change: Change, x: ReadSide, y: ReadSide) -> tuple[ReadSide, ReadSide]:
    if side != "y":
        x = change(x)
    if side != "x":
        y = change(y)
    return x, y


def read_from(memory: Bits, starts: Rows, length: int) -> tuple[Bits, Mask]:
    """Rows that begin at these places of a matrix's memory, and which of them run past its end."""
    rows = memory.take(starts[:, None] + np.arange(length), mode="clip")
    return rows, starts + length > memory.size


def reordered(matrix: Bits, order: Callable[[Rows], Rows]) -> Bits:
    """Take column k from column `order(k)`, unless that lies outside the matrix."""
    columns = np.arange(matrix.shape[1])
    others = order(columns)
    return matrix[:, np.where((others >= 0) & (others < len(columns)), others, columns)]


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def rounded_to(
    target: Format, values: Reals, to_whole: Callable[[Reals], Reals] = np.rint
) -> Reals:
    """The values in `target`'s precision and range. Overflow gives Inf in every format."""
    step = np.maximum(np.frexp(values)[1] - 1, target.least_exponent) - target.mantissa_bits
    rounded: Reals = np.ldexp(to_whole(np.ldexp(values, -step)), step)
    rounded[np.abs(rounded) > float_value(target, target.largest)] *= np.inf
    return rounded


def narrowed(case: Case, target: Format, sums: Reals) -> Expected:
    """What a right kernel stores for these sums."""
    policy = storing_policy(case, target)
    return encode(decode(F64, sums.ravel().view(np.uint64)), target, policy, case.rounding)
