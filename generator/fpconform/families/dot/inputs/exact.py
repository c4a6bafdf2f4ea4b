"""The calls whose sums are exact: of single terms, or of small whole numbers."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from fpconform.families.dot.inputs.sides import DEPTH, TILE, Side, SideMaker, Sides
from fpconform.vectors.coverage import Coverage

_ROWS = (1, 7, 33, 129)
_LONG = 512
_EVEN_TAIL = 32 + 8 + 4 + 2
_SMOKE_ROWS = ((129, 7), (7, 33), (33, 1), (1, 7))


def code_calls(x: SideMaker, y: SideMaker, coverage: Coverage) -> Iterator[Sides]:
    """The first call shows what each code is read as. `causes` relies on that."""
    if coverage is Coverage.EXHAUSTIVE:
        yield x.single(x.element.every_code()), y.single(y.element.every_code())
    else:
        yield x.single(x.edge_codes), y.single(y.edge_codes)
    yield x.special_pairs(), y.special_pairs()


def scale_calls(x: SideMaker, y: SideMaker, coverage: Coverage) -> Iterator[Sides]:
    one_and_a_half = x.one | x.half
    minus_one = y.one | y.element.sign_mask
    scales = x.every_scale if coverage is Coverage.EXHAUSTIVE else x.edge_scales
    yield x.single(one_and_a_half, scales), y.single(minus_one, scales)
    yield x.with_nan_scales(), y.with_nan_scales()
    if coverage is Coverage.SMOKE:
        return
    # One side's scale may bring back what the other's took out of range.
    yield _ends(x), _ends(y)
    if coverage is Coverage.EXHAUSTIVE:
        yield _every_code_and_scale(x), _one_and_zero(y)
        yield _one_and_zero(x), _every_code_and_scale(y)


def _ends(maker: SideMaker) -> Side:
    return maker.crossed(np.array([0, 1, maker.one, maker.element.largest]), maker.edge_scales)


def _every_code_and_scale(maker: SideMaker) -> Side:
    codes, scales = maker.element.every_code(), maker.every_scale
    return maker.in_one_block(np.tile(codes, len(scales)), scales.repeat(len(codes)))


def _one_and_zero(maker: SideMaker) -> Side:
    return maker.in_one_block(np.array([maker.one, 0]), np.array([maker.unit_scale]))


def sum_calls(x: SideMaker, y: SideMaker, coverage: Coverage) -> Iterator[Sides]:
    if coverage is Coverage.EDGES:
        return
    yield x.ladder(by_scale=x.has_narrow_scales), y.ladder(by_scale=x.has_narrow_scales)
    length = (5 if coverage is Coverage.EXHAUSTIVE else 2) * TILE
    yield x.diagonal(length), y.dense(TILE + 1, length, halves=True)
    if coverage is Coverage.EXHAUSTIVE:
        yield x.dense(TILE + 1, length, halves=True), y.diagonal(length)
        yield x.filled(TILE, 2 * _LONG, x.one), y.filled(TILE, 2 * _LONG, y.one)
        yield x.dense(DEPTH, _LONG + DEPTH), y.dense(DEPTH, _LONG + DEPTH)


def shape_calls(x: SideMaker, y: SideMaker, coverage: Coverage) -> Iterator[Sides]:
    if coverage is Coverage.EDGES:
        return
    lengths = [x.block, 3 * x.block, _LONG + x.block]
    if not x.has_narrow_scales:
        lengths.insert(1, x.block + 1)
    if coverage is Coverage.SMOKE:
        for (m, n), length in zip(_SMOKE_ROWS[-len(lengths) :], lengths, strict=True):
            yield x.dense(m, length), y.dense(n, length)
        return
    for length in lengths:
        # Kernels pad K to four blocks. NaNs that this call leaves in the padding spoil the next.
        padded = -(-length // (4 * x.block)) * 4 * x.block
        yield x.nans(padded), y.nans(padded)
        yield from ((x.dense(m, length), y.dense(n, length)) for m, n in product(_ROWS, _ROWS))


def aligned_calls(x: SideMaker, y: SideMaker, coverage: Coverage) -> Iterator[Sides]:
    """Calls for kernels whose sizes must be multiples of 16, or of a tile of up to 128."""
    five_blocks = 5 * x.block
    if coverage is Coverage.SMOKE:
        yield x.dense(16, five_blocks), y.dense(DEPTH + 16, five_blocks)
        return
    yield _edges(x), _edges(y)
    if coverage is Coverage.EDGES:
        return
    yield x.nans(8 * x.block), y.nans(8 * x.block)
    shapes = [
        (DEPTH, 2 * DEPTH, five_blocks),
        (DEPTH + 16, 2 * DEPTH + 16, 3 * x.block + (0 if x.has_narrow_scales else 16)),
        (2 * DEPTH, 3 * DEPTH, max(2 * DEPTH, 3 * x.block)),
        (16, 3 * DEPTH, _LONG + DEPTH),
        (1, 2 * DEPTH, 2 * DEPTH),
    ]
    yield from ((x.dense(m, length), y.dense(n, length)) for m, n, length in shapes)


def length_calls(x: SideMaker, y: SideMaker, coverage: Coverage) -> Iterator[Sides]:
    """A K long enough that kernels split it, and one with a tail past 4, 8, 16 and 32."""
    if coverage is not Coverage.EXHAUSTIVE:
        return
    # The sums must stay exact, and scales that vary along K take some of their bits.
    spacing = 40 if x.has_narrow_scales or x.block == DEPTH else 8
    for rows, length in ((16, 33 * DEPTH), (DEPTH, 9 * DEPTH)):
        yield x.thinned(rows, length, spacing), y.positive(DEPTH, length)
    if not x.has_narrow_scales:
        yield x.dense(7, _EVEN_TAIL), y.dense(TILE + 1, _EVEN_TAIL)


def _edges(maker: SideMaker) -> Side:
    """The rows of the small calls, repeated to fill one call of 128 rows."""
    codes = maker.element.every_code() if maker.element.bits == 4 else maker.edge_codes
    if not maker.has_narrow_scales:
        sides = [maker.single(codes), maker.special_pairs(), maker.ladder(by_scale=False)]
        elements = np.vstack([side.elements for side in sides])
        return maker.filled(DEPTH, DEPTH, 0)._replace(elements=np.resize(elements, (DEPTH, DEPTH)))
    sides = [maker.single(codes), maker.special_pairs(), maker.with_nan_scales(), _ends(maker)]
    elements = np.vstack([side.elements for side in sides])
    scales = np.vstack([side.scales for side in sides])
    return Side(np.resize(elements, (DEPTH, DEPTH)), np.resize(scales, (DEPTH, scales.shape[1])))
