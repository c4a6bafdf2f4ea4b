"""What a faulty kernel would answer. This is only for naming causes, so it computes in f64."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, permutations

import numpy as np

from fpconform.families.dot.factors import code_values
from fpconform.harness.arrays import Bits, Reals, Rows
from fpconform.model.decimals import float_value
from fpconform.model.formats import BF16, F8E8M0FNU, F16, NARROW, Format

_BLOCKS_PAIRED = 5
_TILES_OF_K = (2, 4, 8, 16, 32, 64, 128, 256, 512)
_TILES_OF_ROWS = (2, 4, 8, 16, 32, 64, 128)
_BLOCK_SIZES = (16, 32)


def rounded_to(target: Format, values: Reals) -> Reals:
    """To nearest even, in a format that overflows to Inf."""
    step = np.maximum(np.frexp(values)[1] - 1, target.least_exponent) - target.mantissa_bits
    rounded: Reals = np.ldexp(np.rint(np.ldexp(values, -step)), step)
    rounded[np.abs(rounded) > float_value(target, target.largest)] *= np.inf
    return rounded


@dataclass(frozen=True, eq=False)
class Side:
    """The codes of x or y and of its scales, and the value that each code is read as."""

    codes: Bits
    values: Reals
    scale_codes: Bits
    scale_values: Reals

    def scaled(self) -> Reals:
        block = -(-self.codes.shape[1] // self.scale_codes.shape[1])
        scales = self.scale_values[self.scale_codes].repeat(block, axis=1)
        return self.values[self.codes] * scales


Fault = Callable[[Side, Side], Reals]
_Change = Callable[[Side], Side]


def multiply(x: Side, y: Side) -> Reals:
    return x.scaled() @ y.scaled().T


def likely_faults(x: Format, y: Format, scale: Format | None) -> Iterator[tuple[str, Fault]]:
    """Each fault with its name. Where several fit, the first is the likeliest."""
    yield from _lost_terms()
    for text, change in _element_changes():
        yield text, partial(_changed, change, _as_it_is)
    for text, change in _scale_changes(scale) if scale else ():
        yield text.format(side="each side"), partial(_changed, change, change)
        yield text.format(side="x"), partial(_changed, change, _as_it_is)
        yield text.format(side="y"), partial(_changed, _as_it_is, change)
    for text, change in _other_formats(x):
        yield text.format(side="x"), partial(_changed, change, _as_it_is)
        if x == y:
            yield text.format(side="each side"), partial(_changed, change, change)
    for text, change in _other_formats(y):
        yield text.format(side="y"), partial(_changed, _as_it_is, change)
    for kind in (BF16, F16):
        narrow = f"narrow accumulator: the sum is rounded to {kind.name}"
        yield narrow, partial(_rounded, kind)
        yield f"scaled elements are rounded to {kind.name}", partial(_rounded_factors, kind)
        for terms in (1, 16, 32, 64):
            yield narrow, partial(_added_in, kind, terms)


def _as_it_is(side: Side) -> Side:
    return side


def _changed(of_x: _Change, of_y: _Change, x: Side, y: Side) -> Reals:
    return multiply(of_x(x), of_y(y))


def _lost_terms() -> Iterator[tuple[str, Fault]]:
    for tile in _TILES_OF_K:
        text = f"K tail dropped: the terms past the last multiple of {tile} are lost"
        yield text, partial(_whole_tiles_of_terms, tile)
    for tile in _TILES_OF_K:
        if tile >= min(_BLOCK_SIZES):
            yield f"only the first {tile} terms count", partial(_terms_before, tile)
    for block in _BLOCK_SIZES:
        yield f"K tail dropped: the last {block} terms are lost", partial(_terms_before, -block)
    for tile in _TILES_OF_ROWS:
        for axis, name in enumerate("MN"):
            text = f"{name} tail dropped: the results past the last multiple of {tile} are zero"
            yield text, partial(_whole_tiles, axis, tile)


def _terms_before(stop: int, x: Side, y: Side) -> Reals:
    """A negative `stop` counts from the end."""
    return x.scaled()[:, :stop] @ y.scaled()[:, :stop].T


def _whole_tiles_of_terms(tile: int, x: Side, y: Side) -> Reals:
    return _terms_before(x.codes.shape[1] // tile * tile, x, y)


def _whole_tiles(axis: int, tile: int, x: Side, y: Side) -> Reals:
    result = multiply(x, y)
    result.swapaxes(0, axis)[result.shape[axis] // tile * tile :] = 0
    return result


def _element_changes() -> Iterator[tuple[str, _Change]]:
    """Wrong orders of x's elements. Those of y give the same results as their inverses in x."""
    nibbles = "swapped nibbles: one side's element k is read as element k ^ 1"
    ggml = "ggml's nibble order: one side has elements j and j + 16 in a byte"
    yield nibbles, partial(_elements_from, lambda k: k ^ 1)
    yield ggml, partial(_elements_from, lambda k: k // 32 * 32 + k % 16 * 2 + k % 32 // 16)
    yield ggml, partial(_elements_from, lambda k: k // 32 * 32 + k % 32 // 2 + k % 2 * 16)
    for distance in (2, 3, 4, 8, 16):
        text = f"swapped elements: one side's element k is read as element k ^ {distance}"
        yield text, partial(_elements_from, partial(np.bitwise_xor, distance))


def _elements_from(order: Callable[[Rows], Rows], side: Side) -> Side:
    return replace(side, codes=_reordered(side.codes, order))


def _reordered(codes: Bits, order: Callable[[Rows], Rows]) -> Bits:
    """Each column from another. One that would come from outside the matrix stays."""
    own = np.arange(codes.shape[1])
    others = order(own)
    return codes[:, np.where((others >= 0) & (others < len(own)), others, own)]


def _scale_changes(scale: Format) -> Iterator[tuple[str, _Change]]:
    for order in _block_orders():
        others = order(np.arange(8))
        first = int(np.argmax((others != np.arange(8)) & (others >= 0)))
        text = f"wrong scale: {{side}} used the scale of block {others[first]}, not {first}"
        yield text, partial(_scales_from, partial(_reordered, order=order))
    moves: dict[str, Callable[[Bits], Bits]] = {
        "used the scale of the last block for all": lambda codes: codes[:, [-1] * codes.shape[1]],
        "used the scales of row 0 for all": lambda codes: codes[[0] * len(codes)],
        "used the scales of the next row": lambda codes: np.roll(codes, -1, axis=0),
        "used the scales of the row before": lambda codes: np.roll(codes, 1, axis=0),
    }
    for text, move in moves.items():
        yield f"wrong scale: {{side}} {text}", partial(_scales_from, move)
    for transpose in (_read_by_columns, _stored_by_columns):
        text = "transposed scales: {side} has its rows and blocks exchanged"
        yield text, partial(_scales_from, transpose)

    right = code_values(scale)
    is_subnormal = right < 2.0**scale.least_exponent
    readings = {
        "scale ignored: {side} is not scaled": np.ones_like(right),
        "{side} is divided by its scale": 1 / right,
        "{side} uses its scale's byte as the value": np.arange(len(right), dtype=np.float64),
        "scale bias: {side} has scales twice too large": right * 2,
        "scale bias: {side} has scales twice too small": right / 2,
        "{side} has its scales read as E8M0": code_values(F8E8M0FNU),
        "{side} has its scales cast to f16": rounded_to(F16, right),
        "{side} has its least scale read as zero": np.append(0, right[1:]),
        "{side} has its subnormal scales read as zero": np.where(is_subnormal, 0, right),
    }
    for name, value in (("Inf", np.inf), ("2^128", 2.0**128), ("480", 480), ("0", 0), ("1", 1)):
        text = f"NaN lost: {{side}} has a NaN scale read as {name}"
        readings[text] = np.where(np.isnan(right), value, right)
    for text, values in readings.items():
        yield text, partial(replace, scale_values=values)


def _block_orders() -> Iterator[Callable[[Rows], Rows]]:
    """For each block, the one whose scale it takes."""
    yield from (np.zeros_like, lambda j: j + 1, lambda j: j - 1, lambda j: j // 2, lambda j: j * 2)
    yield from (lambda j: (j + 1) % len(j), lambda j: (j - 1) % len(j))
    yield from (lambda j: j % 2, lambda j: j % 4, lambda j: j // 2 * 2, lambda j: j // 4 * 4)
    # The wrong byte of a word of four scales.
    for order in list(permutations(range(4)))[1:]:
        yield partial(_in_each_word, np.array(order))
    for block, other in permutations(range(_BLOCKS_PAIRED), 2):
        yield partial(_exchanged, {block: other})
    for block, other in combinations(range(_BLOCKS_PAIRED), 2):
        yield partial(_exchanged, {block: other, other: block})


def _in_each_word(order: Rows, blocks: Rows) -> Rows:
    return blocks // 4 * 4 + order[blocks % 4]


def _exchanged(others: dict[int, int], blocks: Rows) -> Rows:
    return np.array([others.get(block, block) for block in blocks.tolist()])


def _scales_from(move: Callable[[Bits], Bits], side: Side) -> Side:
    return replace(side, scale_codes=move(side.scale_codes))


def _read_by_columns(codes: Bits) -> Bits:
    return codes.reshape(codes.shape[::-1]).T


def _stored_by_columns(codes: Bits) -> Bits:
    return codes.T.reshape(codes.shape)


def _other_formats(source: Format) -> Iterator[tuple[str, _Change]]:
    for other in NARROW:
        if other.bits == source.bits and other.signed and other != source:
            text = f"wrong format: {{side}} is read as {other.name}"
            yield text, partial(replace, values=code_values(other))


def _rounded(kind: Format, x: Side, y: Side) -> Reals:
    return rounded_to(kind, multiply(x, y))


def _rounded_factors(kind: Format, x: Side, y: Side) -> Reals:
    first, second = (rounded_to(kind, each.scaled()) for each in (x, y))
    return first @ second.T


def _added_in(kind: Format, terms: int, x: Side, y: Side) -> Reals:
    """The sum is rounded after each group of `terms`."""
    first, second = x.scaled(), y.scaled()
    total = np.zeros((len(first), len(second)))
    for start in range(0, first.shape[1], terms):
        part = first[:, start : start + terms] @ second[:, start : start + terms].T
        total = rounded_to(kind, total + part)
    return total
