"""The answers for a product of whole matrices, a tile at a time."""

from typing import NamedTuple

import numpy as np

from fpconform.families.dot.answers import Scaling, sum_answers
from fpconform.families.dot.factors import Factors, element_factors, is_real_scale, scale_factors
from fpconform.families.dot.sums import Pairs, add_up, measure
from fpconform.families.dot.switches import switches_of
from fpconform.harness.answers import Expected, put
from fpconform.harness.arrays import Operands, Reals, Rows
from fpconform.model.cases import Case
from fpconform.model.formats import F32

_ELEMENTS_IN_A_TILE = 1 << 21
_RESULTS_IN_A_TILE = 1 << 18
_USUAL_ROWS = 512
_SCALE_OF = {"x": "scale", "y": "y_scale"}


class _Side(NamedTuple):
    """Some rows of x or y."""

    factors: Factors
    """The elements times their scales."""

    elements: Reals

    scales: Reals
    """Their shape is (rows, blocks)."""


def product_answers(case: Case, operands: Operands) -> Expected:
    (m, length), n = operands["x"].shape, len(operands["y"])
    most_rows = max(_ELEMENTS_IN_A_TILE // length, 1)
    y_rows = min(_RESULTS_IN_A_TILE // min(m, _USUAL_ROWS), n, most_rows)
    x_rows = min(_RESULTS_IN_A_TILE // y_rows, most_rows)
    dtype = case.target.dtype
    whole = Expected(np.empty((m, n), dtype), np.empty((m, n), np.uint8), np.empty((m, n), dtype))
    for rows in _slices(m, x_rows):
        x = _side(case, operands, "x", rows)
        for columns in _slices(n, y_rows):
            put(whole, (rows, columns), _tile(case, x, _side(case, operands, "y", columns)))
    return whole


def _slices(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def _side(case: Case, operands: Operands, name: str, rows: slice) -> _Side:
    codes = operands[name][rows]
    elements = element_factors(case, name, codes)
    if not (column := case.layout.operands.get(_SCALE_OF[name])):
        return _Side(elements, elements.value, np.ones((len(codes), 1)))
    across, along = column.axes
    scale_rows = _blocks(rows, across.block)
    scales = scale_factors(case.scale_format, operands[_SCALE_OF[name]][scale_rows])
    length = codes.shape[1]
    spread = scales.changed(lambda values: values.repeat(along.block or 1, axis=1)[:, :length])
    return _Side(elements.times(spread), elements.value, scales.value)


def _blocks(places: slice, block: int) -> Rows:
    """The block of each place. A `block` of 0 holds them all."""
    return np.arange(places.start, places.stop) // (block or places.stop)


def _tile(case: Case, x: _Side, y: _Side) -> Expected:
    pairs, has_f32_scales = Pairs(), case.scale_format == F32
    if has_f32_scales:
        value, total = _add_up_by_blocks(pairs, x, y, case.layout.operands["scale"].axes[1].block)
    else:
        value, total = add_up(pairs, x.factors.value, y.factors.value)
    is_real = pairs.either(is_real_scale(x.scales), is_real_scale(y.scales))
    scaling = Scaling(is_real, x.scales.shape[1], rounds=has_f32_scales)
    sums = measure(pairs, x.factors, y.factors, value, total)
    return sum_answers(case, pairs, (x.factors, y.factors), sums, switches_of(case), scaling)


def _add_up_by_blocks(pairs: Pairs, x: _Side, y: _Side, block: int) -> tuple[Reals, Reals]:
    """Scale each block's sum. A matrix product of f32-scaled terms rounds by the host's order."""
    length = x.elements.shape[1]
    value, total = np.zeros((2, len(x.elements), len(y.elements)))
    for number, some in enumerate(_slices(length, block or length)):
        scales = np.outer(x.scales[:, number], y.scales[:, number])
        block_value, block_total = add_up(pairs, x.elements[:, some], y.elements[:, some])
        value += block_value * scales
        total += block_total * scales
    return value, total
