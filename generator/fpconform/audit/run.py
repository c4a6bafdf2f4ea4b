"""Audits backends side by side, each in a worker of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

from fpconform.audit.calling import Caller, WorkerBackend
from fpconform.audit.cells import fill_cell
from fpconform.audit.deviations import deviations
from fpconform.audit.edges import generic_edges
from fpconform.audit.fingerprint import infer
from fpconform.audit.matrix import Audit, AuditColumn, Cell, Deviation, FormatTable, Row, Verdict
from fpconform.audit.notation import conversion_name, value_text
from fpconform.audit.observed import ObservedProfile, observed_profile
from fpconform.audit.probes import Observation, observe, probes
from fpconform.backends.finding import ask_backend, registered_backends
from fpconform.base.workers import Workers
from fpconform.catalog.registry import FAMILIES
from fpconform.check.run import declared_profiles
from fpconform.families import Edge
from fpconform.harness.answers import Match
from fpconform.harness.errors import BackendError, InputError, UnavailableError
from fpconform.model.cases import plain_case
from fpconform.model.formats import Format
from fpconform.model.profiles.profile import OCP, Profile

_MOST_AT_ONCE = 8
_NOTHING_JUDGED = "nothing was checked: it declined every input that its profile specifies"
_NOT_EXPRESSED = "It fails the written profile, whose comments list what no switch expresses."


@dataclass(frozen=True)
class AuditRequest:
    backends: Sequence[str]
    """The backends to audit. If there are none, and no profiles, every available one is."""

    profiles: Sequence[Profile]
    formats: Sequence[Format]
    timeout: float
    profile_name: str | None = None
    """The name of a profile to write for the one backend."""


class _FilledColumn(NamedTuple):
    heading: AuditColumn
    cells: dict[Edge, Cell]


@dataclass
class _BackendAudit:
    """One backend's share of an audit."""

    columns: list[_FilledColumn] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)
    profile_text: str | None = None

    def require_a_verdict(self) -> None:
        """A backend that was asked for by name must not pass on the answers of the others."""
        verdicts = {cell.verdict for _, cells in self.columns for cell in cells.values()}
        probed = any(heading.probed for heading, _ in self.columns)
        if not probed and verdicts.isdisjoint((Verdict.REQUIRED, Verdict.FORBIDDEN)):
            self.columns = [
                _FilledColumn(replace(heading, error=_NOTHING_JUDGED), cells)
                for heading, cells in self.columns
            ]

    def keep(self, observed: ObservedProfile) -> None:
        self.profile_text = observed.text
        if not observed.is_passed:
            heading, cells = self.columns[-1]
            note = " ".join(filter(None, (heading.note, _NOT_EXPRESSED)))
            self.columns[-1] = _FilledColumn(replace(heading, note=note), cells)


def run_audit(
    request: AuditRequest, progress: Callable[[int, int], None]
) -> tuple[Audit, str | None]:
    """The audit, and the text of the profile, if one was asked for and the backend gave one."""
    generic = {narrow: generic_edges(narrow) for narrow in request.formats}
    of_families = {narrow: _family_edges(narrow) for narrow in request.formats}
    edges = [edge for narrow in request.formats for edge in generic[narrow] + of_families[narrow]]

    audits = _audit_backends(request, edges, progress)
    columns = [column for each in audits for column in each.columns]
    for profile in request.profiles:
        heading = _heading(profile.name, None, profile)
        columns.append(_FilledColumn(heading, _cells(edges, profile, None)))

    tables = tuple(
        FormatTable(narrow.name, tuple(_rows(generic[narrow], of_families[narrow], columns)))
        for narrow in request.formats
    )
    unavailable = {name: reason for each in audits for name, reason in each.unavailable.items()}
    audit = Audit(tuple(column.heading for column in columns), tables, unavailable)
    return audit, audits[0].profile_text if audits else None


def _family_edges(narrow: Format) -> list[Edge]:
    return [edge for family in FAMILIES for edge in family.edges(narrow)]


def _rows(
    generic: Sequence[Edge], of_families: Sequence[Edge], columns: Sequence[_FilledColumn]
) -> Iterator[Row]:
    """A row for each edge, but for optional ones and families' that no column answers."""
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
            yield Row(edge.name, _input_text(edge), conversion_name(edge.case), cells)


def _input_text(edge: Edge) -> str:
    if edge.operands is None:
        return ""
    return value_text(edge.case.source, int(edge.operands["x"].flat[0]))


def _heading(title: str, backend: str | None, profile: Profile) -> AuditColumn:
    return AuditColumn(title, backend, (profile.name,), profile.source, profile.evidence.value)


def _cells(edges: Sequence[Edge], profile: Profile, call: Caller | None) -> dict[Edge, Cell]:
    return {edge: fill_cell(edge, profile, call) for edge in edges}


def _audit_backends(
    request: AuditRequest, edges: Sequence[Edge], progress: Callable[[int, int], None]
) -> list[_BackendAudit]:
    backends = request.backends
    if not backends and not request.profiles:
        backends = list(registered_backends())
    audits: list[_BackendAudit] = []
    # The threads mostly wait for workers. They are daemons, so that Ctrl-C need not wait too.
    with ThreadPool(_MOST_AT_ONCE) as threads:
        progress(0, len(backends))
        for audit in threads.imap(partial(_audit_backend, request, edges), backends):
            audits.append(audit)
            progress(len(audits), len(backends))
    return audits


def _audit_backend(request: AuditRequest, edges: Sequence[Edge], backend: str) -> _BackendAudit:
    with Workers(1, request.timeout) as pool:
        try:
            about = ask_backend(backend, pool)
        except InputError as error:
            if request.backends and backend not in registered_backends():
                raise
            reason = error.reason if isinstance(error, UnavailableError) else str(error)
            if not request.backends:
                return _BackendAudit(unavailable={backend: reason})
            return _broken(backend, f"cannot be loaded: {reason}", edges)
        except BackendError as error:
            return _broken(backend, str(error), edges)

        worker = WorkerBackend(backend, pool)
        profiles = declared_profiles(backend, about)
        if about.prepares:
            cases = [each.case for narrow in request.formats for each in probes(narrow)]
            for profile in profiles:
                worker.prepare(profile, [*(edge.case for edge in edges), *cases])
        audit = _BackendAudit()
        for heading, cells in _backend_columns(worker, profiles, edges, request.formats):
            audit.columns.append(_FilledColumn(replace(heading, note=about.note), cells))
        if request.backends and not worker.errors:
            audit.require_a_verdict()
        if request.profile_name and not worker.errors:
            observed = _observed_profile(worker, request.profile_name, request.formats)
            # No column shows these calls, so only an exception can report their error.
            if worker.errors:
                raise BackendError(f"backend {backend}: {worker.errors[0]}")
            if observed:
                audit.keep(observed)
        return audit


def _broken(backend: str, reason: str, edges: Sequence[Edge]) -> _BackendAudit:
    heading = AuditColumn(_title(backend), backend, (), "", "", error=reason)
    cells = dict.fromkeys(edges, Cell(Verdict.ERROR, reason=reason))
    return _BackendAudit([_FilledColumn(heading, cells)])


def _backend_columns(
    worker: WorkerBackend,
    profiles: Sequence[Profile],
    edges: Sequence[Edge],
    formats: Sequence[Format],
) -> list[_FilledColumn]:
    """One column for each profile under which the backend answers, or is judged, differently."""
    by_behaviour: dict[object, _FilledColumn] = {}
    for profile in profiles:
        call = partial(worker.call, profile)
        earlier_errors = len(worker.errors)
        cells = _cells(edges, profile, call)
        observations = observe(call, formats)
        judged = list(filter(_is_default, observations))
        forbidden: tuple[Deviation, ...] = ()
        if all(cell.verdict is not Verdict.FORBIDDEN for cell in cells.values()):
            forbidden = deviations(profile, judged, call)
        behaviour = (
            forbidden,
            tuple((each.verdict, each.answer, each.required) for each in cells.values()),
            tuple((each.probe, each.got.tobytes()) for each in observations),
        )
        if behaviour in by_behaviour:
            heading, cells = by_behaviour[behaviour]
            heading = replace(heading, profiles=(*heading.profiles, profile.name))
        else:
            heading = _heading(_title(worker.name), worker.name, profile)
            heading = replace(heading, probed=_specified(profile, judged), forbidden=forbidden)
            if observations:
                inferred = infer(observations, call, profile.name)
                heading = replace(heading, fingerprint=inferred.fingerprint)
        new_errors = worker.errors[earlier_errors:]
        if new_errors and not heading.error:
            heading = replace(heading, error=new_errors[0])
        by_behaviour[behaviour] = _FilledColumn(heading, cells)
    if len(by_behaviour) == 1:
        return list(by_behaviour.values())
    return [
        _FilledColumn(replace(heading, title=f"{heading.title} {heading.profiles[0]}"), cells)
        for heading, cells in by_behaviour.values()
    ]


def _is_default(observation: Observation) -> bool:
    """Whether `check` runs its case by default. A backend may not look at other roundings."""
    case = observation.probe.case
    plain = plain_case(case.operation, case.source, case.target)
    is_plain = (case.rounding, case.scale_format) == (plain.rounding, plain.scale_format)
    return is_plain and case.operation.by_default


def _specified(profile: Profile, observations: Sequence[Observation]) -> int:
    count = 0
    for each in observations:
        case = each.probe.case
        answers = each.probe.expected(profile.policy_for(case.target, case.source))
        count += int((answers.match != Match.UNSPECIFIED.value).sum())
    return count


def _title(backend: str) -> str:
    """The backend's name, without the folders of a file."""
    return backend if backend.startswith("exec:") else backend.rpartition("/")[2]


def _observed_profile(
    worker: WorkerBackend, name: str, formats: Sequence[Format]
) -> ObservedProfile | None:
    # A backend may choose its behaviour by the profile's name, so call it as `check` then will.
    call = partial(worker.call, replace(OCP, name=name))
    observations = observe(call, formats)
    if not observations:
        return None
    inferred = infer(observations, call)
    return observed_profile(
        name, _title(worker.name), inferred, lambda profile: partial(worker.call, profile)
    )
