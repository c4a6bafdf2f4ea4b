"""Chooses MX blocks: maxima either side of each threshold, and elements under every scale."""

import numpy as np

from fpconform.families.blocks.inputs.maxima import blocks
from fpconform.families.blocks.mx import BLOCK_SIZE
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.grid import UNIT_SCALE, grid_inputs, with_neighbours
from fpconform.vectors.arrangement import arrange
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs


def elements(case: Case, coverage: Coverage) -> Operands:
    inputs = element_inputs(case.conversion, coverage)
    picks = arrange(inputs, BLOCK_SIZE, cross_unit_scale=coverage is Coverage.EXHAUSTIVE)
    return {"x": inputs["x"][picks], "scale": inputs["scale"][picks[:, 0]]}


def scale(case: Case, coverage: Coverage) -> Operands:
    """The thresholds of all four rules, so that each rule's inputs tell it from the others."""
    source, element = case.source, case.target
    # In the element's top binade: its start, its middle, its largest value, and its last midpoint.
    per_binade = 2 << element.mantissa_bits
    start = 2 * element.largest // per_binade * per_binade
    halves = np.array([start, start + per_binade // 2, 2 * element.largest, start + per_binade - 1])
    # Scaled to each of the source's exponents, which takes more scales than E8M0 has.
    exponents = np.arange(source.least_exponent - source.mantissa_bits, source.largest_exponent + 1)
    scales = exponents - element.largest_exponent + UNIT_SCALE
    near = with_neighbours(source, grid_inputs(source, element, halves, scales))
    # Two ulps, since a rule that divides first may round one away.
    maxima = with_neighbours(source, near)
    crossed = np.unique(near[exponents == 0])
    return {"x": blocks(source, BLOCK_SIZE, maxima, coverage, crossed)}
