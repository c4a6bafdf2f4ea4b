"""Adds up the results of a sweep's parts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fpconform.check.pictures.picture import overlay
from fpconform.check.results import MOST_FAILURES, Failure, Result, Status
from fpconform.check.symptoms import capped
from fpconform.harness.digest import digest_text
from fpconform.harness.errors import LATE_DECLINE, BackendError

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
    failures: list[Failure] = []
    for failure in sorted(first.failures + second.failures, key=_place):
        if failures and _continues(failures[-1], failure):
            earlier = failures.pop()
            decimal = earlier.decimal | {"last": failure.decimal["last"]}
            count = earlier.count + failure.count
            failures.append(replace(earlier, last=failure.last, count=count, decimal=decimal))
        else:
            failures.append(failure)
    return replace(
        first,
        status=Status.FAIL if first.wrong or second.wrong else Status.PASS,
        inputs=first.inputs + second.inputs,
        **vars(first.counts + second.counts),
        wrong=first.wrong + second.wrong,
        failures=_capped(failures, _FAILURES_IN_HAND),
        digest=digest_text(int(first.digest, 16) + int(second.digest, 16)),
        picture=overlay(first.picture, second.picture),
    )


def _capped(failures: Sequence[Failure], most: int) -> tuple[Failure, ...]:
    kinds = np.array([failure.symptom for failure in failures], np.int64)
    return tuple(failures[place] for place in capped(kinds, most))


def _place(failure: Failure) -> tuple[str, str]:
    return failure.operands.get("scale", ""), failure.first  # Fixed-width hex sorts as numbers do.


def _continues(earlier: Failure, later: Failure) -> bool:
    def answers(failure: Failure) -> object:
        return failure.got, failure.expected, failure.match, failure.operands

    return int(earlier.last, 16) + 1 == int(later.first, 16) and answers(earlier) == answers(later)


def finished(result: Result, *, whole: bool = True) -> Result:
    """A result as it is reported. Unless it is `whole`, other shards have more of it."""
    if whole and not result.wrong:
        result = replace(result, picture=None).unless_nothing_checked()
    failures = _capped(result.failures, MOST_FAILURES)
    listed = sum(failure.count for failure in failures)
    return replace(result, failures=failures, truncated=listed < result.wrong)
