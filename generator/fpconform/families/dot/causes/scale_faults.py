"""The faults of a kernel that takes a scale from the wrong place, or misreads it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, permutations

import numpy as np

from fpconform.families.dot.causes.kernels import (
    TILES_OF_ROWS,
    Fault,
    ReadSide,
    on_each_side,
    on_side,
    read_from,
    reordered,
    round_up,
    rounded_to,
)
from fpconform.families.dot.factors import code_values
from fpconform.harness.arrays import Reals, Rows
from fpconform.model.cases import Case
from fpconform.model.formats import BF16, F8E8M0FNU, F16, Format

_BLOCKS_PAIRED = 5
_SCALES_IN_A_WORD = 4

_Move = Callable[[Reals], Reals]


def scale_faults(case: Case) -> Iterator[Fault]:
    across, along = case.layout.operands["y_scale"].axes
    if along.block:
        yield from _wrong_blocks()
    if across.block:
        yield from _wrong_rows()
    if across.block > 1:
        for rows in (across.block // 4, across.block // 2, across.block * 2):
            text = f"wrong scale: y moves to its next row of scales after every {rows} rows"
            yield on_side("y", text, partial(_rows_for_a_scale, rows))
    yield from _wrong_values(case.scale_format)


def _moved(text: str, move: _Move, *, only_rounds: bool = False) -> Iterator[Fault]:
    def change(side: ReadSide) -> ReadSide:
        return replace(side, scales=move(side.scales))

    return on_each_side(text, change, only_rounds=only_rounds)


def _wrong_blocks() -> Iterator[Fault]:
    for order in _block_orders():
        others = order(np.arange(8))
        first = int(np.argmax((others != np.arange(8)) & (others >= 0)))
        text = f"wrong scale: {{side}} used the scale of block {others[first]}, not {first}"
        yield from _moved(text, partial(_in_order, order, max(first, others[first])))
    moves: dict[str, _Move] = {
        "used the scale of the block before": partial(np.roll, shift=1, axis=1),
        "used the scale of the last block for all": _last_block_for_all,
    }
    for text, move in moves.items():
        yield from _moved(f"wrong scale: {{side}} {text}", move)
    text = "transposed scales: {side} has its rows and blocks exchanged"
    yield from _moved(text, lambda scales: scales.reshape(scales.shape[::-1]).T)
    yield from _moved(text, lambda scales: scales.T.reshape(scales.shape))
    text = f"has its rows of scales read at a length rounded up to {_SCALES_IN_A_WORD}"
    yield from on_each_side(f"wrong stride: {{side}} {text}", _padded_scales)


def _last_block_for_all(scales: Reals) -> Reals:
    return scales[:, -1:].repeat(scales.shape[1], axis=1)


def _in_order(order: Callable[[Rows], Rows], named: int, scales: Reals) -> Reals:
    """A cause cannot account for a call that lacks a block which it names."""
    return reordered(scales, order) if named < scales.shape[1] else scales


def _block_orders() -> Iterator[Callable[[Rows], Rows]]:
    """Functions from each block to the block whose scale it wrongly takes."""
    yield from (np.zeros_like, lambda j: j + 1, lambda j: j - 1, lambda j: j // 2, lambda j: j * 2)
    yield from (lambda j: (j + 1) % len(j), lambda j: j % 2, lambda j: j % 4)
    yield from (lambda j: j // 2 * 2, lambda j: j // 4 * 4)
    # The wrong byte of a word of scales.
    for order in list(permutations(range(_SCALES_IN_A_WORD)))[1:]:
        yield partial(_in_each_word, np.array(order))
    for block, other in permutations(range(_BLOCKS_PAIRED), 2):
        yield partial(_exchanged, {block: other})
    for block, other in combinations(range(_BLOCKS_PAIRED), 2):
        yield partial(_exchanged, {block: other, other: block})


def _in_each_word(order: Rows, blocks: Rows) -> Rows:
    return blocks - blocks % _SCALES_IN_A_WORD + order[blocks % _SCALES_IN_A_WORD]


def _exchanged(others: dict[int, int], blocks: Rows) -> Rows:
    return np.array([others.get(block, block) for block in blocks.tolist()])


def _padded_scales(side: ReadSide) -> ReadSide:
    return _scales_from(side.scales, round_up(side.scales.shape[1], _SCALES_IN_A_WORD), side)


def _scales_from(memory: Reals, stride: int, side: ReadSide) -> ReadSide:
    rows, blocks = side.scales.shape
    scales, stray = read_from(memory, np.arange(rows) * stride, blocks)
    return replace(side, scales=scales, stray=stray[side.scale_rows])


def _wrong_rows() -> Iterator[Fault]:
    moves: dict[str, _Move] = {
        "used the scales of row 0 for all": partial(_first_rows, 1),
        "used the scales of the next row": partial(np.roll, shift=-1, axis=0),
        "used the scales of the row before": partial(np.roll, shift=1, axis=0),
    }
    for tile in TILES_OF_ROWS:
        moves[f"used its first {tile} rows of scales for every tile"] = partial(_first_rows, tile)
    for text, move in moves.items():
        yield from _moved(f"wrong scale: {{side}} {text}", move)
    yield Fault("exchanged scales: x used those of y, and y those of x", _exchanged_sides)


def _first_rows(tile: int, scales: Reals) -> Reals:
    return scales[np.arange(len(scales)) % tile]


def _exchanged_sides(x: ReadSide, y: ReadSide) -> tuple[ReadSide, ReadSide]:
    blocks = x.scales.shape[1]
    return _scales_from(y.scales, blocks, x), _scales_from(x.scales, blocks, y)


def _rows_for_a_scale(rows: int, side: ReadSide) -> ReadSide:
    wanted, last = np.arange(len(side.codes)) // rows, len(side.scales) - 1
    return replace(side, scale_rows=np.minimum(wanted, last), stray=wanted > last)


def _wrong_values(kind: Format) -> Iterator[Fault]:
    yield from _moved("scale ignored: {side} is not scaled", np.ones_like)
    yield from _moved("{side} is divided by its scale", np.reciprocal)
    for size, factor in (("large", 2), ("small", 0.5)):
        for side, words in (("x", "one side"), ("each side", "each side")):  # x and y look alike.
            text = f"scale bias: {words} has scales twice too {size}"
            yield on_side(side, text, partial(_times, factor))
    if kind.is_narrow:
        yield from _misread_bytes(kind)
    for narrow in (F16, BF16):
        text = f"{{side}} has its scales cast to {narrow.name}"
        yield from _moved(text, partial(rounded_to, narrow), only_rounds=True)
    for way, to_whole in (("down", np.floor), ("up", np.ceil), ("to nearest", np.rint)):
        text = f"{{side}} has its scales rounded to a power of two, {way}"
        yield from _moved(text, partial(_power_of_two, to_whole))
    for name, value in (("Inf", np.inf), ("2^128", 2.0**128), ("480", 480), ("0", 0), ("1", 1)):
        text = f"NaN lost: {{side}} has a NaN scale read as {name}"
        yield from _moved(text, partial(_without_nan, value))


def _misread_bytes(kind: Format) -> Iterator[Fault]:
    right = code_values(kind)
    is_subnormal = right < 2.0**kind.least_exponent
    readings = {
        "{side} uses its scale's byte as the value": np.arange(len(right), dtype=np.float64),
        "{side} has its scales read as E8M0": code_values(F8E8M0FNU),
        "{side} has its least scale read as zero": np.append(0, right[1:]),
        "{side} has its subnormal scales read as zero": np.where(is_subnormal, 0, right),
    }
    for text, values in readings.items():
        yield from on_each_side(text, partial(_read_as, values))


def _times(factor: float, side: ReadSide) -> ReadSide:
    return replace(side, scales=side.scales * factor)


def _read_as(values: Reals, side: ReadSide) -> ReadSide:
    return replace(side, scales=values[side.scale_codes])


def _power_of_two(to_whole: np.ufunc, scales: Reals) -> Reals:
    fractions, exponents = np.frexp(scales)
    powers: Reals = np.ldexp(to_whole(2 * fractions), exponents - 1)
    return powers


def _without_nan(value: float, scales: Reals) -> Reals:
    return np.where(np.isnan(scales), value, scales)
