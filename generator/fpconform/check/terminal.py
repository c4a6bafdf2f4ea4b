"""Results as plain text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from fpconform.base.plurals import counted
from fpconform.check.failure import UNEXPLAINED, Code, Failure
from fpconform.check.faults import by_fault, faults_of, is_only_extreme, with_same_outcome
from fpconform.check.gaps import not_tested, why_nothing
from fpconform.check.profiles.others import profile_advice
from fpconform.check.profiles.unspecified import unfitted_lines
from fpconform.check.results import Report, Result, Status
from fpconform.check.symptoms import varied
from fpconform.diagnosis.patterns.magnitudes import EXTREMES
from fpconform.harness.answers import Match
from fpconform.harness.counts import Counts
from fpconform.harness.errors import first_few
from fpconform.harness.known import NO_ENTRY_APPLIED
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.profiles.p3109 import DRAFT_NOTE
from fpconform.vectors.sweeps import swept_scales
from fpconform.vectors.widths import width_line

_MOST_INTERVALS = 8
_MOST_CASES_IN_FULL = 20
_MOST_CASES_OF_A_FAULT = 6
_MOST_ROUTES = 6
_ONLY_EXTREME = f"  only at the extremes: {EXTREMES}"
_COUNTED_AS = {
    Status.PASS: "passed",
    Status.FAIL: "failed",
    Status.KNOWN: "known",
    Status.UNSUPPORTED: "unsupported",
    Status.ERROR: "errors",
}


def title(result: Result) -> str:
    details = [result.profile]
    if result.rounding != "nearest_even":
        details.append(result.rounding)
    if result.scale_format:
        details.append(f"{result.scale_format} scale")
    if result.id.endswith(f"-i{result.index}"):
        details.append(f"index {result.index}")
    if result.route != MAIN_ROUTE:
        details.append(f"route {result.route}")
    if swept_scales(result.coverage):
        details.append("sweep")
    sources = f"{result.src} x {result.src2}" if result.src2 else result.src
    return f"{result.op} {sources} -> {result.dst} ({', '.join(details)})"


def code_text(code: Code) -> str:
    return f"{code} ({code.value})"


def expected_text(failure: Failure, code_text: Callable[[Code], str] = code_text) -> str:
    if failure.match is Match.ANY_NAN:
        return "NaN"
    text = code_text(failure.expected)
    if not failure.other or failure.other == failure.expected:
        return text
    if {failure.expected.value, failure.other.value} <= {"+0", "-0"}:
        return "a zero of either sign"
    other = code_text(failure.other)
    is_range = failure.match is Match.WITHIN
    return f"a number from {text} to {other}" if is_range else f"{text} or {other}"


def operand_texts(failure: Failure) -> Iterator[str]:
    """What else went into a row's result, and where it lies."""
    for name, codes in failure.operand_texts.items():
        text = f"{name} {codes}" if name != "x" else failure.block or f"whole x {codes}"
        yield f"{text} ({value})" if (value := failure.operand_value(name)) else text
    if failure.element is not None:
        yield failure.part or f"element {failure.element}"
    if failure.lane is not None:
        yield f"lane {failure.lane}"


def equation(failure: Failure) -> str:
    """Such as "24 + 0.4375 gave 24, expected 26"."""
    expected = expected_text(failure, lambda code: code.number)
    return f"{failure.formula} gave {failure.got.number}, expected {expected}"


def failure_lines(failure: Failure) -> tuple[str, str]:
    verdict = f"got {code_text(failure.got)}, expected {expected_text(failure)}"
    verdict += f": {failure.explanation}"
    if failure.frequency:
        verdict += f", {failure.frequency}"
    if failure.where:
        return failure.where, verdict
    first, last = failure.first, failure.last
    inputs = f"x = {first}  ({first.value})"
    if failure.count > 1 and first != last:
        inputs = f"x in {first}..{last}  ({first.value} .. {last.value})"
    return ", ".join([inputs, *operand_texts(failure)]), verdict


def _shown_lines(failure: Failure) -> tuple[str, str]:
    if not failure.formula:
        return failure_lines(failure)
    first, last = failure.first, failure.last
    x = f"x in {first}..{last}" if first != last else f"x = {first}"
    inputs = [x, *(f"{name} = {code}" for name, code in failure.operand_texts.items())]
    codes = f"{', '.join(inputs)}: got {failure.got}, expected {expected_text(failure, str)}"
    return f"{equation(failure)}: {failure.explanation}", f"  {codes}"


def result_lines(result: Result, most_intervals: int = _MOST_INTERVALS) -> Iterator[str]:
    headline = f"{result.status.upper()} {title(result)}"
    yield f"{headline}   {result.wrong:,} wrong" if result.wrong else headline
    if result.reason:
        yield f"  {result.reason}"
    shown = varied(result.failures, most_intervals)
    for failure in shown:
        yield from (f"  {line}" for line in _shown_lines(failure))
    hidden = result.wrong - sum(failure.count for failure in shown)
    if hidden and most_intervals:
        yield f"  and {hidden:,} more wrong results; --json lists more"
    if is_only_extreme(result):
        yield _ONLY_EXTREME


def _problem_lines(problems: Sequence[Result]) -> Iterator[str]:
    """Each case that shows something new, and then the cases of each fault."""
    seen: set[str] = set()
    printed, alike = 0, with_same_outcome(problems)
    problems = [first for first, *_ in alike]
    for result, *twins in alike:
        faults = faults_of(result)
        if UNEXPLAINED in faults or not seen.issuperset(faults):
            yield from result_lines(result, _MOST_INTERVALS if printed < _MOST_CASES_IN_FULL else 1)
            if twins:
                yield f"  the same on {first_few([twin.route for twin in twins], _MOST_ROUTES)}"
            printed += 1
        seen.update(faults)
    if len(problems) < 2:
        return
    for fault, results, is_extreme in by_fault(problems):
        yield f"Fault in {counted(len(results), 'case')}: {fault}"
        if is_extreme:
            yield _ONLY_EXTREME
        if fault != UNEXPLAINED:  # Those are all above.
            yield from (f"  {title(result)}" for result in results[:_MOST_CASES_OF_A_FAULT])
            if len(results) > _MOST_CASES_OF_A_FAULT:
                yield f"  and {len(results) - _MOST_CASES_OF_A_FAULT:,} more; --json lists them"


def results_line(counts: Counts, wrong: int) -> str:
    freedom = f" ({counts.freedom})" if counts.freedom else ""
    unjudged = f"; {counts.unjudged:,} unjudged under wrong scales" if counts.unjudged else ""
    return (
        f"Results: {counts.checked:,} checked{freedom}, {wrong:,} wrong; "
        f"{counts.unspecified:,} unspecified and not checked{unjudged}"
    )


def not_nearest_line(count: int) -> str:
    return f"Allowed results of math functions that are not the nearest: {count:,}"


def report_lines(report: Report) -> Iterator[str]:
    results = report.results
    problems = [result for result in results if result.status in (Status.FAIL, Status.ERROR)]
    yield from _problem_lines(problems)
    for error in dict.fromkeys(error for result in results for error in result.annotation_errors):
        yield f"The verdicts hold, but a search for causes stopped: {error}"
    if advice := profile_advice(problems):
        yield advice
    if any(result.failures for result in problems):
        yield "Next: `fpconform explain` for one input, or --json and `fpconform reproduce`."
    if problems:
        yield ""
    yield from (f"Not tested: {line}" for line in not_tested(report))
    yield from unfitted_lines(results)
    if report.unmet:
        yield "FAIL: with --require-all, nothing that was asked for may be left out."
    statuses = Counter(result.status for result in results)
    yield "Cases: " + ", ".join(
        f"{statuses[status]:,} {word}"
        for status, word in _COUNTED_AS.items()
        if statuses[status] or status in (Status.PASS, Status.FAIL)
    )
    counts = report.counts
    yield results_line(counts, sum(result.wrong for result in results))
    if inexact := sum(result.not_nearest for result in results):
        yield not_nearest_line(inexact)
    if widest := max((result.width for result in results), default=0):
        yield width_line(widest)
    if boundaries := sum(result.boundaries for result in results):
        reached = sum(result.reached for result in results)
        yield f"Boundary inputs: {reached:,} of the suite's {boundaries:,} reached"
    if report.run.unused_baseline:
        yield NO_ENTRY_APPLIED
    if report.shard.of > 1:
        yield f"Shard {report.shard.number}/{report.shard.of}; `fpconform merge` joins the shards."
    if report.unfinished is not None:
        yield "The run is incomplete. With --json, --resume continues it."
    elif not counts.checked:
        yield " ".join(["Nothing was checked.", *why_nothing(report)])
    if report.has_draft_formats:
        yield DRAFT_NOTE
    if report.note:
        yield report.note
    yield from report.run.notes
