"""Gathers a report's problems by fault, so that one fault in many cases reads as one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fpconform.check.failure import UNEXPLAINED
from fpconform.check.results import Result, Status
from fpconform.check.symptoms import LEADING
from fpconform.vectors.sweeps import swept_scales

_VECTOR = re.compile(r"vector<(?:\d+x)*(\w+)>")


def faults_of(result: Result) -> list[str]:
    """The distinct things that are wrong in a case."""
    causes = [fault for failure in result.failures for fault in failure.faults]
    if result.broke:
        error = result.error or result.reason or UNEXPLAINED
        causes.insert(0, error.removeprefix("raised CompilerError: "))
    return list(dict.fromkeys(causes or [result.reason or UNEXPLAINED]))


class Fault(NamedTuple):
    name: str
    results: list[Result]
    is_only_extreme: bool


def by_fault(results: Iterable[Result]) -> list[Fault]:
    """The faults of the cases that failed or broke: ordinary and widespread ones first."""
    found: dict[str, list[Result]] = {}
    for result in results:
        if result.status in (Status.FAIL, Status.ERROR):
            for fault in faults_of(result):
                found.setdefault(fault, []).append(result)
    faults = [
        Fault(name, cases, all(is_only_extreme(result, name) for result in cases))
        for name, cases in found.items()
    ]
    return sorted(faults, key=lambda fault: (fault.is_only_extreme, -len(fault.results)))


def is_only_extreme(result: Result, fault: str | None = None) -> bool:
    """Whether a fault, or else every fault, shows on no ordinary input of a case."""
    ordinary = [failure for failure in result.failures if not failure.extreme]
    # A table lists its ordinary intervals first, so a short list of them is complete.
    is_table = not swept_scales(result.coverage)
    lists_all_ordinary = not result.truncated or (is_table and len(ordinary) < LEADING)
    if result.broke or not lists_all_ordinary:
        return False
    if len(ordinary) == len(result.failures):
        return False
    return not any(fault is None or fault in failure.faults for failure in ordinary)


def without_shapes(error: str) -> str:
    """A compiler's error as it would be on scalars."""
    return _VECTOR.sub(r"\1", error)


def with_same_outcome(results: Iterable[Result]) -> list[list[Result]]:
    """Gathers the routes on which a case has the same wrong answers, or the same error."""
    groups: dict[object, list[Result]] = {}
    for result in results:
        outcome = result.status, result.wrong, result.digest, without_shapes(result.reason or "")
        groups.setdefault((result.id, result.coverage, outcome), []).append(result)
    return list(groups.values())
