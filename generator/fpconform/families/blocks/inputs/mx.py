"""Chooses MX blocks: maxima either side of each threshold, and elements under every scale."""

from dataclasses import replace

import numpy as np

from fpconform.families.blocks.inputs.maxima import blocks, distinct_rows
from fpconform.families.blocks.inputs.quantisers import led_by, quantiser_blocks
from fpconform.families.blocks.inputs.search import last_giving
from fpconform.families.blocks.mx import BLOCK_SIZE
from fpconform.families.blocks.profiles import TORCHAO
from fpconform.families.blocks.quantiser import Quantiser
from fpconform.harness.arrays import Bits, Operands, thin
from fpconform.model.cases import Case
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.grid import UNIT_SCALE, grid_inputs, with_neighbours
from fpconform.vectors.arrangement import arrange
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs


def elements(case: Case, coverage: Coverage) -> Operands:
    inputs = element_inputs(case.conversion, coverage)
    picks = arrange(inputs, BLOCK_SIZE, cross_unit_scale=coverage is Coverage.EXHAUSTIVE)
    return {"x": inputs["x"][picks], "scale": inputs["scale"][picks[:, 0]]}


def scale(case: Case, coverage: Coverage) -> Operands:
    source = case.source
    exponents = np.arange(source.least_exponent - source.mantissa_bits, source.largest_exponent + 1)
    # Two ulps, since a rule that divides first may round one away.
    maxima = with_neighbours(source, _near_thresholds(case, exponents))
    crossed = np.unique(_near_thresholds(case, np.array([0])))
    return {"x": blocks(source, BLOCK_SIZE, maxima, coverage, crossed)}


def encode(case: Case, coverage: Coverage) -> Operands:
    """Both sides of every element's threshold, under every scale that the rule can choose."""
    source, element, quantiser = case.source, case.target, case.operation
    assert isinstance(quantiser, Quantiser)
    plain = replace(case, profile=TORCHAO)  # It has a scale for zero, so the scales rise.
    chooser, converter = quantiser.scale_case(plain), quantiser.element_case(plain)

    codes = np.arange(F8E8M0FNU.largest + 1)
    last = last_giving(source, codes, lambda x: quantiser.chooses.recipe(chooser, x).bits)
    first = np.append(0, last[:-1]).astype(source.dtype) + 1
    (scales,) = np.nonzero(first <= last)
    first, last = first[scales], last[scales]
    largest = grid_inputs(source, element, np.array([2 * element.largest]), scales)[:, 0]

    midpoints = grid_inputs(source, element, 2 * np.arange(element.largest) + 1, scales)
    found = converter.conversion(midpoints.ravel(), scales.repeat(element.largest)).bits
    below = midpoints - (found.reshape(midpoints.shape) > np.arange(element.largest))
    values = np.stack([below, below + 1], axis=2).reshape(len(scales), -1)

    usual, ends = np.clip(largest, first, last), np.column_stack([first, last])
    rows = [quantiser_blocks(source, BLOCK_SIZE, usual, ends, values, coverage)]
    rivals = np.unique(_near_thresholds(case, np.array([element.largest_exponent])))
    few = thin(values[scales == UNIT_SCALE][0], BLOCK_SIZE - 1)
    rows.append(led_by(source, BLOCK_SIZE, rivals, np.tile(few, (len(rivals), 1)))[:, 0])
    return {"x": distinct_rows(np.concatenate(rows))}


def _near_thresholds(case: Case, exponents: Bits) -> Bits:
    """The thresholds of all four rules, so that each rule's inputs tell it from the others."""
    source, element = case.source, case.target
    # In the element's top binade: its start, its middle, its largest value, and its last midpoint.
    per_binade = 2 << element.mantissa_bits
    start = 2 * element.largest // per_binade * per_binade
    halves = np.array([start, start + per_binade // 2, 2 * element.largest, start + per_binade - 1])
    # Scaled to each of the exponents, which takes more scales than E8M0 has.
    scales = exponents - element.largest_exponent + UNIT_SCALE
    return with_neighbours(source, grid_inputs(source, element, halves, scales))
