"""Finds the units whose model gives a backend's answers."""

from collections.abc import Iterator, Sequence
from itertools import product as combinations

import numpy as np

from fpconform.families.dot.accumulate.switches import (
    ALIGNMENTS,
    EXACT,
    LARGEST_GROUP,
    TermExponent,
    UnitSwitches,
)
from fpconform.families.dot.probing.measuring import Measures
from fpconform.families.dot.probing.product import TILE, Answered, Product, Rows
from fpconform.families.dot.probing.rows import dense_matrices, sparse_rows
from fpconform.families.dot.probing.units import Unit
from fpconform.model.formats import F32
from fpconform.model.rounding import DETERMINISTIC

DENSE_SUMS = 8 * TILE


def fitting_units(product: Product, measures: Measures, probes: Sequence[Answered]) -> list[Unit]:
    """The units that no row tells apart, if they give the answers to the probes and dense rows."""
    units = list(_candidates(measures, product.reach))
    if not units:
        return []
    pool = sparse_rows(product, measures)
    units = _fitting(product, units, product.ask(pool.at(slice(2 * TILE))))
    units = _narrowed(product, units, pool)
    if not units:
        return []

    x, y = dense_matrices(product)
    # The model takes a few results of each row and of each column.
    rows = np.arange(DENSE_SUMS) % TILE
    columns = (rows + np.arange(DENSE_SUMS) // TILE * (TILE // 8 + 1)) % TILE
    dense = Answered(Rows(x[rows], y[columns]), product.multiply(x, y)[rows, columns])
    while units and not all(_fitting(product, units[:1], seen) for seen in (dense, *probes)):
        del units[0]
    return units


def _candidates(measures: Measures, reach: int) -> Iterator[Unit]:
    """Every unit that the measures allow. A cut below the least term is taken for none."""
    group, promotion, inner, carried = measures
    if group and (group > LARGEST_GROUP or (promotion or group) % group):
        return
    if promotion and not group:
        return
    depths = range(1, reach + 1) if inner is None else [inner]
    for depth, result_bits in combinations(depths, range(F32.mantissa_bits, 0, -1)):
        if not depth or (group and min(depth, result_bits) != carried):
            continue
        cuts = [(depth, *cut) for cut in combinations(TermExponent, ALIGNMENTS)]
        for cut, rounding in combinations(cuts, DETERMINISTIC):
            bits, exponent, alignment = cut
            if depth == reach and cut != cuts[0]:
                continue
            step = UnitSwitches(
                dot_fraction_bits=EXACT if depth == reach else bits,
                dot_exponent=exponent,
                dot_alignment=alignment,
                dot_result_bits=result_bits,
                dot_rounding=rounding,
            )
            yield Unit(step, group, promotion)


def _fitting(product: Product, units: Sequence[Unit], answered: Answered) -> list[Unit]:
    rows, sums = answered
    return [unit for unit in units if np.array_equal(unit.sums(product.case, rows), sums)]


def _narrowed(product: Product, units: list[Unit], pool: Rows) -> list[Unit]:
    """Ask for the rows of the pool on which the units disagree, until they agree on all."""
    if len(units) < 2:
        return units
    predicted = np.array([unit.sums(product.case, pool) for unit in units])
    while len(units) > 1 and (disagrees := predicted != predicted[0]).any():
        places = np.unique(disagrees.argmax(axis=1)[disagrees.any(axis=1)])
        fits = (predicted[:, places] == product.ask(pool.at(places)).sums).all(axis=1)
        units = [unit for unit, fit in zip(units, fits, strict=True) if fit]
        predicted = predicted[fits]
    return units
