"""Chooses values of FPMR, and under each the inputs at which an answer can change."""

from functools import lru_cache

import numpy as np

from fpconform.families.arm.fpmr import OSC, OSM, SELECTORS, Selector
from fpconform.families.arm.operations import ArmConvert
from fpconform.families.arm.profiles import FP8
from fpconform.harness.arrays import Bits, Operands, run_starts
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.formats import Format
from fpconform.model.grid import UNIT_SCALE, grid_inputs, half_steps, with_neighbours, with_signs
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import Outcome
from fpconform.vectors import magnitudes
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import edge_inputs, element_inputs
from fpconform.vectors.registers import register_rows

# The ends of each width that is read, and the first bit past it.
_EDGE_SCALES = (0, 1, 0x0F, 0x10, 0x20, 0x3F, 0x40, 0x7F, 0x80, 0xFF)
_DECOY_DISTANCE = 5  # The other scale fields are this far from the right one and each other.


def arm_inputs(case: Case, coverage: Coverage) -> Operands:
    operation = ArmConvert.of(case)
    instruction = operation.instruction(case)
    selector, bits = instruction.selector, instruction.scale_bits
    if operation.widens:
        inputs = _widening(case.source, selector, coverage)
    else:
        flags = operation.gives_flags
        inputs = _narrowing(case.source, case.target, selector, bits, coverage, flags)
    columns, picks = register_rows(case, inputs)
    return {**columns, "fpmr": _fpmr(case, selector, inputs["scale"][picks])}


def _scale_fields(selector: Selector, coverage: Coverage) -> Bits:
    every = np.arange(1 << selector.scale.width)
    return every if coverage is Coverage.EXHAUSTIVE else np.intersect1d(every, _EDGE_SCALES)


def _widening(source: Format, selector: Selector, coverage: Coverage) -> Operands:
    """Every code under each value of FPMR's scale field. `scale` holds the field's value."""
    fields, codes = _scale_fields(selector, coverage), source.every_code()
    return {"x": np.tile(codes, len(fields)), "scale": np.repeat(fields, len(codes))}


@lru_cache(maxsize=4)
def _narrowing(
    source: Format, target: Format, selector: Selector, bits: int, coverage: Coverage, flags: bool
) -> Operands:
    fields = _scale_fields(selector, coverage)
    # To multiply by 2^n is to divide by the E8M0 code 127 - n.
    divisors = UNIT_SCALE - selector.exponents(selector.scale.holding(fields), bits)
    least_normal = 2 << target.mantissa_bits
    halves = np.array([1, 2, least_normal - 1, least_normal, least_normal + 1])
    # Flags skip the other midpoints, nearly all of which raise only inexact.
    if not flags and coverage is not Coverage.EDGES:
        halves = np.union1d(halves, half_steps(target)[1::2])
    points = grid_inputs(source, target, halves, divisors)
    # Tininess after rounding changes a quarter of a step under the least normal value.
    quarter = grid_inputs(source, target, np.array([(4 << target.mantissa_bits) - 1]), divisors - 1)
    parts = [
        with_neighbours(source, np.hstack([points, quarter])),
        magnitudes.range_ends(source, target, divisors, subnormals=False),
        np.tile(magnitudes.specials(source), (len(fields), 1)),
    ]
    scaled = with_signs(source, np.hstack(parts))
    unscaled = edge_inputs(source, target)
    if not flags:  # Flags take a row for each input, so they get only the edges.
        unscaled = element_inputs(Conversion(source, target, Policy()), coverage)["x"]
    x = np.concatenate([unscaled, scaled.ravel()])
    scale = np.concatenate([np.zeros(len(unscaled), int), np.repeat(fields, scaled.shape[1])])
    order = np.lexsort([x, scale])
    order = order[run_starts(x[order], scale[order])]
    return {"x": x[order], "scale": scale[order]}


def _fpmr(case: Case, selector: Selector, scales: Bits) -> Bits:
    """FPMR for each scale field. Every field that must not count would change the answer."""
    code = FP8.index(case.narrow_side)
    saturates = case.policy.overflow is Outcome.SATURATE
    fpmr = selector.scale.holding(scales) | selector.format.holding(code)
    others = [other for other in SELECTORS if other != selector]
    for number, other in enumerate(others, 1):
        decoys = scales + number * _DECOY_DISTANCE
        fpmr |= other.scale.holding(decoys) | other.format.holding(1 - code)
    registers: Bits = fpmr | OSC.holding(saturates) | OSM.holding(not saturates)
    return registers
