"""What a check found."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from enum import IntEnum, StrEnum
from importlib.metadata import version
from typing import NamedTuple, Self

from fpconform.backends.processors import HOST_LACKS
from fpconform.baseline.entries import Key
from fpconform.catalog.contract import Contract
from fpconform.catalog.definitions import Definitions
from fpconform.check.failure import Failure
from fpconform.check.pictures.picture import Picture
from fpconform.harness.calling import CaseNames
from fpconform.harness.counts import Counts
from fpconform.harness.errors import NOTHING_SPECIFIED, BackendError, InputError, UnacceptableError
from fpconform.model.cases import Case
from fpconform.model.formats import DRAFT

SUPPORT = "support"
"""The coverage of a case that the backend was only asked about."""

GIVEN = "given"
"""The coverage of rows that the user chose."""

RESULTS_FILES = "results files"
"""The backend of a report from `verify`."""

_LONGEST_REASON = 1000
_LONGEST_SIGNATURE = 200


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    KNOWN = "known"
    UNSUPPORTED = "unsupported"
    ERROR = "error"


WORST_FIRST = (Status.ERROR, Status.FAIL, Status.KNOWN, Status.PASS, Status.UNSUPPORTED)


class Exit(IntEnum):
    CONFORMS = 0
    WRONG = 1
    BROKEN = 3


@dataclass(frozen=True, kw_only=True)
class Result(CaseNames):
    """One case on one route."""

    route: str
    coverage: str
    status: Status
    reason: str | None = None
    error: str | None = None
    """The signature of the backend's error, if it is one that a baseline may accept."""

    inputs: int = 0
    """The rows that were answered or, with `counts_calls`, the calls."""

    counts_calls: bool = False

    input_bits: int = 0
    """The case has 2^input_bits possible rows."""

    editions: tuple[int, ...] = ()
    """If the case's table has grown: its number of rows in each release, up to today's."""

    wrong_rows: tuple[int, ...] = ()
    """In such a table, the first and the last row that have a wrong answer."""

    boundaries: int = 0
    reached: int = 0
    """Under `given` coverage: the suite's inputs for one element, and how many of them ran."""

    checked: int = 0
    either: int = 0
    within: int = 0

    width: float = 0
    """How wide the allowed ranges are. vectors/widths.py says how that is measured."""

    not_nearest: int = 0
    """The results of a math function that are allowed, but are the farther neighbour."""

    wrong: int = 0
    unspecified: int = 0
    unjudged: int = 0
    failures: tuple[Failure, ...] = ()
    digest: int = 0
    """The digest of the wrong answers."""

    unjudged_digest: int | None = None
    """The digest of the elements under wrong scales, if there are any."""

    trials: int = 0
    """The inputs for which stochastic rounding's frequency was judged."""

    too_few_seeds: bool = False
    """Whether the case's results files cannot show that seeds are read."""

    shapes: tuple[str, ...] = ()
    """The shapes of the calls that ran, as MxNxK."""

    declined_shapes: dict[str, str] = field(default_factory=dict)
    """The shapes that did not run, with the backend's reasons."""

    allowed_by: dict[str, int] = field(default_factory=dict)
    """The built-in profiles that require some of the wrong answers, with how many."""

    unfitted_switches: tuple[str, ...] = ()
    """The switches that the profile leaves open, and whose every value rejects an answer."""

    picture: Picture | None = None

    annotation_errors: tuple[str, ...] = ()
    """What went wrong after the verdict, in finding failures, causes or a picture."""

    @property
    def truncated(self) -> bool:
        """Whether there are wrong answers that `failures` does not list."""
        return sum(failure.count for failure in self.failures) < self.wrong

    @property
    def key(self) -> Key:
        return Key(self.id, self.route, self.coverage)

    @property
    def counts(self) -> Counts:
        return Counts(**{count.name: getattr(self, count.name) for count in fields(Counts)})

    @property
    def broke(self) -> bool:
        """Whether the backend ended in an error, even one that a baseline accepts."""
        return self.status is Status.ERROR or self.error is not None

    @property
    def declined(self) -> bool:
        """Whether there was neither an answer nor an error, whatever the verdict on that."""
        return not (self.broke or self.checked or self.unspecified)

    @property
    def host_lacks(self) -> bool:
        """Whether the route is for a processor whose code this host cannot run."""
        return self.declined and (self.reason or "").startswith(HOST_LACKS)

    def has_other_unjudged(self, other: Self) -> bool:
        """Whether both record the elements under their wrong scales, and those differ."""
        return len({self.unjudged_digest, other.unjudged_digest} - {None}) > 1

    @classmethod
    def unanswered(cls, case: Case, route: str, coverage: str, status: Status, reason: str) -> Self:
        return cls(
            **vars(case.names),
            route=route,
            coverage=coverage,
            status=status,
            reason=reason[:_LONGEST_REASON] or None,
            counts_calls=bool(case.layout.matrices),
            input_bits=0 if case.layout.matrices else case.layout.input_bits,
        )

    def unless_nothing_checked(self) -> Self:
        """A pass that rests on no specified result becomes unsupported."""
        if self.status is Status.PASS and not self.checked:
            return replace(self, status=Status.UNSUPPORTED, reason=NOTHING_SPECIFIED)
        return self

    def with_too_few_seeds(self) -> Self:
        reason = "its table has too few seeds to show whether they are read"
        return replace(self, too_few_seeds=True, reason=reason)

    def ending_in(self, error: BackendError) -> Self:
        """The result once the backend has broken. The answers so far still count."""
        signature = (
            None if isinstance(error, UnacceptableError) else error.signature[:_LONGEST_SIGNATURE]
        )
        reason = str(error)[:_LONGEST_REASON]
        return replace(self, status=Status.ERROR, reason=reason, error=signature)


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


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """What a reader needs to know of the run, to sign its report."""

    version: str
    """The version of fpconform. Empty for 0.1.0, which recorded nothing of its run."""

    command: str
    started: str
    suite: str = ""
    tools: dict[str, str] = field(default_factory=dict)

    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of the backend's files, or of the results files."""

    options: dict[str, str] = field(default_factory=dict)
    """What the backend was made from, such as a pipeline."""

    title: str = ""
    notes: tuple[str, ...] = ()

    contract: Contract = field(default_factory=Contract)

    gaps: tuple[str, ...] = ()
    """What was asked for and has no case in the report, such as an option that selected nothing."""

    without_files: tuple[str, ...] = ()
    selected: int = 0
    """For `verify`: the selected cases that had no results file, and how many it selected."""

    require_all: bool = False

    sweep: bool = False
    """Whether --sweep was given."""

    declared_profiles: tuple[str, ...] = ()
    """The backend's own profiles, unless the user chose others."""

    unused_baseline: bool = False
    """Whether a baseline was given that has no entry for any of the cases."""

    @classmethod
    def starting(cls, command: str, notes: Iterable[str], *, require_all: bool) -> Self:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(
            version=version("fpconform"),
            command=command,
            started=now,
            notes=tuple(notes),
            require_all=require_all,
        )


def changed_files(first: Mapping[str, str], second: Mapping[str, str]) -> list[str]:
    """The files that both runs have, with different digests. Other cases may load other files."""
    return [name for name in first if name in second and second[name] != first[name]]


@dataclass(frozen=True)
class Report:
    backend: str
    results: Sequence[Result]
    note: str | None = None
    shard: Shard = field(default_factory=Shard)
    plan: str = ""
    """A digest of the work of all the shards together."""

    unfinished: Sequence[Unfinished] | None = None
    """None unless the run was interrupted. Then: all that it had done, for --resume."""

    empty: bool = False
    """Whether this is a shard that had nothing to check, while other shards had."""

    definitions: Definitions | None = None
    """The user's own formats and profiles. None if the report only names them, as 0.1.0 did."""

    run: RunRecord = field(kw_only=True)

    intact: bool = True
    """False if the file's cases are not those that were written."""

    @property
    def profiles(self) -> list[str]:
        """The profiles that judged something."""
        return list(dict.fromkeys(result.profile for result in self.results if result.checked))

    @property
    def counts(self) -> Counts:
        return sum((result.counts for result in self.results), Counts())

    @property
    def has_draft_formats(self) -> bool:
        return any(result.src in DRAFT or result.dst in DRAFT for result in self.results)

    @property
    def gaps(self) -> tuple[str, ...]:
        """What was asked for and has no case. In a merged report, another run may have it."""
        answered = {result.id for result in self.results if not result.declined}
        missing = [case for case in self.run.without_files if case not in answered]
        if not missing:
            return self.run.gaps
        share = f"{len(missing):,} of the {max(self.run.selected, len(missing)):,} selected cases"
        return (*self.run.gaps, f"{share} have no results file, such as {missing[0]}")

    @property
    def unmet(self) -> tuple[str, ...]:
        """The gaps that make the run fail."""
        return self.gaps if self.run.require_all else ()

    def other_build(self, other: "Report") -> str | None:
        """What shows that two reports are of different builds, if anything does."""
        differences = {"notes": self.note != other.note}
        if self.run.version and other.run.version:
            differences |= {
                "tools": self.run.tools != other.run.tools,
                "options": self.run.options != other.run.options,
                "files": bool(changed_files(self.run.files, other.run.files)),
            }
        if self.backend == RESULTS_FILES:  # Its files are the results, and its note is about them.
            differences |= {"notes": False, "files": False}
        return next((f"their {name} differ" for name in differences if differences[name]), None)

    def case_of(self, result: Result) -> Case | None:
        """None if the report only names the case's format or profile."""
        try:
            return (self.definitions or Definitions()).case(result)
        except InputError:
            return None

    @property
    def exit_status(self) -> Exit:
        statuses = {result.status for result in self.results}
        checked = any(result.checked for result in self.results)
        if Status.ERROR in statuses or self.unfinished is not None or not (checked or self.empty):
            return Exit.BROKEN
        return Exit.WRONG if Status.FAIL in statuses or self.unmet else Exit.CONFORMS
