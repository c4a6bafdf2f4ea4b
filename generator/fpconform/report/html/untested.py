"""Parts what a run left untested into what its contract has, and what lies outside it."""

from collections.abc import Iterator
from itertools import product

from fpconform.catalog.contract import Kind
from fpconform.catalog.registry import OPERATIONS
from fpconform.catalog.selection import left_out
from fpconform.check.gaps import answered_cases, cases_text, not_tested
from fpconform.check.results import Report
from fpconform.harness.errors import first_few
from fpconform.model.cases import Case, Operation

_MOST_NAMED = 3
_MOST_INDICES = 16


def within_contract(report: Report) -> list[str]:
    """An own instruction declares its roundings, formats and indices, so the contract has them."""
    lines = not_tested(report, could_widen=_is_own)
    present = {result.id for result in report.results}
    if missing := [case for case in report.run.contract.unselected if case not in present]:
        named = first_few(missing, _MOST_NAMED)
        lines.insert(
            0, f"{cases_text(len(missing))} of the suite, which this run left out: {named}"
        )
    for operation in report.definitions.operations.values() if report.definitions else ():
        lines += _untested_forms(operation, report)
    return lines


def outside_contract(report: Report) -> list[str]:
    """What a reader might take the cases to cover. A suite file says all that is claimed."""
    if report.run.contract.files_of(Kind.SUITE):
        return []
    return left_out(
        [case for case in answered_cases(report).values() if case and not _is_own(case)]
    )


def _is_own(case: Case) -> bool:
    return case.operation.name not in OPERATIONS


def _untested_forms(operation: Operation, report: Report) -> Iterator[str]:
    results = [result for result in report.results if result.op == operation.name]
    for source, target in product(operation.sources, operation.targets):
        if not operation.accepts(source, target):
            continue
        form = f"{operation.name} from {source.name} to {target.name}"
        run = {one.index for one in results if (one.src, one.dst) == (source.name, target.name)}
        if not run:
            yield form
        elif indices := [index for index in operation.indices(source, target) if index not in run]:
            yield f"{form} with the index {first_few(indices, _MOST_INDICES)}"
