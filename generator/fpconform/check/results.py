"""What a check found. These records are also the entries of the JSON report."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Self

from fpconform.model.cases import Case

MOST_FAILURES = 256
"""Intervals kept for a case. A very wrong backend gives billions; its counts stay exact."""

_LONGEST_REASON = 1000


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    KNOWN = "known"
    UNSUPPORTED = "unsupported"
    ERROR = "error"


class Exit(IntEnum):
    CONFORMS = 0
    WRONG = 1
    BROKEN = 3


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Consecutive tested inputs with the same other operands, answer and expectation."""

    first: str
    last: str
    got: str
    expected: str
    match: str
    other: str | None = None
    count: int
    operands: dict[str, str] = field(default_factory=dict)
    element: int | None = None
    lane: int | None = None
    cause: str | None = None
    decimal: dict[str, str] = field(default_factory=dict)
    """The values of `first`, `last`, `got`, `expected`, `other` and the element's `scale`."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """One case on one route."""

    id: str
    op: str
    src: str
    dst: str
    profile: str
    rounding: str
    scale_format: str
    index: int
    route: str
    coverage: str
    status: Status
    reason: str | None = None
    checked: int = 0
    wrong: int = 0
    unspecified: int = 0
    failures: tuple[Failure, ...] = ()
    truncated: bool = False

    @classmethod
    def unanswered(cls, case: Case, route: str, coverage: str, status: Status, reason: str) -> Self:
        return cls(
            **case.names._asdict(),
            route=route,
            coverage=coverage,
            status=status,
            reason=reason[:_LONGEST_REASON] or None,
        )


def exit_status(results: Iterable[Result]) -> Exit:
    statuses = {result.status for result in results}
    if Status.ERROR in statuses or statuses <= {Status.UNSUPPORTED}:
        return Exit.BROKEN
    return Exit.WRONG if Status.FAIL in statuses else Exit.CONFORMS
