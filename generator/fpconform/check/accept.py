"""Holds results against a baseline, and records results in one."""

from collections.abc import Iterable
from dataclasses import replace

from fpconform.baseline import Baseline, Key
from fpconform.check.results import Failure, Result, Status
from fpconform.harness.known import Known

_INTERVALS = 3
_REWRITE = "if that is intended, update it with --write-baseline"


def apply_baseline(result: Result, baseline: Baseline) -> Result:
    known = baseline.get(result.key)
    if result.status is Status.UNSUPPORTED:
        return result
    if known is None:
        return _with_other_coverages(result, baseline) if result.status is Status.FAIL else result
    if result.broke:
        if known.error:
            return replace(result, status=Status.KNOWN, reason=known.reason)
        return replace(result, status=Status.ERROR)
    if objection := known.objection(result.wrong, int(result.digest, 16)):
        return replace(result, status=Status.FAIL, reason=f"{objection}; {_REWRITE}")
    return replace(result, status=Status.KNOWN, reason=known.reason)


def _with_other_coverages(result: Result, baseline: Baseline) -> Result:
    others = [key.coverage for key in baseline if key[:2] == (result.id, result.route)]
    if not others:
        return result
    reason = f"the baseline has this case for {', '.join(others)}, but not for {result.coverage}"
    return replace(result, reason=reason)


def record(results: Iterable[Result], old: Baseline) -> dict[Key, Known]:
    """`old`, brought up to date for the cases that ran. Its reasons are kept."""
    baseline = dict(old)
    for result in results:
        if result.status is Status.UNSUPPORTED:
            continue
        earlier = baseline.pop(result.key, None)
        if known := _as_known(result, earlier.reason if earlier else _reason(result)):
            baseline[result.key] = known
    return baseline


def _reason(result: Result) -> str:
    causes = dict.fromkeys(failure.cause for failure in result.failures if failure.cause)
    return result.reason or "; ".join(causes) or "not explained yet"


def _as_known(result: Result, reason: str) -> Known | None:
    if result.broke:
        return Known(reason, error=True)
    if not result.wrong:
        return None
    intervals = tuple(map(_interval, result.failures[:_INTERVALS]))
    return Known(reason, result.wrong, int(result.digest, 16), intervals)


def _interval(failure: Failure) -> dict[str, str | int]:
    interval: dict[str, str | int] = {
        name: getattr(failure, name) for name in ("first", "last", "count", "got", "expected")
    }
    if failure.decimal["got"] == "NaN":
        interval["got"] = "NaN"  # Which NaN a library gives can depend on the processor.
    if failure.element is not None:
        interval["element"] = failure.element
    return interval | {name: bits for name, bits in failure.operands.items() if name != "x"}
