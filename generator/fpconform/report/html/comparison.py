"""Sorts an audit's rows by whether its columns differ in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

from fpconform.audit.matrix import Audit, AuditColumn, Cell, FormatTable, Row, Verdict
from fpconform.catalog.registry import PROFILES
from fpconform.model.formats import F8E8M0FNU, MX_FORMATS
from fpconform.model.profiles.profile import OCP

_NAN = "NaN"
_OCP_FORMATS = {kind.name for kind in (*MX_FORMATS, F8E8M0FNU)}


class Part(StrEnum):
    """The parts of the page, in their order."""

    DIFFER = "differ"
    AGREE = "agree"
    PROFILES_ONLY = "profiles-only"


@dataclass(frozen=True)
class ShownTable:
    format: str
    rows: list[Row]

    columns: list[int]
    """The numbers of the columns that have the format."""

    citations: list[str]
    """The documents that its cells cite, besides their columns' own."""

    extended: list[str]
    """The profile columns that only extend their rules to the format, since they name no chip."""


def with_reference(audit: Audit) -> Audit:
    """A lone column is compared with `ocp`."""
    if len(audit.columns) != 1 or not audit.tables or not audit.checked:
        return audit
    if not audit.columns[0].backend and audit.columns[0].profiles == (OCP.name,):
        return audit
    reference = AuditColumn(
        OCP.name, None, (OCP.name,), OCP.source, OCP.evidence.value, vendor=OCP.vendor
    )
    tables = tuple(replace(table, rows=tuple(_with_ocp(table.rows))) for table in audit.tables)
    return replace(audit, columns=(*audit.columns, reference), tables=tables)


def _with_ocp(rows: Sequence[Row]) -> Iterator[Row]:
    for row in rows:
        if row.cells[0].verdict is not Verdict.UNSUPPORTED:
            yield replace(row, cells=(*row.cells, row.ocp))


def parts(audit: Audit) -> dict[Part, list[ShownTable]]:
    """Each part's tables. Those with a fault come first, and then those with most to compare."""
    found: dict[Part, list[ShownTable]] = {part: [] for part in Part}
    for table in audit.tables:
        by_part: dict[Part, list[Row]] = {}
        for row in table.rows:
            if part := _part_of(row, audit.columns):
                by_part.setdefault(part, []).append(row)
        for part, rows in by_part.items():
            found[part].append(_shown(table, rows, audit.columns))
    for tables in found.values():
        tables.sort(key=lambda shown: (not any(map(_shows_fault, shown.rows)), -len(shown.columns)))
    return found


def against_first(audit: Audit, number: int) -> tuple[int, int]:
    """In how many rows a column differs from the first, and how many have both their answers."""
    rows = [row for table in audit.tables for row in table.rows if _is_shared(audit, row, number)]
    return sum(differs_from_first(audit, row, number) for row in rows), len(rows)


def differs_from_first(audit: Audit, row: Row, number: int) -> bool:
    return _is_shared(audit, row, number) and _differ(row.cells[0], row.cells[number])


def _is_shared(audit: Audit, row: Row, number: int) -> bool:
    return all(_is_definite(row, row.cells[place], audit.columns[place]) for place in (0, number))


def borrows_ocp(audit: Audit, column: AuditColumn) -> bool:
    """Whether the column's profile is only about other operations, such as a product's step."""
    profile = None if column.backend else PROFILES.get(column.title)
    if not profile or profile.chip or not profile.policy.of_families:
        return False
    return all(
        (cell.answer, cell.bits) == (row.ocp.answer, row.ocp.bits)
        for _, row, owner, cell in audit.cells()
        if owner is column
    )


def has_fault(audit: Audit, column: AuditColumn) -> bool:
    """Whether the column has a forbidden answer that is no other profile's policy."""
    if column.alternative:
        return not column.alternative.conforms
    cells = (cell for *_, owner, cell in audit.cells() if owner is column)
    return bool(column.forbidden) or any(cell.verdict is Verdict.FORBIDDEN for cell in cells)


def _shows_fault(row: Row) -> bool:
    faults = (Verdict.FORBIDDEN, Verdict.ERROR)
    return any(cell.verdict in faults and not cell.is_policy for cell in row.cells)


def _part_of(row: Row, columns: Sequence[AuditColumn]) -> Part | None:
    """The part of the page that shows the row. None for a row with no answer."""
    pairs = list(zip(row.cells, columns, strict=True))
    # A backend that did not load has no profile, and an error in every row.
    verdicts = {cell.verdict for cell, column in pairs if column.profiles}
    if verdicts & {Verdict.FORBIDDEN, Verdict.ERROR}:
        return Part.DIFFER
    if not (answering := [column for cell, column in pairs if cell.answer]):
        return None
    has_backend = any(column.backend for column in columns)
    if has_backend and not any(column.backend for column in answering):
        return Part.PROFILES_ONLY
    definite = [cell for cell, column in pairs if _is_definite(row, cell, column)]
    differs = any(_differ(*two) for two in combinations(definite, 2))
    return Part.DIFFER if differs else Part.AGREE


def _is_definite(row: Row, cell: Cell, column: AuditColumn) -> bool:
    """Whether the cell has one answer. A profile's cell that allows several has no bits."""
    is_one = column.backend or cell.bits or cell.answer == _NAN or not row.input
    return bool(cell.answer and is_one)


def _differ(first: Cell, second: Cell) -> bool:
    """Two NaNs differ if both have a code, and those differ."""
    has_codes = first.bits and second.bits
    return first.answer != second.answer or bool(has_codes and first.bits != second.bits)


def _shown(table: FormatTable, rows: list[Row], columns: Sequence[AuditColumn]) -> ShownTable:
    numbers = [
        number
        for number in range(len(columns))
        if any(row.cells[number].verdict is not Verdict.UNSUPPORTED for row in rows)
    ]
    cited = (
        row.cells[number].source
        for row in rows
        for number in numbers
        if row.cells[number].source not in ("", columns[number].source)
    )
    extended = [columns[number].title for number in numbers if _describes_no_chip(columns[number])]
    if table.format in _OCP_FORMATS:
        extended = []
    rows = sorted(rows, key=lambda row: not _shows_fault(row))
    return ShownTable(table.format, rows, numbers, list(dict.fromkeys(cited)), extended)


def _describes_no_chip(column: AuditColumn) -> bool:
    """Whether the column is a vendor's built-in profile, which answers for any format."""
    profile = None if column.backend else PROFILES.get(column.title)
    return bool(profile and not profile.chip and profile.vendor != OCP.vendor)
