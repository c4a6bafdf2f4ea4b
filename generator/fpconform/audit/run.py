"""`fpconform audit`: interviews backends side by side, each in a worker of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing.pool import ThreadPool

from fpconform.audit.cells import fill
from fpconform.audit.fingerprint import infer
from fpconform.audit.matrix import Audit, Cell, Column, FormatTable, Row, Verdict
from fpconform.audit.observed import profile_text
from fpconform.audit.probes import observe
from fpconform.audit.questions import Interview
from fpconform.audit.rows import Topic, topics
from fpconform.backends.finding import registered_backends
from fpconform.base.workers import Workers
from fpconform.check.run import ask_backend, declared_profiles
from fpconform.families.blocks.audit import block_topics
from fpconform.harness.errors import BackendError, InputError
from fpconform.model.formats import Format
from fpconform.model.profiles.profile import OCP, Profile

_MOST_AT_ONCE = 8


@dataclass(frozen=True)
class Request:
    backends: Sequence[str]
    """With none, and no profiles either, every registered one that is available."""

    profiles: Sequence[Profile]
    formats: Sequence[Format]
    timeout: float
    profile_name: str | None = None
    """The name of a profile to write for the one backend."""


@dataclass
class _Part:
    """The columns of one backend or profile, each with its cells in the order of the topics."""

    columns: list[tuple[Column, list[Cell]]] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)
    profile_text: str | None = None


def run_audit(request: Request, progress: Callable[[int, int], None]) -> tuple[Audit, str | None]:
    """The audit, and the text of the profile, if one was asked for and the backend gave one."""
    rows = {narrow: topics(narrow) + block_topics(narrow) for narrow in request.formats}
    every = [topic for each in rows.values() for topic in each]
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
        (_column(each.name, None, each), [fill(topic, each, None) for topic in every])
        for each in request.profiles
    ]

    def shown_rows(some: Sequence[Topic]) -> Iterator[Row]:
        for topic in some:
            cells = tuple(cells[every.index(topic)] for _, cells in columns)
            if not topic.optional or any(cell.verdict is not Verdict.UNSUPPORTED for cell in cells):
                yield Row(topic.name, topic.input, str(topic.question), cells)

    audit = Audit(
        tuple(column for column, _ in columns),
        tuple(FormatTable(narrow.name, tuple(shown_rows(each))) for narrow, each in rows.items()),
        {name: reason for part in parts for name, reason in part.unavailable.items()},
    )
    return audit, parts[0].profile_text if parts else None


def _column(title: str, backend: str | None, profile: Profile) -> Column:
    return Column(title, backend, (profile.name,), profile.source, profile.evidence.value)


def _backend_part(request: Request, rows: Sequence[Topic], backend: str) -> _Part:
    with Workers(1, request.timeout) as pool:
        try:
            about = ask_backend(backend, pool)
        except InputError as error:
            if request.backends and backend not in registered_backends():
                raise
            reason = str(error).removeprefix(f"cannot load backend {backend}: ")
            if not request.backends:
                return _Part(unavailable={backend: reason})
            return _broken(backend, f"cannot be loaded: {reason}", rows)
        except BackendError as error:
            return _broken(backend, str(error), rows)
        profiles, interview = declared_profiles(backend, about), Interview(backend, pool)
        part = _Part(_columns(request, rows, backend, profiles, interview))
        part.columns = [(replace(each, note=about.note), cells) for each, cells in part.columns]
        if request.profile_name and not interview.errors:
            part.profile_text = _observed(request, backend, interview)
        if request.profile_name and interview.errors and not any(c.error for c, _ in part.columns):
            raise BackendError(f"backend {backend}: {interview.errors[0]}")
        return part


def _broken(backend: str, reason: str, rows: Sequence[Topic]) -> _Part:
    column = Column(_title(backend), backend, (), "", "", error=reason)
    return _Part([(column, [Cell(Verdict.ERROR, reason=reason)] * len(rows))])


def _columns(
    request: Request,
    rows: Sequence[Topic],
    backend: str,
    profiles: Sequence[Profile],
    interview: Interview,
) -> list[tuple[Column, list[Cell]]]:
    """One for each profile under which the backend answers, or is judged, differently."""
    distinct: dict[object, tuple[Column, list[Cell]]] = {}
    for profile in profiles:
        ask, earlier_errors = partial(interview.ask, profile), len(interview.errors)
        cells = [fill(topic, profile, ask) for topic in rows]
        observations = observe(ask, request.formats)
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
                inferred = infer(observations, ask, profile.name)
                column = replace(column, fingerprint=inferred.fingerprint)
        error = column.error or next(iter(interview.errors[earlier_errors:]), None)
        distinct[behaviour] = replace(column, error=error), cells
    if len(distinct) == 1:
        return list(distinct.values())
    return [
        (replace(column, title=f"{column.title} {column.profiles[0]}"), cells)
        for column, cells in distinct.values()
    ]


def _title(backend: str) -> str:
    return backend if backend.startswith("exec:") else backend.rpartition("/")[2]


def _observed(request: Request, backend: str, interview: Interview) -> str | None:
    # A backend may choose its behaviour by the profile's name, so ask as `check` then will.
    assert request.profile_name
    ask = partial(interview.ask, replace(OCP, name=request.profile_name))
    if not (observations := observe(ask, request.formats)):
        return None
    return profile_text(request.profile_name, _title(backend), infer(observations, ask), ask)
