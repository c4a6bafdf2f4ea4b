"""Finds the units whose model gives a backend's answers."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fpconform.families.dot.accumulate.switches import (
    ALIGNMENTS,
    EXACT,
    LARGEST_GROUP,
    TermExponent,
    UnitSwitches,
)
from fpconform.families.dot.probing.measuring import Measures
from fpconform.families.dot.probing.product import TILE, Probe, Product, RowCodes
from fpconform.families.dot.probing.rows import cut_rows, dense_matrices, sparse_rows
from fpconform.families.dot.probing.units import Unit
from fpconform.model.formats import F32
from fpconform.model.rounding import DETERMINISTIC

_SQUARE = 8  # The model gets the dense results in squares of this size along the diagonal.
DENSE_SUMS = _SQUARE * TILE


def fitting_units(product: Product, measures: Measures, probes: Sequence[Probe]) -> list[Unit]:
    """The units that no row tells apart, if they give the answers to the probes and dense rows."""
    units = list(_candidates(product, measures))
    if not units:
        return []
    pool = sparse_rows(product, measures)
    units = _fitting(product, units, product.ask(pool.at(slice(TILE))))
    units = _narrowed(product, units, pool)

    x, y = dense_matrices(product)
    squares = np.arange(TILE) // _SQUARE
    rows, columns = np.nonzero(squares[:, None] == squares)
    dense = Probe(RowCodes(x[rows], y[columns]), product.multiply(x, y)[rows, columns])
    while units and not all(_fitting(product, units[:1], seen) for seen in (dense, *probes)):
        del units[0]
    return units


def _candidates(product: Product, measures: Measures) -> Iterator[Unit]:
    """Every unit that the measures allow."""
    group, promotion, inner_bits, carried_bits = measures
    if promotion and (not group or promotion % group):
        return
    if (group or 0) > LARGEST_GROUP or inner_bits == 0:
        return
    depths = [inner_bits] if inner_bits else range(1, product.reach + 1)
    for depth in depths:
        result_bits = [
            bits
            for bits in range(F32.mantissa_bits, 0, -1)
            if not group or min(depth, bits) == carried_bits
        ]
        units = [Unit(step, group, promotion) for step in _cuts(depth, product.reach)]
        if inner_bits and len(units) > 1:  # This spares the model most of the combinations.
            units = _fitting(product, units, product.ask(cut_rows(product, inner_bits)))
        for unit, bits, rounding in itertools.product(units, result_bits, DETERMINISTIC):
            step = replace(unit.step, dot_result_bits=bits, dot_rounding=rounding)
            yield replace(unit, step=step)


def _cuts(depth: int, reach: int) -> list[UnitSwitches]:
    """The ways to cut terms at a depth. A cut that spares the least term counts as no cut."""
    if depth == reach:
        return [UnitSwitches(dot_fraction_bits=EXACT)]
    return [
        UnitSwitches(dot_fraction_bits=depth, dot_exponent=exponent, dot_alignment=alignment)
        for exponent, alignment in itertools.product(TermExponent, ALIGNMENTS)
    ]


def _fitting(product: Product, units: Sequence[Unit], answered: Probe) -> list[Unit]:
    rows, sums = answered
    return [unit for unit in units if np.array_equal(unit.sums(product.case, rows), sums)]


def _narrowed(product: Product, units: list[Unit], pool: RowCodes) -> list[Unit]:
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
