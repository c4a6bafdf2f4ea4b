"""Adds up the results of a sweep's parts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fpconform.check.annotation import after_verdict, with_errors
from fpconform.check.failure import MOST_FAILURES, Failure
from fpconform.check.pictures.picture import overlay
from fpconform.check.results import Result, Status
from fpconform.check.symptoms import capped
from fpconform.harness.digest import MODULUS
from fpconform.harness.errors import LATE_DECLINE, BackendError
from fpconform.vectors.sweeps import SCALE_PLACE

# Parts arrive out of order, and intervals shrink in number when a late part joins two of them.
_FAILURES_IN_HAND = 2 * MOST_FAILURES


def combine(first: Result, second: Result) -> Result:
    """The result of two parts of one sweep, in either order."""
    if first.declined and second.declined:
        return first
    total = _added(first, second)
    for part in (first, second):
        if part.broke:
            return replace(total, status=Status.ERROR, reason=part.reason, error=part.error)
    if first.declined or second.declined:
        return total.ending_in(BackendError(LATE_DECLINE))
    return total


def _added(first: Result, second: Result) -> Result:
    total = replace(
        first,
        status=Status.FAIL if first.wrong or second.wrong else Status.PASS,
        inputs=first.inputs + second.inputs,
        **vars(first.counts + second.counts),
        wrong=first.wrong + second.wrong,
        digest=(first.digest + second.digest) % MODULUS,
    )
    errors = list(second.annotation_errors)
    with after_verdict(errors):
        total = replace(total, failures=_joined(first.failures + second.failures))
        total = replace(total, picture=overlay(first.picture, second.picture))
    return with_errors(total, errors)


def _joined(failures: Sequence[Failure]) -> tuple[Failure, ...]:
    joined: list[Failure] = []
    for failure in sorted(failures, key=first_place):
        if joined and _continues(joined[-1], failure):
            earlier = joined.pop()
            joined.append(replace(earlier, last=failure.last, count=earlier.count + failure.count))
        else:
            joined.append(failure)
    return _capped(joined, _FAILURES_IN_HAND)


def _capped(failures: Sequence[Failure], most: int) -> tuple[Failure, ...]:
    kinds = np.array([failure.symptom for failure in failures], np.int64)
    return tuple(failures[place] for place in capped(kinds, most))


def first_place(failure: Failure) -> int:
    """Its first input, with the bits of any scale above it."""
    scales = failure.operands.get("scale")
    return (scales[0].bits if scales else 0) << SCALE_PLACE | failure.first.bits


def _continues(earlier: Failure, later: Failure) -> bool:
    def answers(failure: Failure) -> object:
        return failure.got, failure.expected, failure.match, failure.operands

    return earlier.last.bits + 1 == later.first.bits and answers(earlier) == answers(later)


def finished(result: Result, *, whole: bool = True) -> Result:
    """A result as it is reported. Unless it is `whole`, other shards have more of it."""
    if whole and not result.wrong:
        result = replace(result, picture=None).unless_nothing_checked()
    return replace(result, failures=_capped(result.failures, MOST_FAILURES))
