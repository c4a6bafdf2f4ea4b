"""The report of `check`, `verify` or `merge` as one HTML page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fpconform.base.plurals import counted
from fpconform.base.templates import render
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import OPERATIONS
from fpconform.check.annotation import after_verdict
from fpconform.check.faults import Fault, by_fault
from fpconform.check.gaps import extent
from fpconform.check.json_report.document import checksum
from fpconform.check.pictures.picture import shift_for
from fpconform.check.profiles.others import profile_advice
from fpconform.check.profiles.unspecified import unfitted_lines
from fpconform.check.results import RESULTS_FILES, WORST_FIRST, Exit, Report, Result, Status
from fpconform.check.symptoms import varied
from fpconform.check.terminal import code_text, equation, expected_text, not_nearest_line, title
from fpconform.harness.errors import InputError
from fpconform.harness.known import REQUIRED, SHAPES_LOST, SUPPORT_LOST
from fpconform.model.formats import DRAFT, FORMATS
from fpconform.model.profiles.p3109 import DRAFT_NOTE
from fpconform.report.html import line as html_line
from fpconform.report.html.contract import stated_contract
from fpconform.report.html.glossary import Glossary
from fpconform.report.html.heat import heat_map, ranges
from fpconform.report.html.meanings import evidence_of, value_meaning
from fpconform.report.html.untested import Scope, contract_scope
from fpconform.reproduce.program import reproducer
from fpconform.vectors.widths import width_line

_DETAIL_BUDGET = 2_500_000  # Characters, for all the cases that are shown in full.
_MOST_IN_BRIEF = 1000
_MOST_REASONS = 10
_MOST_FAULTS = 100
_MOST_LINKS = 3
_MOST_CASES_PRINTED = 200
_MOST_FILES_IN_VIEW = 4
_INTERVALS_IN_VIEW = 5
_LONGEST_PROGRAM = 20_000
_PROBLEMS = (Status.ERROR, Status.FAIL, Status.KNOWN)
_FORMAT_ORDER = {name: number for number, name in enumerate(FORMATS | DRAFT)}


@dataclass
class _Cell:
    """The cases of one operation, source and target."""

    statuses: Counter[Status] = field(default_factory=Counter)
    wrong: int = 0
    unspecified: int = 0
    link: int | None = None


@dataclass(frozen=True)
class _Matrix:
    sources: list[str]
    targets: list[str]
    cells: dict[tuple[str, str], _Cell]


def check_html(report: Report) -> str:
    results = report.results
    problems = _by_urgency(results)
    full, spent = {}, 0
    for number in problems:
        if spent > _DETAIL_BUDGET:
            break
        full[number] = _case_html(report, number)
        spent += len(full[number])
    brief = problems[len(full) :][:_MOST_IN_BRIEF]
    answered = {result.op for result in results if result.status is not Status.UNSUPPORTED}
    scope = contract_scope(report)
    unsupported = [result for result in scope.results if result.status is Status.UNSUPPORTED]
    reasons = Counter(result.reason or "no reason given" for result in unsupported)
    widest = max((result.width for result in results), default=0)
    not_nearest = sum(result.not_nearest for result in results)
    return render(
        "report/check.html",
        report=report,
        verdict=_verdict(report),
        order=WORST_FIRST,
        statuses=Counter(result.status for result in results),
        profiles=report.profiles,
        ranges=width_line(widest) if widest else "",
        not_nearest=not_nearest_line(not_nearest) if not_nearest else "",
        is_of_files=report.backend == RESULTS_FILES,
        most_printed=_MOST_CASES_PRINTED,
        most_files=_MOST_FILES_IN_VIEW,
        checksum=checksum(report),
        advice=profile_advice([result for result in results if result.status is Status.FAIL]),
        contract=stated_contract(report),
        evidence_of=evidence_of,
        value_meaning=value_meaning,
        scope=scope,
        unfitted=list(unfitted_lines(results)),
        glossary=_glossary(report, scope),
        faults=_faults(results, {*full, *brief}),
        extent=extent,
        counted=counted,
        draft=DRAFT_NOTE if report.has_draft_formats else "",
        matrices=_matrices(results, answered, [*full, *brief]),
        lacking=[
            op for op in dict.fromkeys(result.op for result in unsupported) if op not in answered
        ],
        reasons=reasons.most_common(_MOST_REASONS),
        other_reasons=sum(count for _, count in reasons.most_common()[_MOST_REASONS:]),
        full=[full[number] for number in sorted(full)],
        brief=[(number, results[number], title(results[number])) for number in sorted(brief)],
        omitted=len(problems) - len(full) - len(brief),
    ).decode()


def _glossary(report: Report, scope: Scope) -> Glossary:
    own = report.definitions or Definitions()
    known = {**OPERATIONS, **own.operations}
    names = {*scope.declined, *(result.op for result in scope.results)}
    operations = [known[name] for name in names if name in known]
    return Glossary("report", own.formats.values(), operations)


def _verdict(report: Report) -> tuple[Status, str]:
    statuses = {result.status for result in report.results}
    if report.unfinished is not None:
        return Status.ERROR, "The run is incomplete"
    if Status.ERROR in statuses:
        return Status.ERROR, "The backend broke"
    if report.exit_status is Exit.WRONG:
        failed = [result for result in report.results if result.status is Status.FAIL]
        return Status.FAIL, _why_failed(failed)
    if not any(result.checked for result in report.results):
        return Status.UNSUPPORTED, "Nothing was checked"
    if Status.KNOWN in statuses:
        return Status.KNOWN, "Known faults, and no new one"
    return Status.PASS, "Every checked result is right"


def _why_failed(failed: Sequence[Result]) -> str:
    if any(result.wrong for result in failed):
        return "Wrong results"
    if any((result.reason or "").startswith((SUPPORT_LOST, SHAPES_LOST)) for result in failed):
        return "Support was lost"
    if any(result.checked and REQUIRED not in (result.reason or "") for result in failed):
        return "The baseline is stale"
    return "Required cases were not checked"


def _faults(
    results: Sequence[Result], shown: set[int]
) -> list[tuple[Fault, list[tuple[int, str]]]]:
    """Each fault, and the anchors and titles of a few of its cases."""
    anchors = {result.key: number for number, result in enumerate(results) if number in shown}
    faults = []
    for fault in by_fault(results)[:_MOST_FAULTS]:
        linked = [result for result in fault.results if result.key in anchors][:_MOST_LINKS]
        faults.append((fault, [(anchors[result.key], title(result)) for result in linked]))
    return faults


def _by_urgency(results: Sequence[Result]) -> list[int]:
    """The numbers of the cases with a problem. Each cell's first comes before any cell's second."""
    turns: Counter[object] = Counter()
    ranked = []
    for number, result in enumerate(results):
        if result.status in _PROBLEMS:
            cell = (result.op, result.src, result.dst, result.status)
            turns[cell] += 1
            ranked.append((result.status is Status.KNOWN, turns[cell], number))
    return [number for *_, number in sorted(ranked)]


def _matrices(
    results: Sequence[Result], operations: set[str], shown: list[int]
) -> dict[str, _Matrix]:
    found: dict[str, dict[tuple[str, str], _Cell]] = {}
    for result in results:
        if result.op in operations:
            cell = found.setdefault(result.op, {}).setdefault((result.src, result.dst), _Cell())
            cell.statuses[result.status] += 1
            cell.wrong += result.wrong
            cell.unspecified += result.unspecified
    for number in reversed(shown):
        result = results[number]
        found[result.op][result.src, result.dst].link = number

    def ordered(names: set[str]) -> list[str]:
        return sorted(names, key=lambda name: (_FORMAT_ORDER.get(name, len(_FORMAT_ORDER)), name))

    return {
        op: _Matrix(ordered({src for src, _ in cells}), ordered({dst for _, dst in cells}), cells)
        for op, cells in found.items()
    }


def _case_html(report: Report, number: int) -> str:
    result = report.results[number]
    causes: Counter[str] = Counter()
    for failure in result.failures:
        causes[failure.explanation] += failure.count
    picture, errors = result.picture, list(result.annotation_errors)
    heat, panels, program = None, [], None
    with after_verdict(errors):
        heat = heat_map(picture) if picture else None
        panels = html_line.number_line(picture) if picture else []
        program = _program(report, result)
    return render(
        "report/case.html",
        anchor=number,
        result=result,
        title=title(result),
        extent=extent(result),
        shown=varied(result.failures, _INTERVALS_IN_VIEW),
        causes=causes.most_common(),
        code=code_text,
        expected=expected_text,
        equation=equation,
        errors=errors,
        heat=heat,
        ranges=ranges,
        panels=panels,
        plot=(html_line.WIDTH, html_line.HEIGHT),
        shift=shift_for(picture.scale) if picture else 0,
        program=program,
    ).decode()


def _program(report: Report, result: Result) -> str | None:
    try:
        text = reproducer(report, result, result.failures[0]) if result.failures else ""
    except InputError:
        return None  # `fpconform reproduce` says why.
    return text if len(text) <= _LONGEST_PROGRAM else None
