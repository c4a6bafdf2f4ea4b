"""Rows that force each decision of a unit, whatever its switches are.

A small term lies at every depth under a large one, so that some row has it just at the last bit
that is kept, and some just at a tie.
"""

from collections.abc import Iterator

import numpy as np

from fpconform.families.dot.accumulate.rows import StepMaker, StepRows
from fpconform.families.dot.accumulate.switches import MOST_FRACTION_BITS
from fpconform.families.dot.factors import code_values, codes_of, exponent_of
from fpconform.harness.arrays import Bits, Reals
from fpconform.model.formats import F32

_DEPTHS = np.arange(MOST_FRACTION_BITS + 3)
_ROWS_AT_A_DEPTH = 96
_DEPTHS_OF_TIES = np.arange(F32.mantissa_bits + 3)
_ROWS_AT_A_TIE = 8
_MORE_FOR_ONE_PRODUCT = 16  # No two products cancel there, so only ties show the last kept bits.
_DENSE_ROWS = 4096
_WINDOWS = (0, 2, 5, 12, 30, 64)


def decisions(maker: StepMaker) -> Iterator[StepRows]:
    yield _dense(maker)
    yield _under_a_product(maker)
    yield _under_the_addend(maker)
    yield _sticky_addends(maker)


def _dense(maker: StepMaker) -> StepRows:
    """Every product counts. The addend is among them, or cancels their sum as far as it can."""
    rows, size = (_DENSE_ROWS,), (_DENSE_ROWS, maker.group)
    top = _large_exponents(maker, np.zeros(rows, np.int64))
    window = maker.pick(rows, *_WINDOWS)
    exponents = top[:, None] - maker.between(0, window[:, None], size)
    signs = np.where(maker.one_in(4, rows)[:, None], maker.signs(rows)[:, None], maker.signs(size))
    x, y = maker.products(np.maximum(exponents, maker.lowest), signs)
    among = _powers(top + maker.between(-window, 5, rows)) * maker.dice.mantissas(rows)
    cancelling = -np.cumsum(maker.values(x, y), axis=1)[:, -1]  # In one order on every machine.
    return StepRows(x, y, np.where(maker.one_in(3, rows), cancelling, among * maker.signs(rows)))


def _under_a_product(maker: StepMaker) -> StepRows:
    """Small terms under a large product, which a second product or the addend mostly cancels."""
    depths = _DEPTHS.repeat(_ROWS_AT_A_DEPTH)
    rows, top = depths.shape, _large_exponents(maker, depths)
    x, y = _small_products(maker, top - depths)
    x[:, 0], y[:, 0] = maker.products(top, maker.signs(rows))
    addend = _powers(top - depths) * maker.mantissas(rows) * maker.signs(rows)
    addend[maker.one_in(4, rows)] = 0
    canceller = maker.dice.under(4, rows)
    if maker.group > 1:
        by_product = canceller >= 2
        x[by_product, 1], y[by_product, 1] = maker.negated(x[by_product, 0]), y[by_product, 0]
    return StepRows(x, y, np.where(canceller == 1, -maker.values(x[:, 0], y[:, 0]), addend))


def _under_the_addend(maker: StepMaker) -> StepRows:
    """The addend ends just over the products, so that a power of two among them makes a tie."""
    depths = _DEPTHS.repeat(_ROWS_AT_A_DEPTH)
    rows = depths.shape
    most = np.clip(maker.target.largest_exponent - depths, maker.lowest, maker.highest)
    exponents = np.where(maker.one_in(2, rows), most, maker.between(maker.lowest, most, rows))
    x, y = _small_products(maker, exponents)
    if maker.group > 1:
        is_sticky = maker.one_in(3, rows)
        sticky = maker.products(maker.between(maker.lowest, exponents, rows), maker.signs(rows))
        x[is_sticky, -1], y[is_sticky, -1] = (codes[is_sticky] for codes in sticky)
    places = _powers(np.clip(depths - 1, 0, F32.mantissa_bits))
    mantissas = np.floor(maker.mantissas(rows) * places) / places
    return StepRows(x, y, _powers(exponents + depths) * mantissas * maker.signs(rows))


def _sticky_addends(maker: StepMaker) -> StepRows:
    """One product, and an addend that misses a tie or a value by one far bit."""
    far = np.arange(1, maker.target.mantissa_bits + 2)
    repeats = _ROWS_AT_A_TIE * (_MORE_FOR_ONE_PRODUCT if maker.group == 1 else 1)
    depths, bits = (grid.ravel().repeat(repeats) for grid in np.meshgrid(_DEPTHS_OF_TIES, far))
    x, y = np.zeros((2, len(depths), maker.group), np.uint8)
    # A row's three low bits choose three signs, so that every eight rows have each combination.
    numbers = np.arange(len(depths))
    sign, addend_sign, side = (np.where(numbers & bit, -1.0, 1.0) for bit in (1, 2, 4))
    x[:, 0], y[:, 0] = maker.products(_large_exponents(maker, depths + bits), sign)
    top = exponent_of(maker.values(x[:, 0], y[:, 0]))
    return StepRows(x, y, _powers(top - depths) * (1 + _powers(-bits) * side) * addend_sign)


def widest_sums(maker: StepMaker) -> StepRows:
    """Ever more of the largest product, and the least one, which the addend may leave alone."""
    counts = np.tile(np.arange(maker.group + 1), 8)
    rows, size = counts.shape, (len(counts), maker.group)
    largest = [code_values(source)[source.largest] for source in (maker.x, maker.y)]
    signs, is_large = maker.signs(rows)[:, None], np.arange(maker.group) < counts[:, None]
    x, y = maker.products(np.full(size, maker.lowest), maker.signs(size))
    is_absent = np.arange(maker.group) > counts[:, None]
    x = np.where(is_large, codes_of(maker.x, largest[0] * signs), x * ~is_absent)
    y = np.where(is_large, np.uint8(maker.y.largest), y)
    cancelling = -np.prod(largest) * counts * signs[:, 0]
    return StepRows(x, y, np.where(np.arange(len(counts)) < len(counts) // 4, 0, cancelling))


def fullest_sums(maker: StepMaker) -> StepRows:
    """Equal products for each pair of mantissas, and an addend of ones: they need every carry."""
    mantissas = (
        1 + np.arange(2**kind.mantissa_bits) / 2**kind.mantissa_bits for kind in (maker.x, maker.y)
    )
    x, y, binade, sign = (grid.ravel() for grid in np.meshgrid(*mantissas, [1, 2], [1, -1]))
    codes = (codes_of(maker.x, x * sign), codes_of(maker.y, y))
    x, y = (column[:, None].repeat(maker.group, axis=1) for column in codes)
    return StepRows(x, y, np.nextafter(2, 0) * binade * sign)


def _large_exponents(maker: StepMaker, depths: Bits) -> Bits:
    """Exponents mostly in the result's range, and high enough for a term `depths` under them."""
    rows, target = depths.shape, maker.target
    most = min(maker.highest, target.largest_exponent - 1)
    least = np.clip(max(maker.lowest, target.least_exponent) + depths, maker.lowest, most)
    rare = maker.pick(rows, maker.highest, maker.between(maker.lowest, most, rows))
    return np.where(maker.one_in(3, rows), rare, maker.between(least, most, rows))


def _small_products(maker: StepMaker, exponents: Bits) -> tuple[Bits, Bits]:
    """Each row has up to three or all of its products, of one sign or of both."""
    rows, size = exponents.shape, (len(exponents), maker.group)
    counts = maker.pick(rows, 1, 1, 2, 3, maker.group)
    signs = np.where(maker.one_in(2, rows)[:, None], maker.signs(rows)[:, None], maker.signs(size))
    is_present = np.arange(maker.group)[::-1] < counts[:, None]
    return maker.products(np.broadcast_to(exponents[:, None], size), signs * is_present)


def _powers(exponents: Bits) -> Reals:
    return np.asarray(np.ldexp(1.0, exponents.astype(np.int32)))
