"""Faults in where a packed operation finds its operands and puts its results."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.families.amd.packed import Selector, packed_operation
from fpconform.families.amd.scale_select import WAVE, scale_sources
from fpconform.harness.answers import Expected, reshape
from fpconform.harness.arrays import Rows
from fpconform.harness.words import unpack
from fpconform.model.cases import Case

_BYTES = 4


def _at_index(index: int, seen: Evidence) -> Expected:
    return reshape(replace(seen.case, index=index).evaluate(seen.rows), (-1,))


def _old_zeroed(seen: Evidence) -> Expected:
    return seen.right_except(seen.kept, 0)


def _result_repeated(seen: Evidence) -> Expected:
    return seen.right_except(seen.kept, seen.convert())


def _scale_from(lanes: Rows, positions: Rows, seen: Evidence) -> Expected:
    scales = unpack(seen.rows["scale"], 8, _BYTES).reshape(-1, WAVE, _BYTES)[:, lanes, positions]
    return seen.convert(scale=np.repeat(scales.ravel(), seen.case.layout.elements))


def _other_scales(case: Case) -> Iterator[Hypothesis]:
    lanes, positions = scale_sources(case.source)[case.index].lanes_and_bytes()
    for lower, upper in product(range(_BYTES), repeat=2):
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


def packed_faults(case: Case) -> Iterable[Hypothesis]:
    return *_packing(case), *conversion_faults(case)


def _packing(case: Case) -> Iterator[Hypothesis]:
    operation = packed_operation(case)
    moved = partial(Hypothesis, moves_elements=True)
    yield from other_elements(case)
    picks_scale = operation.selector is Selector.SCALE
    kind = "wrong scale byte or lane: used index" if picks_scale else "wrong index: used index"
    for index in operation.indices(case.source, case.target):
        if index != case.index:
            yield moved(kind, str(index), partial(_at_index, index))
    if picks_scale:
        yield from _other_scales(case)
    if operation.selector.picks_destination:
        yield moved("clobbered old bits", "", _old_zeroed)
        yield moved("clobbered old bits", "", _result_repeated)
