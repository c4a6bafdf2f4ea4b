"""Faults in casts from and to integers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.codes import ONE_ANSWER, other_formats, read_as
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.rounding import rounded_by, rounding_faults
from fpconform.harness.answers import Expected
from fpconform.model.cases import Case
from fpconform.model.exact import FINITE
from fpconform.model.formats import Meaning
from fpconform.model.rounding import Rounding

_ROUNDINGS = {
    Rounding.NEAREST_EVEN: "to nearest even",
    Rounding.NEAREST_AWAY: "to nearest, ties away",
    Rounding.TOWARD_ZERO: "toward zero",
    Rounding.UPWARD: "upward",
    Rounding.DOWNWARD: "downward",
}


def _largest_as_infinity(seen: Evidence) -> Expected:
    source, target = seen.conversion.source, seen.conversion.target
    least = 1 << target.bits - 1 if target.meaning is Meaning.SIGNED else 0
    limits = np.where(seen.value.negative, least, least ^ target.largest)
    is_largest = (seen.x & source.magnitude_mask == source.largest) & (seen.value.kind == FINITE)
    return seen.right_except(is_largest, limits)


def integer_faults(case: Case) -> Iterator[Hypothesis]:
    if case.target.is_float:
        for meaning in (Meaning.SIGNED, Meaning.UNSIGNED):
            misread = partial(read_as, replace(case.conversion.source, meaning=meaning))
            yield Hypothesis("integer read as", meaning.value, misread)
        yield from rounding_faults()
    else:
        for rounding, words in _ROUNDINGS.items():
            yield Hypothesis("rounds", words, partial(rounded_by, rounding))
        yield Hypothesis(
            "the largest value taken for Inf", "", _largest_as_infinity, least_results=1
        )
    yield from other_formats(case)
    yield ONE_ANSWER
