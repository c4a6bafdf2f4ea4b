"""Faults in where a tensor's elements and scales are taken from, and in FP8's scales."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fpconform.families.blocks.nvfp4 import LARGEST_PRODUCT
from fpconform.families.blocks.tensors.operations import operation_of
from fpconform.families.blocks.tensors.tiling import TILE, WHOLE, Size, Tiling
from fpconform.harness.answers import Expected, Match, reshape, take
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value, floats
from fpconform.model.exact import decode
from fpconform.model.formats import BF16, F4E2M1FN, F16, F32, Format
from fpconform.model.tolerance import ULPS
from fpconform.vectors import memory
from fpconform.vectors.dice import nearest

TRANSPOSED = "the scales are transposed"
ANOTHER_SWIZZLE = "the scales are in another swizzle"
STRIDES_IGNORED = "strides ignored"

Prediction = tuple[Expected | None, ...]
"""What a backend with some fault gives for each result of a call, as far as the fault says."""

Move = Callable[[Bits], Bits]
_Ordering = Callable[[Size], memory.Order]

_SWIZZLES = {
    "one side has plain rows": (0, 1, 2, 3, 4),
    "tiles follow each other down the rows": (3, 0, 2, 1, 4),
    "a tile's rows are not interleaved": (0, 3, 1, 2, 4),
}
"""Mistaken values of the `nesting` of `memory.by_tiles`."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """The inputs of one call."""

    case: Case
    operands: Operands

    @cached_property
    def of_blocks(self) -> Bits:
        return operation_of(self.case).of_blocks(self.case, self.operands)

    def given(self, of_blocks: Bits) -> Prediction:
        """The answers for other maxima or scales. Empty if they are the call's own."""
        if np.array_equal(of_blocks, self.of_blocks):
            return ()
        return operation_of(self.case).given(self.case, self.operands, of_blocks)

    def answers(self, **changed: Bits) -> Prediction:
        if all(np.array_equal(changed[name], self.operands[name]) for name in changed):
            return ()
        return self.case.answers({**self.operands, **changed})


Fault = Callable[[Inputs], Prediction]


def likely_faults(case: Case, divisor: float) -> Iterator[tuple[str, Fault]]:
    """Each cause and its fault. Of two that fit equally well, the earlier is named.

    `divisor` is the backend's usual ratio of a block's maximum to its FP8 scale.
    """
    for cause, move in _moved_scales():
        yield cause, partial(_with_scales, move)
    for cause, move in _moved_elements(case):
        yield cause, partial(_with_elements, move)
    for how, read in (("of column-major inputs", _by_columns), ("of a window", _past_the_window)):
        for of_scales in (False, True):
            yield f"{STRIDES_IGNORED}: those {how}", partial(_without_strides, read, of_scales)
    yield "blocks span rows", _spanning_rows
    if "tensor_scale" in case.layout.operands:
        yield from _tensor_scales(case)
    if not case.source.is_narrow:
        yield from _other_maxima(case)
        if case.scale_format == F32:
            yield from _fp8_scales(case.target, divisor)


def _with_scales(move: Move, call: Inputs) -> Prediction:
    return call.given(move(call.of_blocks))


def _with_elements(move: Move, call: Inputs) -> Prediction:
    return call.answers(x=move(call.operands["x"]))


def _moved_scales() -> Iterator[tuple[str, Move]]:
    def mistaken(cause: str, one: _Ordering, other: _Ordering) -> Iterator[tuple[str, Move]]:
        yield cause, partial(_misread, one, other)
        yield cause, partial(_misread, other, one)

    yield from mistaken(TRANSPOSED, memory.by_rows, memory.by_columns)
    padded = partial(memory.by_rows, multiple=4)
    yield from mistaken("the scales' rows are padded to 4 on one side", memory.by_rows, padded)
    for how, nesting in _SWIZZLES.items():
        swizzle = partial(memory.by_tiles, nesting=nesting)
        yield from mistaken(f"{ANOTHER_SWIZZLE}: {how}", memory.by_tiles, swizzle)
    for axis, noun in ((1, "block"), (0, "row")):
        kind = f"another {noun}'s scale:"
        yield f"{kind} the first one's", partial(_repeating, axis, 1)
        yield f"{kind} the one before", partial(np.roll, shift=1, axis=axis)
        yield f"{kind} the next one", partial(np.roll, shift=-1, axis=axis)
    yield "another block's scale: from the first 4 of its row", partial(_repeating, 1, 4)
    yield f"another row's scale: from the first {TILE} rows", partial(_repeating, 0, TILE)
    yield "another block's scale: the tensor's first", _first_for_all


def _first_for_all(values: Bits) -> Bits:
    return np.full_like(values, values[0, 0])


def _misread(written: _Ordering, read: _Ordering, values: Bits) -> Bits:
    return read(values.shape).read(written(values.shape).write(values))


def _repeating(axis: int, period: int, values: Bits) -> Bits:
    return values.take(np.arange(values.shape[axis]) % period, axis)


def _moved_elements(case: Case) -> Iterator[tuple[str, Move]]:
    width = operation_of(case).tiling.width
    yield "the loop along K never advances: every block is the first", partial(_repeating, 1, width)
    yield f"every tile of {TILE} rows is the first", partial(_repeating, 0, TILE)
    swapped = "swapped nibbles" if F4E2M1FN in (case.source, case.target) else "swapped elements"
    yield swapped, lambda x: x.take(np.arange(x.shape[1]) ^ 1, axis=1, mode="clip")


def _by_columns(matrix: Bits) -> Bits:
    return matrix.T.reshape(matrix.shape)


def _past_the_window(matrix: Bits) -> Bits:
    buffer, (rows, columns) = memory.in_dirty_buffer(matrix)
    start = rows.start * buffer.shape[1] + columns.start
    return buffer.ravel()[start : start + matrix.size].reshape(matrix.shape)


def _without_strides(read: Move, of_scales: bool, call: Inputs) -> Prediction:
    """The memory of `x`, or of every operand, is read as if it were contiguous."""
    if of_scales and "scale" not in call.operands:
        return ()
    x = call.operands["x"]
    scales = {"scale": read(call.operands["scale"])} if of_scales else {}
    if call.case.source == F4E2M1FN and x.shape[1] % 2 == 0:
        pairs = read(memory.pack_pairs(x, memory.LOW_FIRST))
        return call.answers(x=memory.unpack_pairs(pairs, memory.LOW_FIRST), **scales)
    return call.answers(x=read(x) & (1 << call.case.source.bits) - 1, **scales)


def _spanning_rows(call: Inputs) -> Prediction:
    """The matrix is taken as one long row, so a short last block is filled from the next row."""
    tiling, x = operation_of(call.case).tiling, call.operands["x"]
    if tiling.rows != 1 or not tiling.columns or x.shape[1] % tiling.columns == 0:
        return ()
    flat = {"x": x.reshape(1, -1)}
    if "scale" in call.operands:
        flat["scale"] = call.operands["scale"].reshape(1, -1)[:, : tiling.blocks((1, x.size))[1]]
    elements, *scales = call.case.answers({**call.operands, **flat})
    starts = np.arange(x.size).reshape(x.shape)[:, :: tiling.columns] // tiling.columns
    return reshape(elements, x.shape), *(take(reshape(answer, (-1,)), starts) for answer in scales)


def _values(kind: Format, codes: Bits) -> Bits:
    return floats(decode(kind, codes.ravel())).reshape(codes.shape)


def _tensor_scales(case: Case) -> Iterator[tuple[str, Fault]]:
    def changed(change: Move, call: Inputs) -> Prediction:
        given = _values(F32, call.operands["tensor_scale"])
        return call.answers(tensor_scale=nearest(F32, change(given)))

    def from_maximum(call: Inputs) -> Prediction:
        maximum = _values(case.source, WHOLE.maxima(case.source, call.operands["x"]))
        return call.answers(tensor_scale=nearest(F32, maximum / LARGEST_PRODUCT))

    yield "tensor scale ignored", partial(changed, np.ones_like)
    yield "tensor scale inverted", partial(changed, np.reciprocal)
    yield "tensor scale rounded to bf16", partial(changed, partial(_rounded, BF16))
    if not case.source.is_narrow:
        yield "the tensor scale is the tensor's own maximum over 2688", from_maximum


def _rounded(wide: Format, values: Bits) -> Bits:
    return _values(wide, nearest(wide, values))


def _other_maxima(case: Case) -> Iterator[tuple[str, Fault]]:
    block, source = operation_of(case).tiling, case.source

    def over(tiling: Tiling, call: Inputs) -> Prediction:
        x = call.operands["x"]
        maxima = tiling.per_element(tiling.maxima(source, x), x.shape)
        return call.given(maxima[:: block.rows or len(x), :: block.columns or x.shape[1]])

    def without(ignored: Callable[[Bits, Bits], Bits], call: Inputs) -> Prediction:
        x = call.operands["x"]
        return call.given(block.maxima(source, np.where(ignored(x, np.indices(x.shape)), 0, x)))

    for extent, tiling in (
        ("the whole row", Tiling(1, 0)),
        ("the whole tensor", WHOLE),
        ("two blocks", Tiling(block.rows, 2 * block.columns)),
        ("half a block", Tiling(block.rows, block.columns // 2)),
        ("one row of the block", Tiling(1, block.columns)),
        (f"{TILE} rows", Tiling(TILE, block.columns)),
        (f"the first {TILE} columns", Tiling(block.rows, block.columns or TILE)),
        ("the first tile", Tiling(block.rows or TILE, block.columns or TILE)),
    ):
        yield f"the maximum is taken over {extent}", partial(over, tiling)
    ignores = "the block's maximum ignores"
    yield f"{ignores} negative elements", partial(without, lambda x, _: x & source.sign_mask)
    yield f"{ignores} its last element", partial(without, partial(_is_last_of, block))
    for width in (32, TILE):
        past = partial(_is_in_tail, width)
        yield f"{ignores} the columns past the last whole {width}", partial(without, past)


def _is_last_of(tiling: Tiling, x: Bits, places: Bits) -> Bits:
    length = tiling.columns or x.shape[1]
    return np.asarray(places[1] % length == length - 1)


def _is_in_tail(width: int, x: Bits, places: Bits) -> Bits:
    return np.asarray(places[1] >= x.shape[1] // width * width)


def _fp8_scales(element: Format, divisor: float) -> Iterator[tuple[str, Fault]]:
    largest = float_value(element, element.largest)

    def changed(change: Move, call: Inputs) -> Prediction:
        """The changed scales within a few ulps, for the blocks whose maximum is over any floor."""
        maxima = _values(call.case.source, call.of_blocks)
        bits = nearest(F32, change(_rounded(F32, maxima / largest)))
        right = operation_of(call.case).recipe.scales(call.case, call.of_blocks.ravel())
        is_judged = right.bits.reshape(bits.shape) != 0
        match = np.where(is_judged, Match.WITHIN, Match.UNSPECIFIED).astype(np.uint8)
        return None, Expected(np.maximum(bits, ULPS) - ULPS, match, bits + ULPS)

    changes: dict[str, Move] = {
        "the scale is inverted: it divides to dequantise": np.reciprocal,
        'the scale is rounded up to a power of two (see fp8_scale = "power_of_two")': (
            partial(_power_of_two, np.ceil)
        ),
        "the scale is rounded to the nearest power of two": partial(_power_of_two, np.rint),
        "the scale is cut to a power of two": partial(_power_of_two, np.floor),
        'the scale is rounded to bf16 (see quantiser_steps = "bf16")': partial(_rounded, BF16),
        "the scale is rounded to f16": partial(_rounded, F16),
        "the scale is the maximum itself": partial(np.multiply, largest),
    }
    if 0 < divisor < np.inf and divisor != largest:
        kind = f"the scale is the maximum over {divisor:g}"
        changes[kind] = partial(np.multiply, largest / divisor)
    for cause, change in changes.items():
        yield cause, partial(changed, change)


def _power_of_two(to_whole: np.ufunc, scales: Bits) -> Bits:
    return np.asarray(np.exp2(to_whole(np.log2(scales))))
