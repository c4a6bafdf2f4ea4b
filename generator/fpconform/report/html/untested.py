"""Divides what a run left untested into what its contract has, and what lies outside it.

A suite file says what is required. With a built-in suite, the contract has the operations, formats
and roundings that the user named or that the backend answered, and all of a chip's profile.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from fpconform.base.plurals import counted
from fpconform.catalog.contract import Kind
from fpconform.catalog.left_out import left_out
from fpconform.catalog.registry import OPERATIONS
from fpconform.check.gaps import answered_cases, in_unanswered_roundings, not_tested
from fpconform.check.results import Report, Result, Status
from fpconform.harness.errors import first_few
from fpconform.model.cases import Case, Operation

_MOST_CASES = 3
_MOST_INDICES = 16


@dataclass(frozen=True)
class Scope:
    results: Sequence[Result]
    """The results of the cases that the contract has."""

    untested: list[str]

    not_claimed: list[str]
    """What a reader might take the report to cover, though the contract lacks it."""

    declined: list[str]
    """The operations, formats and roundings that are not claimed because of the backend."""

    lacks_files: bool = False
    """Whether some cases are not claimed because they have no results file."""


def contract_scope(report: Report) -> Scope:
    contract = report.run.contract
    if contract.files_of(Kind.SUITE):
        return Scope(report.results, _untested(report), [], [])
    claimed = {name for result in report.results if not result.declined for name in _names(result)}
    claimed |= set(contract.named)
    judging = report.profiles
    within, declined = [], []
    for result in report.results:
        unclaimed = [name for name in _names(result) if name not in claimed]
        if unclaimed and judging and _may_decline(report, result, judging):
            declined.append(unclaimed[0])
        else:
            within.append(result)
    names = list(dict.fromkeys(_abridged(name, claimed) for name in dict.fromkeys(declined)))
    not_claimed = [f"{', '.join(names)}, which the backend always declined"] if names else []
    narrowed = replace(report, results=within)
    if not (contract.named or report.run.require_all):
        narrowed = replace(narrowed, run=replace(report.run, without_files=()))
        not_claimed += [gap for gap in report.gaps if gap not in narrowed.gaps]
    built_in = [case for case in answered_cases(report).values() if case and not _is_own(case)]
    not_claimed += left_out([*built_in, *in_unanswered_roundings(report, built_in)])
    lacks_files = narrowed.gaps != report.gaps
    return Scope(within, _untested(narrowed), not_claimed, names, lacks_files)


def _names(result: Result) -> list[str]:
    return list(filter(None, (result.op, result.src, result.src2, result.dst, result.rounding)))


def _abridged(name: str, claimed: Collection[str]) -> str:
    """Such as "amdgpu.*", for an operation of a family that is not claimed at all."""
    family, dot, _ = name.partition(".")
    is_claimed = any(other.partition(".")[0] == family for other in claimed)
    return f"{family}.*" if dot and not is_claimed else name


def _may_decline(report: Report, result: Result, judging: Collection[str]) -> bool:
    if result.status is not Status.UNSUPPORTED or not result.declined:
        return False
    case = report.case_of(result)
    if not case or _is_own(case):
        return False
    return not (case.profile.chip and result.profile in judging)


def _untested(report: Report) -> list[str]:
    """An own instruction declares its roundings, formats and indices, so the contract has them."""
    lines = not_tested(report, could_widen=_is_own)
    present = {result.id for result in report.results}
    if missing := [case for case in report.run.contract.unselected if case not in present]:
        named = first_few(missing, _MOST_CASES)
        lines.insert(
            0, f"{counted(len(missing), 'case')} of the suite that this run left out: {named}"
        )
    for operation in report.definitions.operations.values() if report.definitions else ():
        lines += _untested_forms(operation, report)
    return lines


def _is_own(case: Case) -> bool:
    return case.operation.name not in OPERATIONS


def _untested_forms(operation: Operation, report: Report) -> Iterator[str]:
    results = [result for result in report.results if result.op == operation.name]
    for source, target in product(operation.sources, operation.targets):
        if not operation.accepts(source, target):
            continue
        form = f"{operation.name} from {source.name} to {target.name}"
        formats = source.name, target.name
        run = {result.index for result in results if (result.src, result.dst) == formats}
        if not run:
            yield form
        elif indices := [index for index in operation.indices(source, target) if index not in run]:
            yield f"{form} with the index {first_few(indices, _MOST_INDICES)}"
