"""Finds support that a backend has lost while it changed the profiles that it declares.

A profile is part of a case's id, so after such a change the baseline's cases are not selected.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fpconform.baseline.entries import Answered, Baseline
from fpconform.catalog.registry import PROFILES
from fpconform.check.plan import Task
from fpconform.check.results import Report, Result
from fpconform.harness.calling import CaseNames


def former_tasks(tasks: Sequence[Task], baseline: Baseline) -> Iterator[Task]:
    """The selected cases under the other built-in profiles that the baseline has them for."""
    if not baseline.supported:
        return
    seen = {(task.case.id, task.route) for task in tasks}
    for task in tasks:
        before, after = _around_profile(task.case.names)
        for name, profile in PROFILES.items():
            former = (before + name + after, task.route)
            if former not in seen and baseline.supports(*former):
                seen.add(former)
                yield replace(task, case=replace(task.case, profile=profile), scales=())


def inherited_support(report: Report, baseline: Baseline) -> Baseline:
    """The support that the declared profiles must take over from the former ones.

    It is empty once the baseline has an entry under a declared profile.
    """
    declared = report.run.declared_profiles
    results = [result for result in report.results if result.profile in declared]
    if any(baseline.has_entry(result.key) for result in results):
        return Baseline()
    kept = {(_around_profile(result), result.route) for result in results if not result.declined}
    inherited: set[Answered] = set()
    for result in results:
        for former in _former_ids(result, baseline):
            if (_around_profile(result), result.route) not in kept:
                inherited.add(Answered(result.id, result.route))
            shapes = baseline.shapes_of(former, result.route)
            inherited.update(Answered(result.id, result.route, shape) for shape in shapes)
    return Baseline(supported=frozenset(inherited))


def _former_ids(result: Result, baseline: Baseline) -> list[str]:
    before, after = _around_profile(result)
    alike = (case for case in baseline.by_case if case.startswith(before) and case.endswith(after))
    return [case for case in alike if baseline.supports(case, result.route)]


def _around_profile(case: CaseNames) -> tuple[str, str]:
    """The parts of a case's id before its profile and after it."""
    before = f"{case.op}-{case.src}-{case.dst}-"
    return before, case.id.removeprefix(before + case.profile)
