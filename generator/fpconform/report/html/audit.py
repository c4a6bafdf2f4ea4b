"""An audit as one HTML page."""

from fpconform.audit.matrix import Audit, FormatTable, Verdict
from fpconform.base.templates import render
from fpconform.model.formats import DRAFT
from fpconform.model.profiles.p3109 import DRAFT_NOTE


def audit_html(audit: Audit) -> str:
    forbidden = [
        (table.format, row, column, cell)
        for table in audit.tables
        for row in table.rows
        for column, cell in zip(audit.columns, row.cells, strict=True)
        if cell.verdict is Verdict.FORBIDDEN
    ]
    # The formats with the most to compare come first.
    tables = sorted(audit.tables, key=lambda table: -len(_answering(table)))
    has_draft = any(table.format in DRAFT for table in audit.tables)
    return render(
        "report/audit.html",
        audit=audit,
        verdict=_banner(audit),
        counts={each.value: audit.count(each) for each in Verdict},
        draft=DRAFT_NOTE if has_draft else "",
        forbidden=forbidden,
        tables=[(table, _answering(table), _citations(audit, table)) for table in tables],
    ).decode()


def _banner(audit: Audit) -> tuple[str, str]:
    """The style and the words of the line at the top of the page."""
    if any(column.error for column in audit.columns):
        return Verdict.ERROR, "A backend broke"
    if not audit.checked:
        return Verdict.UNSUPPORTED, "Nothing was checked"
    if audit.has_forbidden:
        return Verdict.FORBIDDEN, "Some answers are forbidden"
    if not any(column.backend for column in audit.columns):
        return Verdict.OPEN, "Profiles only: no backend was run"
    return Verdict.REQUIRED, "No answer in the matrix is forbidden"


def _answering(table: FormatTable) -> list[int]:
    """The indices of the columns that support any of the table's rows."""
    return sorted(
        {
            number
            for row in table.rows
            for number, cell in enumerate(row.cells)
            if cell.verdict is not Verdict.UNSUPPORTED
        }
    )


def _citations(audit: Audit, table: FormatTable) -> list[str]:
    """The documents that the table's cells cite, besides their columns' own."""
    cited = (
        cell.source
        for row in table.rows
        for column, cell in zip(audit.columns, row.cells, strict=True)
        if cell.source not in ("", column.source)
    )
    return list(dict.fromkeys(cited))
