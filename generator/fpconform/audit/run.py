"""`fpconform audit`: runs backends side by side, each in a worker of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing.pool import ThreadPool

from fpconform.audit.calling import WorkerBackend
from fpconform.audit.cells import fill
from fpconform.audit.edges import generic_edges
from fpconform.audit.fingerprint import infer
from fpconform.audit.matrix import Audit, AuditColumn, Cell, FormatTable, Row, Verdict
from fpconform.audit.notation import conversion_name, shown
from fpconform.audit.observed import profile_text
from fpconform.audit.probes import observe
from fpconform.backends.finding import ask_backend, registered_backends
from fpconform.base.workers import Workers
from fpconform.catalog.registry import FAMILIES
from fpconform.check.run import declared_profiles
from fpconform.families import Edge
from fpconform.harness.errors import BackendError, InputError, UnavailableError
from fpconform.model.formats import Format
from fpconform.model.profiles.profile import OCP, Profile

_MOST_AT_ONCE = 8


@dataclass(frozen=True)
class AuditRequest:
    backends: Sequence[str]
    """With none, and no profiles either, every registered one that is available."""

    profiles: Sequence[Profile]
    formats: Sequence[Format]
    timeout: float
    profile_name: str | None = None
    """The name of a profile to write for the one backend."""


@dataclass
class _Part:
    """The columns of one backend or profile, each with its cells in the order of the edges."""

    columns: list[tuple[AuditColumn, list[Cell]]] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)
    profile_text: str | None = None


def run_audit(
    request: AuditRequest, progress: Callable[[int, int], None]
) -> tuple[Audit, str | None]:
    """The audit, and the text of the profile, if one was asked for and the backend gave one."""
    optional = {
        narrow: [edge for family in FAMILIES for edge in family.edges(narrow)]
        for narrow in request.formats
    }
    rows = {narrow: generic_edges(narrow) + optional[narrow] for narrow in request.formats}
    every = [edge for each in rows.values() for edge in each]
    backends = request.backends or ([] if request.profiles else list(registered_backends()))
    # The threads mostly wait for workers. They are daemons, so that Ctrl-C need not wait too.
    parts: list[_Part] = []
    with ThreadPool(_MOST_AT_ONCE) as threads:
        progress(0, len(backends))
        for part in threads.imap(partial(_backend_part, request, every), backends):
            parts.append(part)
            progress(len(parts), len(backends))
    columns = [column for part in parts for column in part.columns]
    columns += [
        (_column(each.name, None, each), [fill(edge, each, None) for edge in every])
        for each in request.profiles
    ]

    def shown_rows(narrow: Format) -> Iterator[Row]:
        """A family's row is left out if every column lacks its operation."""
        for edge in rows[narrow]:
            cells = tuple(cells[every.index(edge)] for _, cells in columns)
            supported = any(cell.verdict is not Verdict.UNSUPPORTED for cell in cells)
            if supported or edge not in optional[narrow]:
                x = (
                    shown(edge.case.source, int(edge.operands["x"].flat[0]))
                    if edge.operands
                    else ""
                )
                yield Row(edge.name, x, conversion_name(edge.case), cells)

    audit = Audit(
        tuple(column for column, _ in columns),
        tuple(FormatTable(narrow.name, tuple(shown_rows(narrow))) for narrow in rows),
        {name: reason for part in parts for name, reason in part.unavailable.items()},
    )
    return audit, parts[0].profile_text if parts else None


def _column(title: str, backend: str | None, profile: Profile) -> AuditColumn:
    return AuditColumn(title, backend, (profile.name,), profile.source, profile.evidence.value)


def _backend_part(request: AuditRequest, rows: Sequence[Edge], backend: str) -> _Part:
    with Workers(1, request.timeout) as pool:
        try:
            about = ask_backend(backend, pool)
        except InputError as error:
            if request.backends and backend not in registered_backends():
                raise
            reason = error.reason if isinstance(error, UnavailableError) else str(error)
            if not request.backends:
                return _Part(unavailable={backend: reason})
            return _broken(backend, f"cannot be loaded: {reason}", rows)
        except BackendError as error:
            return _broken(backend, str(error), rows)
        profiles, worker = declared_profiles(backend, about), WorkerBackend(backend, pool)
        part = _Part(_columns(request, rows, backend, profiles, worker))
        part.columns = [(replace(each, note=about.note), cells) for each, cells in part.columns]
        if request.profile_name and not worker.errors:
            part.profile_text = _observed(request, backend, worker)
        if request.profile_name and worker.errors and not any(c.error for c, _ in part.columns):
            raise BackendError(f"backend {backend}: {worker.errors[0]}")
        return part


def _broken(backend: str, reason: str, rows: Sequence[Edge]) -> _Part:
    column = AuditColumn(_title(backend), backend, (), "", "", error=reason)
    return _Part([(column, [Cell(Verdict.ERROR, reason=reason)] * len(rows))])


def _columns(
    request: AuditRequest,
    rows: Sequence[Edge],
    backend: str,
    profiles: Sequence[Profile],
    worker: WorkerBackend,
) -> list[tuple[AuditColumn, list[Cell]]]:
    """One for each profile under which the backend answers, or is judged, differently."""
    distinct: dict[object, tuple[AuditColumn, list[Cell]]] = {}
    for profile in profiles:
        call, earlier_errors = partial(worker.call, profile), len(worker.errors)
        cells = [fill(edge, profile, call) for edge in rows]
        observations = observe(call, request.formats)
        behaviour = (
            tuple((each.verdict, each.answer, each.required) for each in cells),
            tuple((each.probe, each.got.tobytes()) for each in observations),
        )
        if behaviour in distinct:
            column, cells = distinct[behaviour]
            column = replace(column, profiles=(*column.profiles, profile.name))
        else:
            column = _column(_title(backend), backend, profile)
            if observations:
                inferred = infer(observations, call, profile.name)
                column = replace(column, fingerprint=inferred.fingerprint)
        error = column.error or next(iter(worker.errors[earlier_errors:]), None)
        distinct[behaviour] = replace(column, error=error), cells
    if len(distinct) == 1:
        return list(distinct.values())
    return [
        (replace(column, title=f"{column.title} {column.profiles[0]}"), cells)
        for column, cells in distinct.values()
    ]


def _title(backend: str) -> str:
    return backend if backend.startswith("exec:") else backend.rpartition("/")[2]


def _observed(request: AuditRequest, backend: str, worker: WorkerBackend) -> str | None:
    # A backend may choose its behaviour by the profile's name, so call it as `check` then will.
    assert request.profile_name
    call = partial(worker.call, replace(OCP, name=request.profile_name))
    if not (observations := observe(call, request.formats)):
        return None
    return profile_text(request.profile_name, _title(backend), infer(observations, call), call)
