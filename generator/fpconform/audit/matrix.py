"""The outcome of an audit, as plain data. The names of its fields are the keys of its JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from fpconform.check.results import Exit
from fpconform.families import Accumulator


class Verdict(StrEnum):
    """What the column's profile says of a cell's answer."""

    REQUIRED = "required"
    FORBIDDEN = "forbidden"
    OPEN = "open"
    UNSUPPORTED = "unsupported"
    ERROR = "error"


@dataclass(frozen=True)
class Cell:
    verdict: Verdict
    answer: str = ""
    """The answer as text, such as "448", "NaN" or ">464". Empty if there is none."""

    bits: str | None = None
    required: str | None = None
    """What the profile requires instead of a forbidden answer."""

    source: str = ""
    """The document that decides the answer."""

    reason: str = ""
    """Why the cell is unsupported or an error."""

    is_policy: bool = False
    """Whether the answer is forbidden, but the column's `alternative` requires it."""


@dataclass(frozen=True)
class Row:
    name: str
    """The edge's name, such as "overflow"."""

    input: str
    """The input's value, such as "896". Empty for a threshold or a scale rule."""

    operation: str
    """The conversion, such as "truncf f32 -> f8E4M3FN"."""

    cells: tuple[Cell, ...]
    """One cell for each of the audit's columns."""

    ocp: Cell
    """The answer of the profile `ocp`, to compare a lone column with."""


@dataclass(frozen=True)
class FormatTable:
    format: str
    rows: tuple[Row, ...]

    def is_supported_by(self, column: int) -> bool:
        return any(row.cells[column].verdict is not Verdict.UNSUPPORTED for row in self.rows)


@dataclass(frozen=True)
class InferredSwitch:
    """What a backend's answers show of one switch."""

    name: str
    value: str | None
    """The value as a profile file spells it: "unspecified" if none fits, None if not observed."""

    formats: dict[str, str]
    """The result formats that have another value."""


@dataclass(frozen=True)
class Deviation:
    """Consecutive inputs with one answer, which a profile forbids."""

    operation: str
    first: str
    last: str
    got: str
    """`first`, `last` and `got` are raw bits in hex."""

    both_signs: bool
    """Whether the negatives of the inputs deviate in the same way."""

    exact: bool
    """Whether both ends were bisected. If not, the ends are merely inputs that were tried."""

    text: str
    """The deviation in words, such as "|x| in [480, 496) gives 448"."""


@dataclass(frozen=True)
class Fingerprint:
    nearest: str
    """The built-in profile that describes the answers best."""

    equivalents: tuple[str, ...]
    """The other profiles that describe them equally well."""

    summary: str
    """One line: the nearest profile and its first deviations."""

    exceptions: tuple[Deviation, ...]
    """The deviations from the nearest profile."""

    switches: tuple[InferredSwitch, ...]


@dataclass(frozen=True)
class Alternative:
    """A profile that requires some answers which `ocp` forbids, and rejects no other answer."""

    profile: str
    source: str

    conforms: bool
    """Whether it requires all of those answers."""

    forbidden: tuple[Deviation, ...] = ()
    """If no cell shows an answer that it forbids too: the answers to the probes that it forbids."""


@dataclass
class AuditColumn:
    title: str
    backend: str | None
    """The backend's name, or None for a column that only shows a profile."""

    profiles: tuple[str, ...]
    """The profile that judges its cells, then others under which the backend behaves alike."""

    source: str
    evidence: str
    fingerprint: Fingerprint | None = None
    error: str | None = None
    """How the backend broke, if it did."""

    note: str | None = None

    probed: int = 0
    """How many of its answers to the probes its profile judges."""

    forbidden: tuple[Deviation, ...] = ()
    """If none of its cells is forbidden: the answers to the probes that its profile forbids."""

    accumulator: Accumulator | None = None

    vendor: str = ""
    """The vendor that its profile names. A backend takes none from a built-in profile."""

    tools: dict[str, str] = field(default_factory=dict)
    """The versions that the backend declares."""

    declined_all: bool = False
    """Whether its `error` is only that it gave no answer to judge."""

    alternative: Alternative | None = None
    """For a backend that `ocp` judges only because it has no profile."""


@dataclass(frozen=True)
class Audit:
    columns: tuple[AuditColumn, ...]
    tables: tuple[FormatTable, ...]
    unavailable: dict[str, str]
    """The registered backends that could not be loaded, each with the reason."""

    def cells(self) -> Iterator[tuple[str, Row, AuditColumn, Cell]]:
        """Every cell, after the name of its table's format, its row and its column."""
        for table in self.tables:
            for row in table.rows:
                for column, cell in zip(self.columns, row.cells, strict=True):
                    yield table.format, row, column, cell

    def count(self, verdict: Verdict) -> int:
        return sum(cell.verdict is verdict for *_, cell in self.cells())

    @property
    def checked(self) -> bool:
        """Whether a backend's answer was judged or, with no backend, a profile gave an answer."""
        has_backend = any(column.backend for column in self.columns)
        return any(column.probed or column.accumulator for column in self.columns) or any(
            cell.verdict in (Verdict.REQUIRED, Verdict.FORBIDDEN)
            for *_, column, cell in self.cells()
            if column.backend or not has_backend
        )

    @property
    def has_forbidden(self) -> bool:
        in_probes = any(column.forbidden for column in self.columns)
        return in_probes or self.count(Verdict.FORBIDDEN) > 0

    @property
    def exit_status(self) -> Exit:
        if any(column.error for column in self.columns) or not self.checked:
            return Exit.BROKEN
        return Exit.WRONG if self.has_forbidden else Exit.CONFORMS
