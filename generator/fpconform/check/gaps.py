"""What a run did not test. Every summary says it, since a pass covers only the rest."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from fpconform.base.plurals import counted
from fpconform.catalog.left_out import left_out, unanswered_roundings
from fpconform.check.results import GIVEN, Report, Result, Status
from fpconform.harness.calling import CaseNames
from fpconform.harness.errors import first_few
from fpconform.harness.shapes import shapes_text
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.seeds import allows_either
from fpconform.vectors.sweeps import ALL_SCALES, swept_scales

_MOST_REASONS = 5
_MOST_OPERATIONS = 6


def not_tested(
    report: Report, could_widen: Callable[[Case], bool] = lambda case: True
) -> list[str]:
    """`could_widen` picks the cases whose unselected roundings and variants count as a gap."""
    checked = [result for result in report.results if result.checked]
    unsupported = [result for result in report.results if result.status is Status.UNSUPPORTED]
    cases = answered_cases(report)
    widenable = [case for case in cases.values() if case and could_widen(case)]
    unanswered = in_unanswered_roundings(report, widenable)
    return [
        *report.gaps,
        *_unsupported(unsupported),
        *_declined_shapes(checked),
        *unanswered_roundings(unanswered),
        *left_out([*widenable, *unanswered]),
        *_inputs(checked, cases),
        *(_beyond_sweeps(checked, cases) if report.run.sweep else ()),
    ]


def answered_cases(report: Report) -> dict[str, Case | None]:
    answered = (result for result in report.results if result.checked or result.unspecified)
    return {result.id: report.case_of(result) for result in answered}


def why_nothing(report: Report) -> Iterator[str]:
    """What was declined in a run that checked nothing, and why."""
    declined = [result for result in report.results if result.declined]
    if not declined:
        return
    first = next((result for result in declined if result.reason), declined[0])
    count = len({result.id for result in declined})
    cases = first.id if count == 1 else f"{count:,} cases, such as {first.id}"
    yield f"The backend declined {cases}" + (f": {first.reason}." if first.reason else ",")
    if not first.reason:
        yield "and gave no reason. Compare the names in that id with those that it accepts."


def in_unanswered_roundings(report: Report, answered: Sequence[Case]) -> list[Case]:
    """The cases that ran in a rounding that their operation never answered in.

    No option would test those roundings, since they were selected already.
    """
    used = {(case.names.op, case.names.rounding) for case in answered}
    conversions = {_conversion(case.names) for case in answered}
    results = {
        result.id: result
        for result in report.results
        if _conversion(result) in conversions and (result.op, result.rounding) not in used
    }
    return [case for case in map(report.case_of, results.values()) if case]


def _conversion(case: CaseNames) -> tuple[str, ...]:
    return case.op, case.src, case.src2, case.dst, case.profile


def _unsupported(results: Sequence[Result]) -> Iterator[str]:
    reasons = Counter(result.reason for result in results if result.reason)
    shown = dict(reasons.most_common(_MOST_REASONS))
    for reason, count in shown.items():
        yield f"{count:,} unsupported: {reason}"
    rest = [result for result in results if result.reason not in shown]
    if rest:
        operations = list(dict.fromkeys(result.op for result in rest))
        yield f"{len(rest):,} unsupported, of {first_few(operations, _MOST_OPERATIONS)}"


def _declined_shapes(results: Sequence[Result]) -> Iterator[str]:
    shapes: dict[str, dict[str, None]] = {}
    cases: Counter[str] = Counter()
    for result in results:
        for shape, reason in result.declined_shapes.items():
            shapes.setdefault(reason, {})[shape] = None
        cases.update(dict.fromkeys(result.declined_shapes.values(), 1))
    common = dict(cases.most_common(_MOST_REASONS))
    for reason, count in common.items():
        why = reason or "the backend declined them"
        yield f"{shapes_text(list(shapes[reason]))}, in {counted(count, 'case')}: {why}"
    if rest := [shape for reason in shapes if reason not in common for shape in shapes[reason]]:
        yield f"{shapes_text(list(dict.fromkeys(rest)))}, for other reasons; --json lists them"


def _inputs(checked: Sequence[Result], cases: Mapping[str, Case | None]) -> Iterator[str]:
    sweeps = [result for result in checked if swept_scales(result.coverage)]
    swept = {sweep.id for sweep in sweeps}
    tables = {result.id: result for result in checked if not swept_scales(result.coverage)}
    given = [table for table in tables.values() if table.coverage == GIVEN]
    if lacking := [table for table in given if table.reached < 1 << table.input_bits]:
        yield f"inputs outside the files, in {counted(len(lacking), 'case')} of {GIVEN} coverage"
    partial = list(filter(_is_partial_table, tables.values()))
    unswept = [
        table
        for table in partial
        if table.id not in swept and (case := cases[table.id]) and case.can_be_swept
    ]
    if unswept:
        yield f"inputs outside the tables, in {counted(len(unswept), 'case')} (see --sweep)"
    swept_routes = {(sweep.id, sweep.route) for sweep in sweeps}
    on_other_routes = {
        table.id
        for table in filter(_is_partial_table, checked)
        if table.id in swept and (table.id, table.route) not in swept_routes
    }
    if on_other_routes:
        count = counted(len(on_other_routes), "case")
        yield f"inputs outside the tables on routes that were not swept, in {count} (see --route)"
    full = {result.id for result in checked if result.coverage == Coverage.EXHAUSTIVE.value} | swept
    if sampled := [table for table in partial if table.id not in full]:
        kinds = " and ".join(dict.fromkeys(table.coverage for table in sampled))
        count = counted(len(sampled), "case")
        yield f"most of the exhaustive inputs, in {count} of {kinds} coverage"
    if unseeded := [result for result in checked if result.too_few_seeds]:
        yield f"whether seeds are read, in {counted(len(unseeded), 'case')} with too few of them"
    if uncounted := [table for table in tables.values() if _lacks_trials(table, cases[table.id])]:
        yield f"how often stochastic rounding goes each way, in {counted(len(uncounted), 'case')}"
    if unreplayed := swept - tables.keys():
        count = counted(len(unreplayed), "case")
        yield f"lanes and loop tails, in {count} that ran only as a sweep"
    scaled = [sweep for sweep in sweeps if sweep.coverage != "sweep"]
    if some := {sweep.id for sweep in scaled if swept_scales(sweep.coverage) != ALL_SCALES}:
        yield f"the scales that were not swept, in {counted(len(some), 'case')} (see --scale all)"


def _is_partial_table(result: Result) -> bool:
    """Whether the result is of a suite's table that lacks some possible inputs."""
    if result.coverage == GIVEN or swept_scales(result.coverage):
        return False
    return result.counts_calls or result.inputs < 1 << result.input_bits


def _beyond_sweeps(checked: Sequence[Result], cases: Mapping[str, Case | None]) -> Iterator[str]:
    partial = {result.id for result in checked if _is_partial_table(result)}
    if beyond := [name for name in partial if (case := cases[name]) and not case.can_be_swept]:
        yield f"inputs outside the tables, in {counted(len(beyond), 'case')} that cannot be swept"


def _lacks_trials(result: Result, case: Case | None) -> bool:
    """A results file holds only its table's rows, and some formats have no input for a trial."""
    is_sound = not (result.wrong or result.broke)
    return bool(is_sound and result.either and not result.trials and case and allows_either(case))


def extent(result: Result) -> str:
    """Such as "exhaustive tables, 8,352 of 2^32 inputs"."""
    if result.coverage == GIVEN:
        reached = f"{result.reached:,} of {result.boundaries:,} boundary inputs"
        return f"{result.inputs:,} {GIVEN} rows, which reach {reached}"
    kind = result.coverage if swept_scales(result.coverage) else f"{result.coverage} tables"
    if result.counts_calls:
        return f"{kind}, {result.inputs:,} calls"
    if not result.input_bits:  # A report of the first release does not say.
        return kind
    possible = (
        f"{1 << result.input_bits:,}" if result.input_bits <= 16 else f"2^{result.input_bits}"
    )
    return f"{kind}, {result.inputs:,} of {possible} inputs"
