"""Audits backends side by side, each in a worker of its own."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from fpconform.audit.alternative import RecordedCalls, find_alternative
from fpconform.audit.calling import Caller, WorkerBackend, backend_title
from fpconform.audit.cells import fill_cell
from fpconform.audit.deviations import deviations
from fpconform.audit.edges import generic_edges
from fpconform.audit.family_switches import switch_probes
from fpconform.audit.fingerprint import infer
from fpconform.audit.matrix import Audit, AuditColumn, Cell, Deviation, FormatTable, Row, Verdict
from fpconform.audit.notation import conversion_name, value_text
from fpconform.audit.observed import observed_profile
from fpconform.audit.probes import Observation, observe, probes
from fpconform.audit.products import ProductRequest, accumulator_profile, probe_product
from fpconform.audit.subject import Subject
from fpconform.audit.unanswered import why_nothing_judged
from fpconform.backends.finding import Declared, ask_backend, registered_backends
from fpconform.base.workers import Workers
from fpconform.catalog.registry import FAMILIES, PROFILES
from fpconform.check.run import declared_profiles
from fpconform.families import Edge
from fpconform.harness.counts import Counts
from fpconform.harness.errors import BackendError, DeclinedError, InputError, UnavailableError
from fpconform.model.formats import Format
from fpconform.model.profiles.profile import OCP, OCP_SAT, Profile

_MOST_AT_ONCE = 8
_NOT_EXPRESSED = "It fails the written profile, whose comments list what no switch expresses."


@dataclass(frozen=True)
class AuditRequest:
    backends: Sequence[Subject]
    """The backends to audit. If there are none, and no profiles, every available one is."""

    profiles: Sequence[Profile]
    formats: Sequence[Format]
    timeout: float
    profile_name: str | None = None
    """The name of a profile to write for the one backend."""

    products: Sequence[ProductRequest] = ()
    """The products to probe in place of the conversions. Each gives a backend one column."""


class _FilledColumn(NamedTuple):
    heading: AuditColumn
    cells: dict[Edge, Cell]


class _BackendAudit(NamedTuple):
    """One backend's share of an audit."""

    columns: Sequence[_FilledColumn] = ()
    unavailable: Mapping[str, str] = {}
    profile_text: str | None = None


def run_audit(
    request: AuditRequest, progress: Callable[[int, int], None]
) -> tuple[Audit, str | None]:
    """The audit, and the text of the profile, if one was asked for and the backend gave one."""
    generic = {narrow: generic_edges(narrow) for narrow in request.formats}
    of_families = {narrow: _family_edges(narrow) for narrow in request.formats}
    edges = [edge for narrow in request.formats for edge in generic[narrow] + of_families[narrow]]

    audits = _audit_backends(request, edges, progress)
    columns = [column for share in audits for column in share.columns]
    _tell_apart([column.heading for column in columns])
    for profile in request.profiles:
        heading = _heading(profile.name, None, profile)
        columns.append(_FilledColumn(heading, _cells(edges, profile, None)))

    tables = tuple(
        FormatTable(narrow.name, tuple(_rows(generic[narrow], of_families[narrow], columns)))
        for narrow in request.formats
    )
    unavailable = {name: reason for share in audits for name, reason in share.unavailable.items()}
    audit = Audit(tuple(column.heading for column in columns), tables, unavailable)
    return audit, audits[0].profile_text if audits else None


def _tell_apart(headings: Sequence[AuditColumn]) -> None:
    """Where one backend has several columns, add the profile to their titles."""
    counts = Counter((heading.backend, heading.title) for heading in headings)
    for heading in headings:
        if counts[heading.backend, heading.title] > 1 and heading.profiles:
            heading.title += f" {heading.profiles[0]}"


def _family_edges(narrow: Format) -> list[Edge]:
    return [edge for family in FAMILIES for edge in family.edges(narrow)]


def _rows(
    generic: Sequence[Edge], of_families: Sequence[Edge], columns: Sequence[_FilledColumn]
) -> Iterator[Row]:
    """A row for each edge. An optional edge, or a family's, needs a column that answers it."""
    for edge in (*generic, *of_families):
        cells = tuple(column.cells[edge] for column in columns)
        answering = [
            column.heading
            for column, cell in zip(columns, cells, strict=True)
            if cell.verdict is not Verdict.UNSUPPORTED
        ]
        if edge.optional:
            is_shown = any(heading.backend for heading in answering)
        else:
            is_shown = edge in generic or bool(answering)
        if is_shown:
            yield Row(
                edge.name,
                _input_text(edge),
                conversion_name(edge.case),
                cells,
                fill_cell(edge, OCP, None),
            )


def _input_text(edge: Edge) -> str:
    if edge.operands is None:
        return ""
    return value_text(edge.case.source, int(edge.operands["x"].flat[0]))


def _heading(title: str, backend: str | None, profile: Profile) -> AuditColumn:
    heading = AuditColumn(title, backend, (profile.name,), profile.source, profile.evidence.value)
    if not backend or profile.name not in PROFILES:
        heading.vendor = profile.vendor
    return heading


def _cells(edges: Sequence[Edge], profile: Profile, call: Caller | None) -> dict[Edge, Cell]:
    return {edge: fill_cell(edge, profile, call) for edge in edges}


def _audit_backends(
    request: AuditRequest, edges: Sequence[Edge], progress: Callable[[int, int], None]
) -> list[_BackendAudit]:
    backends = request.backends
    if not backends and not request.profiles:
        backends = list(map(Subject, registered_backends()))
    audits: list[_BackendAudit] = []
    # The threads mostly wait for workers. They are daemons, so that Ctrl-C need not wait too.
    with ThreadPool(_MOST_AT_ONCE) as threads:
        progress(0, len(backends))
        for audit in threads.imap(partial(_audit_backend, request, edges), backends):
            audits.append(audit)
            progress(len(audits), len(backends))
    return audits


def _audit_backend(request: AuditRequest, edges: Sequence[Edge], subject: Subject) -> _BackendAudit:
    backend = subject.backend
    with Workers(1, request.timeout) as pool:
        try:
            about = ask_backend(backend, pool)
        except InputError as error:
            if request.backends and backend not in registered_backends():
                raise subject.with_hint(error) from None
            reason = error.reason if isinstance(error, UnavailableError) else str(error)
            if not request.backends:
                return _BackendAudit(unavailable={backend: reason})
            return _broken(backend, f"cannot be loaded: {reason}", edges)
        except BackendError as error:
            return _broken(backend, str(error), edges)

        if about.is_one_conversion and len(request.formats) != 1:
            raise InputError(f"{backend} is one conversion from f32; name its format with --dst")
        worker = WorkerBackend(backend, pool, only_truncf=about.is_one_conversion)
        profiles = [subject.profile] if subject.profile else declared_profiles(backend, about)
        if request.products:
            return _audit_products(request, worker, profiles, about)
        if about.prepares:
            cases = [probe.case for narrow in request.formats for probe in probes(narrow)]
            cases += [probe.case for narrow in request.formats for probe in switch_probes(narrow)]
            for profile in profiles:
                worker.prepare(profile, [*(edge.case for edge in edges), *cases])
        has_profile = bool(subject.profile or about.profiles)
        others = () if has_profile else (OCP_SAT, *request.profiles, *PROFILES.values())
        columns = _backend_columns(worker, profiles, edges, request.formats, others)
        # A backend that was asked for by name must not pass on the answers of the others.
        unjudged = request.backends and not worker.errors and not any(map(_is_judged, columns))
        for heading, _ in columns:
            heading.note, heading.tools = about.note, about.tools
            if unjudged:
                heading.error = why_nothing_judged(worker, profiles, edges, about)
                heading.declined_all = True
        if not request.profile_name or worker.errors:
            return _BackendAudit(columns)

        text, unexplained = observed_profile(request.profile_name, worker, request.formats)
        if worker.errors:  # No column shows these calls, so only an exception can report this.
            raise BackendError(f"backend {backend}: {worker.errors[0]}")
        if unexplained:
            columns[-1].heading.note = " ".join(filter(None, (about.note, _NOT_EXPRESSED)))
        return _BackendAudit(columns, profile_text=text)


def _audit_products(
    request: AuditRequest, worker: WorkerBackend, profiles: Sequence[Profile], about: Declared
) -> _BackendAudit:
    columns, text = [], None
    for asked in request.products:
        heading = _heading(worker.title, worker.name, profiles[0])
        try:
            probed = probe_product(asked, worker, profiles)
        except DeclinedError as reason:
            if request.backends:  # Of all that are installed, only some have a product.
                heading.error = f"nothing was checked: {reason}"
                heading.declined_all = True
            else:
                heading.note = f"Nothing was checked: {reason}"
        except BackendError as error:
            heading.error = str(error)
        else:
            heading = _heading(worker.title, worker.name, probed.profile)
            heading.accumulator, heading.note = probed.accumulator, about.note
            heading.tools = about.tools
            heading.probed, heading.forbidden = probed.judged, probed.forbidden
            if request.profile_name and probed.accumulator.confirmed:
                text = accumulator_profile(request.profile_name, worker.title, probed)
        if len(request.products) > 1:
            heading.title += f" {asked.cases[0].source.name}"
        columns.append(_FilledColumn(heading, {}))
    return _BackendAudit(columns, profile_text=text)


def _is_judged(column: _FilledColumn) -> bool:
    verdicts = (cell.verdict for cell in column.cells.values())
    return bool(column.heading.probed or {Verdict.REQUIRED, Verdict.FORBIDDEN} & set(verdicts))


def _broken(backend: str, reason: str, edges: Sequence[Edge]) -> _BackendAudit:
    heading = AuditColumn(backend_title(backend), backend, (), "", "", error=reason)
    cells = dict.fromkeys(edges, Cell(Verdict.ERROR, reason=reason))
    return _BackendAudit([_FilledColumn(heading, cells)])


def _backend_columns(
    worker: WorkerBackend,
    profiles: Sequence[Profile],
    edges: Sequence[Edge],
    formats: Sequence[Format],
    others: Sequence[Profile],
) -> list[_FilledColumn]:
    """One column for each profile under which the backend answers, or is judged, differently.

    `others` are the profiles that may explain its forbidden answers.
    """
    by_behaviour: dict[object, _FilledColumn] = {}
    for profile in profiles:
        call = RecordedCalls(partial(worker.call, profile), profile)
        earlier_errors = len(worker.errors)
        cells = _cells(edges, profile, call)
        observations = observe(call, formats)
        forbidden: tuple[Deviation, ...] = ()
        if all(cell.verdict is not Verdict.FORBIDDEN for cell in cells.values()):
            forbidden = deviations(profile, observations, call)
        behaviour = (
            forbidden,
            tuple((cell.verdict, cell.answer, cell.required) for cell in cells.values()),
            tuple(observations),
        )
        if behaviour in by_behaviour:
            heading = by_behaviour[behaviour].heading
            heading.profiles += (profile.name,)
        else:
            heading = _heading(worker.title, worker.name, profile)
            heading.probed = sum(_specified(profile, seen) for seen in observations)
            heading.forbidden = forbidden
            if observations:
                ask = partial(worker.ask, profile)
                heading.fingerprint = infer(observations, call, profile.name, ask).fingerprint
            heading.alternative, as_policy = find_alternative(call, others, cells, observations)
            cells |= {edge: replace(cells[edge], is_policy=True) for edge in as_policy}
            by_behaviour[behaviour] = _FilledColumn(heading, cells)
        if new_errors := worker.errors[earlier_errors:]:
            heading.error = heading.error or new_errors[0]
    return list(by_behaviour.values())


def _specified(profile: Profile, seen: Observation) -> int:
    case = seen.probe.case
    answers = seen.probe.expected(profile.policy_for(case.target, case.source))
    return Counts.of(answers.match).checked
