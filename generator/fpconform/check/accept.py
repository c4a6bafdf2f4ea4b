"""Holds results against a baseline and --require-all, and records results in a baseline."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from fpconform.baseline.entries import Baseline
from fpconform.check.results import Failure, Result, Status
from fpconform.harness.known import REQUIRED, SUPPORT_LOST, Known
from fpconform.harness.products import shapes_text

_INTERVALS = 3
_REWRITE = "if that is intended, update it with --write-baseline"


def apply_baseline(result: Result, baseline: Baseline) -> Result:
    if result.declined and baseline.supports(result.id, result.route):
        now = result.reason or "declined"
        return replace(result, status=Status.FAIL, reason=f"{SUPPORT_LOST} ({now}); {_REWRITE}")
    if result.declined or result.status is Status.UNSUPPORTED:
        return result
    known = baseline.known.get(result.key)
    if known is None:
        return _with_other_coverages(result, baseline) if result.status is Status.FAIL else result
    if result.broke and result.error is None:
        return result
    objection = known.objection(result.wrong, int(result.digest, 16), result.error)
    if not objection:
        return replace(result, status=Status.KNOWN, reason=known.reason)
    if result.broke:
        return replace(result, status=Status.ERROR, reason=f"{result.reason}; {objection}")
    return replace(result, status=Status.FAIL, reason=f"{objection}; {_REWRITE}")


def _with_other_coverages(result: Result, baseline: Baseline) -> Result:
    others = [key.coverage for key in baseline.known if key[:2] == (result.id, result.route)]
    if not others:
        return result
    reason = f"the baseline has this case for {', '.join(others)}, but not for {result.coverage}"
    return replace(result, reason=reason)


def required(result: Result) -> Result:
    """The verdict under --require-all."""
    if result.declined_shapes and result.status in (Status.PASS, Status.KNOWN):
        reason = f"{REQUIRED}: {shapes_text(list(result.declined_shapes))}"
        return replace(result, status=Status.FAIL, reason=reason)
    if result.status is not Status.UNSUPPORTED:
        return result
    reason = f"{REQUIRED}: {result.reason or 'the backend declined it'}"
    return replace(result, status=Status.FAIL, reason=reason)


def record(results: Iterable[Result], old: Baseline, tools: Mapping[str, str]) -> Baseline:
    """`old`, brought up to date for the cases that ran. Its reasons and links are kept."""
    current = old.for_tools(tools)
    known, supported = dict(current.known), dict(current.supported)
    versions = tuple(f"{name} {version}" for name, version in tools.items())
    for result in results:
        routes = supported.get(result.id, frozenset())
        if result.declined:
            supported[result.id] = routes - {result.route}
        if result.checked:
            supported[result.id] = routes | {result.route}
        if result.declined or result.status is Status.UNSUPPORTED:
            continue
        fault = known.pop(result.key, None) or Known(_reason(result))
        if result.error or (result.wrong and not result.broke):
            known[result.key] = _entry(result, fault, versions)
    return old.updated(tools, Baseline(known, supported))


def _reason(result: Result) -> str:
    causes = dict.fromkeys(failure.cause for failure in result.failures if failure.cause)
    return result.error or result.reason or "; ".join(causes) or "not explained yet"


def _entry(result: Result, fault: Known, versions: tuple[str, ...]) -> Known:
    first = result.failures[:_INTERVALS]
    if sum(failure.count for failure in first) < result.wrong:
        first = first[:1]  # Only a complete list is of use to the folding tests.
    signature = result.error or ""
    if fault.signature and signature.startswith(fault.signature):
        signature = fault.signature  # Its owner may have cut off a part that varies.
    return replace(
        fault,
        wrong=result.wrong,
        digest=int(result.digest, 16),
        intervals=tuple(map(_interval, first)),
        error=result.broke,
        signature=signature,
        versions=tuple(dict.fromkeys([*fault.versions, *versions])),
    )


def _interval(failure: Failure) -> dict[str, str | int]:
    interval: dict[str, str | int] = {
        name: getattr(failure, name) for name in ("first", "last", "count", "got", "expected")
    }
    if failure.decimal["got"] == "NaN":
        interval["got"] = "NaN"  # Which NaN a library gives can depend on the processor.
    if failure.element is not None:
        interval["element"] = failure.element
    return interval | {name: bits for name, bits in failure.operands.items() if name != "x"}
