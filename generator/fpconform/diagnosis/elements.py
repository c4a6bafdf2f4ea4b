"""The faults that any conversion of elements may have."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.codes import NOT_COMPUTED, ONE_ANSWER, code_faults, other_formats
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.rounding import OVERFLOW_POLICY, rounding_faults
from fpconform.harness.answers import Expected, take
from fpconform.harness.arrays import Rows
from fpconform.model.cases import Case


def conversion_faults(case: Case) -> Iterable[Hypothesis]:
    return (*code_faults(), *rounding_faults(), *other_formats(case), ONE_ANSWER, NOT_COMPUTED)


def clamping_faults(case: Case) -> Iterator[Hypothesis]:
    """The faults of a conversion that clamps under every profile, where overflow is no policy."""
    for hypothesis in conversion_faults(case):
        is_overflow = hypothesis.kind == OVERFLOW_POLICY and case.target.is_narrow
        yield replace(hypothesis, kind="no clamp: overflow") if is_overflow else hypothesis


def other_elements(case: Case) -> Iterator[Hypothesis]:
    """The faults of reading the wrong element of a row."""
    places = np.flatnonzero(~case.layout.kept_mask)
    count = len(places)
    if count < 2:
        return
    own = np.arange(count)
    nibbles = min(case.source.bits, case.target.bits) == 4
    swapped = "swapped nibbles:" if nibbles else "swapped elements:"
    distances = [1 << power for power in range(count.bit_length()) if count % (2 << power) == 0]
    orders = {
        (swapped, f"element i read element i ^ {distance}"): own ^ distance
        for distance in distances
    }
    if count > 2:
        orders[swapped, f"element i read element {count - 1} - i"] = own[::-1]
    for end in (0, count - 1):
        orders["wrong element:", f"all read element {places[end]}"] = np.full(count, end)
    for (kind, detail), order in orders.items():
        read = np.arange(case.layout.elements)
        read[places] = places[order]
        yield Hypothesis(kind, detail, partial(read_from, read), moves_elements=True)


def read_from(read: Rows, seen: Evidence) -> Expected:
    return take(seen.right, np.arange(len(seen.x)).reshape(-1, len(read))[:, read].ravel())
