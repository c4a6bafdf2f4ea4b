"""Adds up the results of a sweep's parts, and the reports of shards."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fpconform.baseline import Key
from fpconform.check.pictures.picture import overlay
from fpconform.check.results import (
    MOST_FAILURES,
    NOTHING_SPECIFIED,
    Failure,
    Report,
    Result,
    Shard,
    Status,
)
from fpconform.check.sweep_causes import with_causes
from fpconform.harness.digest import digest_text
from fpconform.harness.errors import InputError

# Parts arrive out of order, and intervals shrink in number when a late part joins two of them.
_FAILURES_IN_HAND = 2 * MOST_FAILURES


def combine(first: Result, second: Result) -> Result:
    """The result of two parts of one sweep, in either order."""
    for result in (first, second):
        if result.broke:
            return result
    if Status.UNSUPPORTED in (first.status, second.status):
        if first.status is second.status:
            return first
        declined = first if first.status is Status.UNSUPPORTED else second
        return replace(declined, status=Status.ERROR, reason="declined only some of its inputs")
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
        status=Status.FAIL if failures else Status.PASS,
        checked=first.checked + second.checked,
        wrong=first.wrong + second.wrong,
        unspecified=first.unspecified + second.unspecified,
        failures=tuple(failures[:_FAILURES_IN_HAND]),
        digest=digest_text(int(first.digest, 16) + int(second.digest, 16)),
        picture=overlay(first.picture, second.picture),
    )


def _place(failure: Failure) -> tuple[str, str]:
    return failure.operands.get("scale", ""), failure.first  # Fixed-width hex sorts as numbers do.


def _continues(earlier: Failure, later: Failure) -> bool:
    def answers(failure: Failure) -> object:
        return failure.got, failure.expected, failure.match, failure.operands

    return int(earlier.last, 16) + 1 == int(later.first, 16) and answers(earlier) == answers(later)


def finished(result: Result, *, whole: bool = True) -> Result:
    """A result as it is reported. Unless it is `whole`, other shards have more of it."""
    if whole and not result.wrong:
        result = replace(result, picture=None)
    if whole and result.status is Status.PASS and not result.checked:
        return replace(result, status=Status.UNSUPPORTED, reason=NOTHING_SPECIFIED)
    failures = result.failures[:MOST_FAILURES]
    listed = sum(failure.count for failure in failures)
    return replace(result, failures=failures, truncated=listed < result.wrong)


def merge_shards(files: Sequence[tuple[Path, Report]]) -> Report:
    """Join reports. Every shard of one run must be there, once."""
    first_name, first = files[0]
    reports = [report for _, report in files]
    for name, report in files:
        if report.unfinished is not None:
            raise InputError(f"{name} is from an interrupted run; finish it with --resume")
        if report.backend != first.backend:
            raise InputError(f"{name} is of {report.backend}, but {first_name} of {first.backend}")
        if (report.plan, report.shard.of) != (first.plan, first.shard.of):
            raise InputError(
                f"{name} and {first_name} may overlap or leave gaps: they are from runs with "
                "different cases, baselines or numbers of shards"
            )
    seen = Counter(report.shard.number for report in reports)
    for number in range(1, first.shard.of + 1):
        if seen[number] != 1:
            state = "is missing" if not seen[number] else "is given twice, so the reports overlap"
            raise InputError(f"shard {number}/{first.shard.of} {state}")

    results: dict[Key, Result] = {}
    for report in sorted(reports, key=lambda report: report.shard):
        for result in report.results:
            earlier = results.get(result.key)
            results[result.key] = combine(earlier, result) if earlier else result
    merged = [_diagnosed(finished(results[key]), first) for key in sorted(results)]
    return replace(first, results=merged, shard=Shard())


def _diagnosed(result: Result, report: Report) -> Result:
    case = report.case_of(result) if result.failures else None
    return with_causes(result, case) if case else result
