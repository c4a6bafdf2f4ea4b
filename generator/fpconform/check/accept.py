"""Holds results against a baseline and --require-all, and records results in a baseline."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from fpconform.backends.processors import split_route
from fpconform.baseline.entries import Answered, Baseline
from fpconform.check.failure import Failure
from fpconform.check.faults import without_shapes
from fpconform.check.profiles.former import inherited_support
from fpconform.check.results import Report, Result, Status
from fpconform.harness.known import (
    NEWLY_TESTED,
    REQUIRED,
    SHAPES_LOST,
    SUPPORT_LOST,
    Known,
    is_newly_tested,
)
from fpconform.harness.shapes import shapes_text

_INTERVALS = 3
_REWRITE = "if that is intended, update it with --write-baseline"


def judged(report: Report, baseline: Baseline, *, require_all: bool) -> Report:
    """The report with its verdicts."""
    whole = baseline.plus(inherited_support(report, baseline))
    results = [_held_against(result, whole) for result in report.results]
    applies = any(
        whole.has_entry(result.key) or whole.shapes_of(result.id, result.route)
        for result in results
    )
    if require_all:
        results = list(map(_required, results))
    run = replace(report.run, unused_baseline=baseline.is_given and not applies)
    return replace(report, results=results, run=run)


def _held_against(result: Result, baseline: Baseline) -> Result:
    if result.host_lacks:
        return result
    if result.declined and baseline.supports(result.id, result.route):
        now = result.reason or "declined"
        return replace(result, status=Status.FAIL, reason=f"{SUPPORT_LOST} ({now}); {_REWRITE}")
    if result.declined or result.status is Status.UNSUPPORTED:
        return result
    known = baseline.known.get(result.key) or _on_another_processor(result, baseline)
    if result.broke and not (known and result.error and known.has_error(result.error)):
        return _with_unknown_error(result, known)
    shapes = baseline.shapes_of(result.id, result.route)
    if lost := [shape for shape in shapes if shape in result.declined_shapes]:
        reason = f"{SHAPES_LOST} {shapes_text(lost)}; {_REWRITE}"
        return replace(result, status=Status.FAIL, reason=reason)
    if baseline.has_entry(result.key) and is_newly_tested(
        known, result.editions, result.wrong_rows
    ):
        return replace(result, status=Status.FAIL, reason=f"{NEWLY_TESTED}; {_REWRITE}")
    if known is None:
        return _without_entry(result, baseline) if result.status is Status.FAIL else result
    mismatch = _mismatch(known, result)
    if not mismatch:
        return replace(result, status=Status.KNOWN, reason=known.reason)
    return replace(result, status=Status.FAIL, reason=f"{mismatch}; {_REWRITE}")


def _mismatch(known: Known, result: Result) -> str | None:
    return known.mismatch(result.wrong, result.digest, result.error, result.unjudged_digest or 0)


def _on_another_processor(result: Result, baseline: Baseline) -> Known | None:
    """The same fault on the same route, if the baseline's host could not run this processor."""
    name, _ = split_route(result.route)
    if baseline.supports(result.id, result.route):
        return None
    others = baseline.known_of(result.id, result.coverage).items()
    entries = (known for route, known in others if split_route(route)[0] == name)
    return next((known for known in entries if not _mismatch(known, result)), None)


def _with_unknown_error(result: Result, known: Known | None) -> Result:
    if not (known and result.error):
        return result
    reason = f"{result.reason}; {_mismatch(known, result)}"
    return replace(result, status=Status.ERROR, reason=reason)


def _without_entry(result: Result, baseline: Baseline) -> Result:
    routes = baseline.routes_of(result.id)
    if others := [key.coverage for key in baseline.known if key[:2] == (result.id, result.route)]:
        reason = (
            f"the baseline has this case for {', '.join(others)}, but not for {result.coverage}"
        )
    elif routes and result.route not in routes:
        reason = "newly tested: the baseline has this case only on other routes"
    else:
        return result
    return replace(result, reason=f"{reason}; {_REWRITE}")


def _required(result: Result) -> Result:
    """The verdict under --require-all."""
    if result.declined_shapes and result.status in (Status.PASS, Status.KNOWN):
        reason = f"{REQUIRED}: {shapes_text(list(result.declined_shapes))}"
        return replace(result, status=Status.FAIL, reason=reason)
    if result.status is not Status.UNSUPPORTED or result.host_lacks:
        return result
    reason = f"{REQUIRED}: {result.reason or 'the backend declined it'}"
    return replace(result, status=Status.FAIL, reason=reason)


def record(results: Iterable[Result], old: Baseline, tools: Mapping[str, str]) -> Baseline:
    """`old`, brought up to date for the cases that ran. A fault keeps its reason on any route."""
    current = old.for_tools(tools)
    known, supported = dict(current.known), set(current.supported)
    versions = tuple(f"{name} {version}" for name, version in tools.items())
    for result in results:
        if result.declined and not result.host_lacks:
            supported -= _answered(result, ["", *current.shapes_of(result.id, result.route)])
        supported -= _answered(result, result.declined_shapes)
        supported |= _answered(result, result.shapes)
        if result.checked:
            supported.add(Answered(result.id, result.route))
        if result.declined or result.status is Status.UNSUPPORTED:
            continue
        fault = known.pop(result.key, None) or _twin(result, current) or Known(_reason(result))
        if result.error or (result.wrong and not result.broke):
            known[result.key] = _entry(result, fault, versions)
    return old.updated(tools, Baseline(known, frozenset(supported)))


def _twin(result: Result, baseline: Baseline) -> Known | None:
    """The entry of another route that has the same fault."""
    on_scalars = replace(result, error=result.error and without_shapes(result.error))
    for known in baseline.known_of(result.id, result.coverage).values():
        if not _mismatch(replace(known, signature=without_shapes(known.signature)), on_scalars):
            return known
    return None


def _answered(result: Result, shapes: Iterable[str]) -> set[Answered]:
    return {Answered(result.id, result.route, shape) for shape in shapes}


def _reason(result: Result) -> str:
    causes = dict.fromkeys(cause for failure in result.failures for cause in failure.causes)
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
        digest=result.digest,
        unjudged=result.unjudged_digest,
        rows=result.editions[-1] if result.editions and result.wrong else None,
        intervals=tuple(map(_interval, first)),
        error=result.broke,
        signature=signature,
        versions=tuple(dict.fromkeys([*fault.versions, *versions])),
    )


def _interval(failure: Failure) -> dict[str, str | int]:
    interval: dict[str, str | int] = {
        "first": str(failure.first),
        "last": str(failure.last),
        "count": failure.count,
        # Which NaN a library gives can depend on the processor.
        "got": "NaN" if failure.got.value == "NaN" else str(failure.got),
        "expected": str(failure.expected),
    }
    if failure.element is not None:
        interval["element"] = failure.element
    return interval | {name: bits for name, bits in failure.operand_texts.items() if name != "x"}
