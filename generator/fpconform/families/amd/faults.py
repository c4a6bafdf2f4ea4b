"""Faults in where a packed operation finds its operands and puts its results."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.registers import (
    other_indices,
    placement_fault,
    rest_zeroed,
    result_repeated,
)
from fpconform.families.amd.packed import Packed, Selector
from fpconform.families.amd.scale_select import SCALE_BYTES, WAVE, read_scales, scale_sources
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Rows
from fpconform.model.cases import Case


def packed_faults(case: Case) -> Iterator[Hypothesis]:
    selector = Packed.of(case).selector
    yield from other_elements(case)
    if selector is Selector.SCALE:
        yield from other_indices(case, "wrong scale byte or lane: used index")
        yield from _other_scales(case)
    else:
        yield from other_indices(case)
    if selector.picks_destination:
        yield placement_fault("clobbered old bits", rest_zeroed)
        yield placement_fault("clobbered old bits", result_repeated)
    yield from conversion_faults(case)


def _other_scales(case: Case) -> Iterator[Hypothesis]:
    lanes, positions = scale_sources(case.source)[case.index].lanes_and_bytes()
    for lower, upper in product(range(SCALE_BYTES), repeat=2):
        predict = partial(_scale_from, lanes, np.repeat([lower, upper], WAVE // 2))
        read = f"byte {lower}" if lower == upper else f"bytes {lower} and {upper} by half wave"
        yield Hypothesis("wrong scale byte: read", read, predict)
    other_lanes = {
        "the lane's own": np.arange(WAVE),
        "the right lane's neighbour": lanes ^ 1,
        "the other half wave": lanes ^ WAVE // 2,
        f"lane {lanes[0]} for all": np.full(WAVE, lanes[0]),
    }
    for read, others in other_lanes.items():
        yield Hypothesis("wrong scale lane: read", read, partial(_scale_from, others, positions))


def _scale_from(lanes: Rows, positions: Rows, seen: Evidence) -> Expected:
    scales = read_scales(seen.rows["scale"], lanes, positions)
    return seen.convert(scale=np.repeat(scales, seen.case.layout.elements))
