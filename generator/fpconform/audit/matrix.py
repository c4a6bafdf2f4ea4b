"""The outcome of an audit, as plain data that is ready to print."""

from dataclasses import dataclass
from enum import StrEnum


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
    """Such as "448", "NaN" or "> 464". Empty if there is none, as where a profile is silent."""

    bits: str | None = None
    required: str | None = None
    """What the profile requires instead of a forbidden answer."""

    source: str = ""
    reason: str = ""
    """Why the cell is unsupported or an error."""


@dataclass(frozen=True)
class Row:
    name: str
    """The same for every format, such as "overflow"."""

    input: str
    """Such as "896" or "1, scale 0xff". Empty if the answer is itself an input: a threshold."""

    operation: str
    """Such as "truncf f32 -> f8E4M3FN"."""

    cells: tuple[Cell, ...]
    """One for each of the audit's columns."""


@dataclass(frozen=True)
class FormatTable:
    format: str
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class InferredSwitch:
    """What a backend's answers show of one switch."""

    name: str
    value: str | None
    """As a profile file spells it; "unspecified" if no value fits. None: not observed."""

    formats: dict[str, str]
    """The result formats that have another value."""


@dataclass(frozen=True)
class Deviation:
    """Consecutive inputs with one answer, which a profile forbids."""

    operation: str
    first: str
    last: str
    got: str
    """These three are raw bits."""

    both_signs: bool
    """Whether the negatives of the inputs deviate in the same way."""

    exact: bool
    """Whether both ends were bisected. If not, the ends are merely inputs that were tried."""

    text: str
    """Such as "|x| in [480, 496) gives 448"."""


@dataclass(frozen=True)
class Fingerprint:
    nearest: str
    """The built-in profile that describes the answers best."""

    equivalents: tuple[str, ...]
    """Others that describe them as well."""

    summary: str
    """One line: the nearest profile and its first exceptions."""

    exceptions: tuple[Deviation, ...]
    switches: tuple[InferredSwitch, ...]


@dataclass(frozen=True)
class AuditColumn:
    title: str
    backend: str | None
    """None for a column that only shows a profile."""

    profiles: tuple[str, ...]
    """The profile that judges its cells, then others under which the backend behaves alike."""

    source: str
    evidence: str
    fingerprint: Fingerprint | None = None
    error: str | None = None
    """How the backend broke, if it did."""

    note: str | None = None


@dataclass(frozen=True)
class Audit:
    columns: tuple[AuditColumn, ...]
    tables: tuple[FormatTable, ...]
    unavailable: dict[str, str]
    """The registered backends that could not be loaded, each with the reason."""

    def count(self, verdict: Verdict) -> int:
        rows = (row for table in self.tables for row in table.rows)
        return sum(cell.verdict is verdict for row in rows for cell in row.cells)

    @property
    def checked(self) -> bool:
        """Whether a backend's answer was judged or, with no backend, a profile gave an answer."""
        judging = [number for number, column in enumerate(self.columns) if column.backend]
        return any(
            row.cells[number].verdict in (Verdict.REQUIRED, Verdict.FORBIDDEN)
            for table in self.tables
            for row in table.rows
            for number in judging or range(len(self.columns))
        )

    @property
    def exit_status(self) -> int:
        if any(column.error for column in self.columns) or not self.checked:
            return 3
        return 1 if self.count(Verdict.FORBIDDEN) else 0
