"""An audit as plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from fpconform.audit.matrix import (
    Alternative,
    Audit,
    AuditColumn,
    Cell,
    Deviation,
    Fingerprint,
    FormatTable,
    InferredSwitch,
    Verdict,
)
from fpconform.audit.products import accumulator_lines
from fpconform.base.columns import aligned
from fpconform.catalog.registry import PROFILES

_MARKS = {Verdict.REQUIRED: "{}", Verdict.FORBIDDEN: "!{}!", Verdict.OPEN: "({})"}
_WITHOUT_ANSWER = {Verdict.OPEN: "(open)", Verdict.UNSUPPORTED: "-", Verdict.ERROR: "ERROR"}
_LEGEND = (
    "448: the profile requires it   (448): leaves it open   !448!: forbids it   -: unsupported"
)
_MOST_DEVIATIONS = 8
_GAP = 2  # The spaces that `aligned` puts between columns.


def audit_lines(audit: Audit, width: int) -> Iterator[str]:
    if audit.tables:
        yield _LEGEND
    for table in audit.tables:
        yield ""
        yield from _table_lines(audit.columns, table, width)
    for number, column in enumerate(audit.columns):
        if audit.tables or number:
            yield ""
        yield from _column_lines(audit, column, width)
    if audit.tables or audit.unavailable:
        yield ""
    yield from (f"{name} is not available: {reason}" for name, reason in audit.unavailable.items())
    if audit.tables:
        yield "Cells: " + ", ".join(f"{audit.count(verdict):,} {verdict}" for verdict in Verdict)
    if not audit.checked:
        yield "Nothing was checked."


def _text(cell: Cell) -> str:
    if not cell.answer:
        return _WITHOUT_ANSWER[cell.verdict]
    return _MARKS[cell.verdict].format(cell.answer)


def _table_lines(columns: Sequence[AuditColumn], table: FormatTable, width: int) -> Iterator[str]:
    labels = [
        [table.format, "", *(row.name for row in table.rows)],
        ["input", "", *(row.input for row in table.rows)],
    ]
    answering, lacking = [], []
    for number, column in enumerate(columns):
        if table.is_supported_by(number):
            answering.append(
                [*_headings(column), *(_text(row.cells[number]) for row in table.rows)]
            )
        else:
            lacking.append(column.title)
    for number, band in enumerate(_bands(labels, answering, width)):
        if number:
            yield ""
        yield aligned(zip(*band, strict=True))
    if lacking:
        yield from _wrapped(f"{table.format} is unsupported by ", lacking, width)
    for row in table.rows:
        for column, cell in zip(columns, row.cells, strict=True):
            if cell.verdict is Verdict.FORBIDDEN:
                yield (
                    f"! {column.title}, {row.name}: {cell.answer}, but {column.profiles[0]} "
                    f"requires {cell.required} [{cell.source}]"
                )


def _headings(column: AuditColumn) -> tuple[str, str]:
    """The two lines above a column: its backend and its profile."""
    profile = column.profiles[0] if column.profiles else ""
    name = column.title.removesuffix(f" {profile}") if column.backend else "profile"
    return name, profile


def _bands(labels: list[list[str]], columns: list[list[str]], width: int) -> list[list[list[str]]]:
    """Split the columns into tables that fit the width. Each starts with the labels."""
    bands: list[list[list[str]]] = []
    for column in columns:
        if not bands or _width([*bands[-1], column]) > width:
            bands.append(list(labels))
        bands[-1].append(column)
    return bands


def _width(band: Sequence[Sequence[str]]) -> int:
    return sum(max(map(len, texts)) + _GAP for texts in band) - _GAP


def _wrapped(lead: str, items: Sequence[str], width: int) -> list[str]:
    """The items as a list whose lines break only between them."""
    # textwrap breaks at spaces, so those within an item are hidden from it.
    text = lead + ", ".join(item.replace(" ", "\0") for item in items)
    lines = textwrap.wrap(
        text, width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines]


def _column_lines(audit: Audit, column: AuditColumn, width: int) -> Iterator[str]:
    yield column.title
    if column.profiles:
        yield f"  profile: {', '.join(column.profiles)} ({column.evidence}): {column.source}"
    citations: dict[str, dict[str, None]] = {}
    for name, _, owner, cell in audit.cells():
        if owner is column and cell.source not in ("", column.source):
            citations.setdefault(cell.source, {})[name] = None
    for source, formats in citations.items():
        yield f"  see {source} for {', '.join(formats)}"
    if column.error:
        line = f"ERROR {column.error}"
        yield from _paragraph(line, width) if column.declined_all else [f"  {line}"]
    if column.forbidden:
        place = ", which are in no table above" if audit.tables else ""
        yield f"  ! {column.profiles[0]} forbids these answers{place}:"
        yield from _deviation_lines(column.forbidden)
    if alternative := column.alternative:
        yield from _alternative_lines(column, alternative, width)
    if column.fingerprint:
        yield from _fingerprint_lines(column.fingerprint, width)
    if column.accumulator:
        for title, text in accumulator_lines(column.accumulator):
            yield from _paragraph(f"{title}: {text}", width)
    if column.note:
        yield f"  {column.note}"


def _alternative_lines(column: AuditColumn, alternative: Alternative, width: int) -> list[str]:
    name = alternative.profile
    finding = f"{name} requires some of its forbidden answers"
    if alternative.conforms:
        finding = f"its answers conform to {name}"
    return _paragraph(
        f"It declares no profile, and {finding}. To judge it by that, audit "
        f"{column.backend}@{name if name in PROFILES else 'FILE.toml'}",
        width,
    )


def _paragraph(text: str, width: int) -> list[str]:
    return textwrap.wrap(
        f"  {text}", width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )


def _fingerprint_lines(fingerprint: Fingerprint, width: int) -> Iterator[str]:
    deviations, switches = fingerprint.exceptions, fingerprint.switches
    nearest = f"  nearest: {fingerprint.nearest}"
    yield f"{nearest}, except" if deviations else nearest
    yield from _deviation_lines(deviations)
    lists = {
        "as near": fingerprint.equivalents,
        "switches": [_switch_text(switch) for switch in switches if switch.value],
        "not observed": [switch.name for switch in switches if not switch.value],
    }
    for title, items in lists.items():
        if items:
            yield from _wrapped(f"  {title}: ", items, width)


def _deviation_lines(deviations: Sequence[Deviation]) -> Iterator[str]:
    for deviation in deviations[:_MOST_DEVIATIONS]:
        yield f"    {deviation.text}  ({deviation.operation})"
    if len(deviations) > _MOST_DEVIATIONS:
        yield f"    and {len(deviations) - _MOST_DEVIATIONS:,} more; --json lists them"


def _switch_text(switch: InferredSwitch) -> str:
    by_format = [f"({name}: {value})" for name, value in switch.formats.items()]
    return " ".join([f"{switch.name}={switch.value}", *by_format])
