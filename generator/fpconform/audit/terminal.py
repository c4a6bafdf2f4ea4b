"""An audit as plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from fpconform.audit.matrix import Audit, AuditColumn, Cell, Fingerprint, FormatTable, Verdict
from fpconform.base.columns import aligned

_MARKS = {Verdict.REQUIRED: "{}", Verdict.FORBIDDEN: "!{}!", Verdict.OPEN: "({})"}
_WITHOUT_ANSWER = {Verdict.OPEN: "(open)", Verdict.UNSUPPORTED: "-", Verdict.ERROR: "ERROR"}
_LEGEND = (
    "448: the profile requires it   (448): leaves it open   !448!: forbids it   -: unsupported"
)
_MOST_EXCEPTIONS = 8
_GAP = 2


def audit_lines(audit: Audit, width: int) -> Iterator[str]:
    yield _LEGEND
    for table in audit.tables:
        yield ""
        yield from _table_lines(audit.columns, table, width)
    for number, column in enumerate(audit.columns):
        yield ""
        yield from _column_lines(audit, number, column, width)
    yield ""
    yield from (f"{name} is not available: {reason}" for name, reason in audit.unavailable.items())
    yield "Cells: " + ", ".join(f"{audit.count(each):,} {each}" for each in Verdict)
    if not audit.checked:
        yield "Nothing was checked."


def _text(cell: Cell) -> str:
    return (
        _MARKS[cell.verdict].format(cell.answer) if cell.answer else _WITHOUT_ANSWER[cell.verdict]
    )


def _table_lines(columns: Sequence[AuditColumn], table: FormatTable, width: int) -> Iterator[str]:
    labels = [
        [table.format, "", *(row.name for row in table.rows)],
        ["input", "", *(row.input for row in table.rows)],
    ]
    bands: list[list[list[str]]] = []
    lacking = []
    for number, column in enumerate(columns):
        cells = [row.cells[number] for row in table.rows]
        if all(cell.verdict is Verdict.UNSUPPORTED for cell in cells):
            lacking.append(column.title)
            continue
        profile = "".join(column.profiles[:1])
        name = column.title.removesuffix(f" {profile}") if column.backend else "profile"
        texts = [name, profile, *map(_text, cells)]
        if not bands or _width([*bands[-1], texts]) > width:
            bands.append(list(labels))
        bands[-1].append(texts)
    for number, band in enumerate(bands):
        yield "\n" * bool(number) + aligned(zip(*band, strict=True))
    if lacking:
        yield from _wrapped(f"{table.format} is unsupported by ", lacking, width)
    for row in table.rows:
        for column, cell in zip(columns, row.cells, strict=True):
            if cell.verdict is Verdict.FORBIDDEN:
                yield (
                    f"! {column.title}, {row.name}: {cell.answer}, but {column.profiles[0]} "
                    f"requires {cell.required} [{cell.source}]"
                )


def _width(band: Sequence[Sequence[str]]) -> int:
    return sum(max(map(len, texts)) + _GAP for texts in band) - _GAP


def _wrapped(lead: str, items: Sequence[str], width: int) -> list[str]:
    """A list whose lines break only between items."""
    text = lead + ", ".join(item.replace(" ", "\0") for item in items)
    lines = textwrap.wrap(
        text, width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines]


def _column_lines(audit: Audit, number: int, column: AuditColumn, width: int) -> Iterator[str]:
    yield column.title
    if column.profiles:
        yield f"  profile: {', '.join(column.profiles)} ({column.evidence}): {column.source}"
    clauses: dict[str, dict[str, None]] = {}
    for table in audit.tables:
        for row in table.rows:
            if (source := row.cells[number].source) not in ("", column.source):
                clauses.setdefault(source, {})[table.format] = None
    for source, formats in clauses.items():
        yield f"  see {source} for {', '.join(formats)}"
    if column.error:
        yield f"  ERROR {column.error}"
    if column.fingerprint:
        yield from _fingerprint_lines(column.fingerprint, width)
    if column.note:
        yield f"  {column.note}"


def _fingerprint_lines(fingerprint: Fingerprint, width: int) -> Iterator[str]:
    exceptions = fingerprint.exceptions
    yield f"  nearest: {fingerprint.nearest}" + (", except" if exceptions else "")
    yield from (f"    {each.text}  ({each.operation})" for each in exceptions[:_MOST_EXCEPTIONS])
    if len(exceptions) > _MOST_EXCEPTIONS:
        yield f"    and {len(exceptions) - _MOST_EXCEPTIONS:,} more; --json lists them"
    switches = fingerprint.switches
    lists = {
        "as near": fingerprint.equivalents,
        "switches": [
            f"{each.name}={each.value}"
            + "".join(f" ({name}: {value})" for name, value in each.formats.items())
            for each in switches
            if each.value
        ],
        "not observed": [each.name for each in switches if not each.value],
    }
    for title, items in lists.items():
        if items:
            yield from _wrapped(f"  {title}: ", items, width)
