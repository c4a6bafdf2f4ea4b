"""An audit as one HTML page."""

from fpconform.audit.matrix import Audit, FormatTable, Verdict
from fpconform.audit.products import accumulator_lines
from fpconform.base.templates import render
from fpconform.model.formats import DRAFT
from fpconform.model.profiles.p3109 import DRAFT_NOTE


def audit_html(audit: Audit) -> str:
    numbers = range(len(audit.columns))
    tables = [
        (table, list(filter(table.is_supported_by, numbers)), _citations(audit, table))
        for table in audit.tables
    ]
    tables.sort(key=lambda shown: -len(shown[1]))  # Those with the most to compare come first.
    has_draft = any(table.format in DRAFT for table in audit.tables)
    return render(
        "report/audit.html",
        audit=audit,
        verdict=_banner(audit),
        counts={verdict.value: audit.count(verdict) for verdict in Verdict},
        draft=DRAFT_NOTE if has_draft else "",
        tables=tables,
        accumulator_lines=accumulator_lines,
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
    accumulators = [column.accumulator for column in audit.columns if column.accumulator]
    if not all(accumulator.confirmed for accumulator in accumulators):
        return Verdict.OPEN, "Some answers fit no model of an accumulator"
    if accumulators:
        return Verdict.REQUIRED, "A model of each accumulator gives its answers"
    return Verdict.REQUIRED, "No answer in the matrix is forbidden"


def _citations(audit: Audit, table: FormatTable) -> list[str]:
    """The documents that the table's cells cite, besides their columns' own."""
    cited = (
        cell.source
        for name, _, column, cell in audit.cells()
        if name == table.format and cell.source not in ("", column.source)
    )
    return list(dict.fromkeys(cited))
