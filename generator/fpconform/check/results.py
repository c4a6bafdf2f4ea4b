"""What a check found. These records are also the entries of the JSON report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple, Self

from fpconform.baseline import Key
from fpconform.catalog.definitions import Definitions
from fpconform.check.pictures.picture import Picture
from fpconform.harness.calling import CaseNames
from fpconform.harness.digest import digest_text
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case

MOST_FAILURES = 256
"""Intervals kept for a case. A very wrong backend gives billions; its counts stay exact."""

NOTHING_SPECIFIED = "the profile specifies none of its results"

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
    digest: str = digest_text(0)
    """The digest of the wrong answers."""

    picture: Picture | None = None

    @property
    def names(self) -> CaseNames:
        return CaseNames(*(getattr(self, name) for name in CaseNames._fields))

    @property
    def key(self) -> Key:
        return Key(self.id, self.route, self.coverage)

    @property
    def broke(self) -> bool:
        """Whether the backend gave no usable answer, be that known or not."""
        return self.status is Status.ERROR or (self.status is Status.KNOWN and not self.wrong)

    @classmethod
    def unanswered(cls, case: Case, route: str, coverage: str, status: Status, reason: str) -> Self:
        return cls(
            **case.names._asdict(),
            route=route,
            coverage=coverage,
            status=status,
            reason=reason[:_LONGEST_REASON] or None,
        )


class Shard(NamedTuple):
    number: int = 1
    of: int = 1


@dataclass(frozen=True)
class Unfinished:
    """A case's progress when its run was interrupted."""

    done: int
    """One bit for each part that has run."""

    result: Result
    """The result of those parts."""


@dataclass(frozen=True)
class Report:
    backend: str
    results: Sequence[Result]
    note: str | None = None
    shard: Shard = field(default_factory=Shard)
    plan: str = ""
    """Identifies the work of all the shards together."""

    unfinished: Sequence[Unfinished] | None = None
    """None unless the run was interrupted. Then: all that it had done, for --resume."""

    empty: bool = False
    """Whether it is a shard that had nothing to check, where other shards do."""

    definitions: Definitions | None = None
    """The user's own formats and profiles. None in a report of the first release."""

    def case_of(self, result: Result) -> Case | None:
        """None if the report only names the case's format or profile."""
        try:
            return (self.definitions or Definitions()).case(result.names)
        except InputError:
            return None

    @property
    def exit_status(self) -> Exit:
        statuses = {result.status for result in self.results}
        checked = any(result.checked for result in self.results)
        if Status.ERROR in statuses or self.unfinished is not None or not (checked or self.empty):
            return Exit.BROKEN
        return Exit.WRONG if Status.FAIL in statuses else Exit.CONFORMS
