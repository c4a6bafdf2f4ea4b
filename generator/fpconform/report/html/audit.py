"""An audit as one HTML page, which answers "how do we differ?"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from fpconform.audit.calling import backend_title
from fpconform.audit.matrix import Audit, AuditColumn, Cell, InferredSwitch, Verdict
from fpconform.audit.products import accumulator_lines
from fpconform.base.templates import render
from fpconform.catalog.registry import OPERATIONS
from fpconform.model.cases import Operation
from fpconform.model.formats import DRAFT, Format
from fpconform.model.policy import SWITCHES
from fpconform.model.profiles.p3109 import DRAFT_NOTE
from fpconform.model.profiles.profile import OCP
from fpconform.report.html.comparison import (
    against_first,
    borrows_ocp,
    differs_from_first,
    has_fault,
    parts,
    with_reference,
)
from fpconform.report.html.contract import Difference, Setting
from fpconform.report.html.glossary import Glossary
from fpconform.report.html.meanings import edge_meaning, evidence_of, value_meaning

_POLICY = "policy"
"""The state of an answer that `ocp` forbids, and that the backend's likely profile requires."""


def audit_html(audit: Audit, formats: Sequence[Format] = (), title: str | None = None) -> str:
    """`formats` has at least the user's own, for the page to describe."""
    compared = with_reference(audit)
    has_backend = any(column.backend for column in audit.columns)
    judged = (cell for *_, column, cell in audit.cells() if column.backend or not has_backend)
    has_draft = any(table.format in DRAFT for table in audit.tables)
    return render(
        "report/audit.html",
        audit=compared,
        subject=title or _subject(audit),
        has_backend=has_backend,
        verdict=_banner(audit),
        counts=Counter(map(_state, judged)),
        draft=DRAFT_NOTE if has_draft else "",
        parts=parts(compared),
        state=_state,
        against_first=against_first,
        differs_from_first=differs_from_first,
        borrows_ocp=borrows_ocp,
        has_fault=has_fault,
        observed_differences=_observed_differences,
        accumulator_lines=accumulator_lines,
        edge_meaning=edge_meaning,
        evidence_of=evidence_of,
        value_meaning=value_meaning,
        version=version("fpconform"),
        date=datetime.now(UTC).date().isoformat(),
        glossary=Glossary("audit", formats, list(_operations(audit))),
    ).decode()


def _subject(audit: Audit) -> str:
    backends = [backend_title(column.backend) for column in audit.columns if column.backend]
    return ", ".join(dict.fromkeys(backends or (column.title for column in audit.columns)))


def _state(cell: Cell) -> str:
    return _POLICY if cell.is_policy else cell.verdict.value


def _banner(audit: Audit) -> tuple[str, str]:
    """The style and the words of the line at the top of the page."""
    if any(column.error and not column.declined_all for column in audit.columns):
        return Verdict.ERROR, "A backend broke"
    if not audit.checked:
        return Verdict.UNSUPPORTED, "Nothing was checked"
    if any(column.declined_all for column in audit.columns):
        return Verdict.ERROR, "A backend gave no answer to check"
    if any(has_fault(audit, column) for column in audit.columns):
        return Verdict.FORBIDDEN, "Some answers are forbidden"
    if others := [column.alternative.profile for column in audit.columns if column.alternative]:
        followed = " and ".join(dict.fromkeys(others))
        return _POLICY, f"Conforms to {followed}, and so differs from {OCP.name} by policy"
    if not any(column.backend for column in audit.columns):
        return Verdict.OPEN, "Profiles only: no backend was run"
    accumulators = [column.accumulator for column in audit.columns if column.accumulator]
    if not all(accumulator.confirmed for accumulator in accumulators):
        return Verdict.OPEN, "Some answers fit no model of an accumulator"
    if accumulators:
        return Verdict.REQUIRED, "A model of each accumulator gives its answers"
    return Verdict.REQUIRED, "No sampled answer is forbidden"


def _observed_differences(column: AuditColumn) -> list[Difference]:
    """The observed switches that are not as in `ocp`."""
    switches = column.fingerprint.switches if column.fingerprint else ()
    return [difference for switch in switches if (difference := _difference(switch))]


def _difference(observed: InferredSwitch) -> Difference | None:
    switch = SWITCHES[observed.name]
    in_ocp = switch.spelling(OCP.policy.value(observed.name))
    formats: dict[str, list[str]] = {}
    for name, value in observed.formats.items():
        formats.setdefault(value, []).append(name)
    settings = [Setting(value, f"into {', '.join(names)}") for value, names in formats.items()]
    if observed.value not in (None, in_ocp):
        settings.append(Setting(str(observed.value)))
    return Difference(observed.name, switch.subject, settings, in_ocp) if settings else None


def _operations(audit: Audit) -> Iterator[Operation]:
    """The operations that the page names, which it does only in describing a backend."""
    for column in audit.columns:
        deviations = [*column.forbidden]
        deviations += column.alternative.forbidden if column.alternative else ()
        deviations += column.fingerprint.exceptions if column.fingerprint else ()
        conversions = [deviation.operation for deviation in deviations]
        conversions += [column.accumulator.operation] if column.accumulator else []
        yield from (OPERATIONS[conversion.split()[0]] for conversion in conversions)
