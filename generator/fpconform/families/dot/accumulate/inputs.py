"""Chooses the rows of a step. docs/families/accumulate.md says what each kind is for."""

from collections.abc import Iterator

import numpy as np

from fpconform.families.dot.accumulate.decisions import decisions, fullest_sums, widest_sums
from fpconform.families.dot.accumulate.rows import StepMaker, StepRows
from fpconform.families.dot.factors import codes_of, edge_codes, exponent_of
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F8E8M0FNU, F64
from fpconform.model.grid import UNIT_SCALE
from fpconform.model.policy import Policy
from fpconform.model.rounding import Rounding
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.dice import Dice

_SAMPLED = {Coverage.EXHAUSTIVE: 1, Coverage.EDGES: 37, Coverage.SMOKE: 97}
"""One in so many of the rows that force decisions."""

_ROWS_AT_THE_ENDS = 2048
_USUAL_SHIFT = 20


def step_inputs(case: Case, coverage: Coverage) -> Operands:
    assert case.second_source
    group = case.layout.operands["x"].per_row
    maker = StepMaker(case.source, case.second_source, case.target, group, Dice(group))
    has_scales = "scale" in case.layout.operands
    sampled = slice(None, None, _SAMPLED[coverage])
    forcing = [StepRows(*(column[sampled] for column in rows)) for rows in decisions(maker)]
    forcing += [widest_sums(maker), fullest_sums(maker)]
    parts: list[Operands] = [
        _operands(maker, rows, _shifts(maker, rows) if has_scales else 0) for rows in forcing
    ]
    parts += [*_range_ends(maker, coverage, has_scales=has_scales), *_specials(maker)]
    if coverage is Coverage.EXHAUSTIVE:
        parts.append(_single(maker, *_crossed(maker.x.every_code(), maker.y.every_code())))
    if has_scales:
        parts.append(_every_scale(maker, coverage))

    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    # Each row's products get an order of their own.
    order = np.argsort(maker.dice.words(columns["x"].shape), axis=1, kind="stable")
    columns |= {name: np.take_along_axis(columns[name], order, axis=1) for name in ("x", "y")}
    operands = case.layout.operands
    return {name: columns[name].astype(operands[name].dtype) for name in operands}


def _operands(maker: StepMaker, rows: StepRows, shifts: Bits | int = 0) -> dict[str, Bits]:
    """The scales multiply the products by 2**shifts, and the addend goes with them."""
    size = rows.addend.shape
    addends = np.ldexp(rows.addend, np.asarray(shifts, np.int32)).view(np.uint64)
    scale = UNIT_SCALE + shifts // 2 + maker.between(-3, 3, size)
    return {
        "x": rows.x,
        "scale": scale,
        "y": rows.y,
        "y_scale": 2 * UNIT_SCALE + shifts - scale,
        "addend": Conversion(F64, maker.target, Policy(), Rounding.TOWARD_ZERO)(addends).bits,
    }


def _largest_exponents(maker: StepMaker, rows: StepRows) -> Bits:
    sizes = np.maximum(np.abs(maker.values(rows.x, rows.y)).max(axis=1), np.abs(rows.addend))
    return exponent_of(sizes)


def _shifts(maker: StepMaker, rows: StepRows) -> Bits:
    """Shifts that keep each row's small terms in range. Some rows get far more than that."""
    size, top = rows.addend.shape, min(maker.target.largest_exponent - 1, _USUAL_SHIFT)
    above = maker.between(0, 2 * _USUAL_SHIFT, size) * maker.one_in(8, size)
    return np.asarray(top - maker.between(0, 6, size) + above - _largest_exponents(maker, rows))


def _range_ends(maker: StepMaker, coverage: Coverage, *, has_scales: bool) -> Iterator[Operands]:
    """Addends in the top and the bottom binade, and products that may take them out of it."""
    count = _ROWS_AT_THE_ENDS // (8 if coverage is Coverage.SMOKE else 1)
    rows, size, target = (count,), (count, maker.group), maker.target
    for end in (target.largest_exponent, target.least_exponent):
        wanted = end - maker.between(-2, target.mantissa_bits + 3, rows)
        exponents = np.clip(wanted, maker.lowest, maker.highest)
        shifts = (wanted - exponents) * has_scales
        is_present = np.arange(maker.group) <= maker.dice.under(3, rows)[:, None]
        signs = maker.signs(size) * is_present
        x, y = maker.products(np.broadcast_to(exponents[:, None], size), signs)
        mantissas = maker.mantissas(rows) - (maker.one_in(2, rows) & (end < 0))
        addend = np.ldexp(mantissas * maker.signs(rows), (end - shifts).astype(np.int32))
        yield _operands(maker, StepRows(x, y, addend), shifts)


def _specials(maker: StepMaker) -> Iterator[Operands]:
    x_codes, y_codes, addends = map(edge_codes, (maker.x, maker.y, maker.target))
    yield _single(maker, *_crossed(x_codes, y_codes))

    one = codes_of(maker.y, np.ones(1))
    x, addend = _crossed(x_codes, addends)
    yield _single(maker, x, one) | {"addend": addend}
    if maker.group > 1:
        first, second = _crossed(x_codes, x_codes)
        pairs = _single(maker, first, one)
        pairs["x"][:, 1], pairs["y"][:, 1] = second, one
        yield pairs

    # Products that are all zeros of one sign, beside an addend of either.
    x, addend = _crossed(np.array([0, maker.x.negative_zero]), addends)
    zeros = _single(maker, x, one) | {"addend": addend}
    zeros["x"][:], zeros["y"][:] = x[:, None], one
    yield zeros


def _every_scale(maker: StepMaker, coverage: Coverage) -> Operands:
    """Each scale on each side, against 1 and against its reciprocal. NaN also meets zeros."""
    codes = np.arange(F8E8M0FNU.magnitude_mask + 1)
    if coverage is not Coverage.EXHAUSTIVE:
        codes = codes[[0, 1, UNIT_SCALE, -2, -1]]
    scales = np.tile(codes, 3)
    back = np.maximum(2 * UNIT_SCALE - codes, 0)
    others = np.concatenate([np.full_like(codes, UNIT_SCALE), back, back])
    values = np.tile(np.repeat([1.5, 1.5, 0], len(codes)), 2)
    rows = _single(maker, codes_of(maker.x, values), codes_of(maker.y, -np.ones(1)))
    return rows | {"scale": np.append(scales, others), "y_scale": np.append(others, scales)}


def _single(maker: StepMaker, x: Bits, y: Bits) -> dict[str, Bits]:
    """One product in each row, and an addend of zero."""
    codes = np.zeros((2, len(x), maker.group), np.uint8)
    codes[0, :, 0], codes[1, :, 0] = x, y
    return _operands(maker, StepRows(codes[0], codes[1], np.zeros(len(x))))


def _crossed(first: Bits, second: Bits) -> tuple[Bits, Bits]:
    return first.repeat(len(second)), np.tile(second, len(first))
