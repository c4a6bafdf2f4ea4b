"""Faults in casts from and to integers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.codes import ONE_ANSWER, other_formats, read_as
from fpconform.diagnosis.flags import flag_faults
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.rounding import rounded_by, rounding_faults
from fpconform.harness.answers import Expected
from fpconform.model.cases import Case
from fpconform.model.exact import FINITE, NAN
from fpconform.model.flags import is_signalling
from fpconform.model.formats import Flag, Meaning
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
    least = 1 << (target.bits - 1) if target.meaning is Meaning.SIGNED else 0
    limits = np.where(seen.value.negative, least, least ^ target.largest)
    is_largest = (seen.x & source.magnitude_mask == source.largest) & (seen.value.kind == FINITE)
    return seen.right_except(is_largest, limits)


def _misreadings(case: Case) -> Iterator[Hypothesis]:
    for meaning in (Meaning.SIGNED, Meaning.UNSIGNED):
        misread = partial(read_as, replace(case.conversion.source, meaning=meaning))
        yield Hypothesis("integer read as", meaning.value, misread)


def integer_faults(case: Case) -> Iterator[Hypothesis]:
    if case.target.is_float:
        yield from _misreadings(case)
        yield from rounding_faults()
    else:
        for rounding, words in _ROUNDINGS.items():
            yield Hypothesis("rounds", words, partial(rounded_by, rounding))
        yield Hypothesis(
            "the largest value taken for Inf", "", _largest_as_infinity, least_results=1
        )
    yield from other_formats(case)
    yield ONE_ANSWER


def _overflow_as_invalid(seen: Evidence) -> Expected:
    return seen.right_except(seen.right.bits & Flag.OVERFLOW != 0, Flag.INVALID)


def _invalid_with_inexact(seen: Evidence) -> Expected:
    both = (seen.right.bits & Flag.INVALID != 0) & seen.position.inexact
    return seen.right_except(both, seen.right.bits | Flag.INEXACT.value)


def _range_before_rounding(seen: Evidence) -> Expected:
    """A value counts as out of range if the next integer away from zero is out of range."""
    above, below = seen.above_and_below
    is_outside = np.where(seen.value.negative, below.bits, above.bits) & Flag.INVALID != 0
    return seen.right_except(is_outside & seen.position.inexact, Flag.INVALID)


def _quiet_nans_valid(seen: Evidence) -> Expected:
    is_quiet = (seen.value.kind == NAN) & ~is_signalling(seen.conversion.source, seen.value)
    return seen.right_except(is_quiet, 0)


def integer_flag_faults(case: Case) -> Iterator[Hypothesis]:
    if case.target.is_float:
        yield from _misreadings(case)
        yield Hypothesis("invalid raised in place of overflow", "", _overflow_as_invalid)
    else:
        yield Hypothesis("inexact raised with invalid", "", _invalid_with_inexact)
        yield Hypothesis("range tested before rounding", "", _range_before_rounding)
        yield Hypothesis(
            "a quiet NaN does not raise invalid", "", _quiet_nans_valid, least_results=1
        )
    yield from flag_faults(case)
