"""`fpconform check`: runs the selected cases on a backend, in worker processes."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from fpconform.check.backends import Declared, declared, routes
from fpconform.check.calling import BackendError, DeclinedError
from fpconform.check.compare import ask_support, run_table
from fpconform.check.results import Result, Status
from fpconform.model.catalog import find_profile
from fpconform.model.errors import look_up
from fpconform.model.profiles import OCP
from fpconform.model.toml_file import located
from fpconform.vectors.selection import Selected, Selection
from fpconform.vectors.table import build_table
from fpconform.vectors.workers import Lost, Watched, Workers


class Unit(NamedTuple):
    """The work that one worker does at a time."""

    backend: str
    selected: Selected
    route: str

    def unanswered(self, status: Status, reason: str) -> Result:
        case, coverage = self.selected
        return Result.unanswered(case, self.route, coverage.value, status, reason)


def check_backend(
    backend: str,
    selection: Selection,
    route_names: Sequence[str],
    workers: Workers,
    progress: Callable[[int, int], None],
) -> list[Result]:
    about = ask_backend(backend, workers)
    with located(f"the profile that {backend} declares"):
        profiles = [find_profile(name) for name in about.profiles] or [OCP]
    known = {route: route for route in about.routes}
    chosen = dict.fromkeys(look_up("route", name, known) for name in route_names) or known
    units = [Unit(backend, each, route) for each in selection.cases(profiles) for route in chosen]
    results: dict[int, Result] = {}
    for number, result in workers.run(run_unit, units):
        if isinstance(result, Lost):
            result = units[number].unanswered(Status.ERROR, result.reason)
        results[number] = result
        progress(len(results), len(units))
    return [results[number] for number in sorted(results)]


def ask_backend(backend: str, workers: Workers) -> Declared:
    """Load a backend in a worker, since loading may crash too."""
    ((_, about),) = workers.run(_watched_declared, [backend])
    if isinstance(about, Lost):
        raise BackendError(f"backend {backend} {about.reason} while loading")
    return about


def _watched_declared(backend: str) -> Declared:
    with Watched():
        return declared(backend)


_last_table = lru_cache(maxsize=1)(build_table)  # A case's routes follow each other.


def run_unit(unit: Unit) -> Result:
    function = routes(unit.backend)[unit.route]
    try:
        ask_support(function, unit.selected.case)
        return run_table(function, _last_table(*unit.selected), unit.route)
    except DeclinedError as error:
        return unit.unanswered(Status.UNSUPPORTED, str(error))
    except BackendError as error:
        return unit.unanswered(Status.ERROR, str(error))
