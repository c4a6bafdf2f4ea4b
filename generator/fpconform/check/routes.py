"""Chooses the routes on which each case of a check runs."""

from collections.abc import Sequence

from fpconform.backends.finding import Declared
from fpconform.backends.processors import on_processor, split_route
from fpconform.baseline.entries import Baseline
from fpconform.harness.errors import proper_spelling
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case


class Routes:
    def __init__(self, about: Declared, named: Sequence[str], baseline: Baseline) -> None:
        self._applies, self._baseline = about.applies, baseline
        self._offered = list(about.routes)
        if "cpu" in about.options:  # The backend has a plain `main`, whichever processor it is for.
            on_processors = [route for route in about.routes if split_route(route)[1]]
            self._offered = on_processors or self._offered
        self._processors = {split_route(route)[1] for route in self._offered}
        self._has_processors = "cpu" in about.options or any(
            route.startswith(f"{MAIN_ROUTE}@") for route in about.routes
        )
        self._named = list(dict.fromkeys(map(self._find, named)))

    def of_tables(self, case: Case) -> list[str]:
        if self._named:
            return self._named
        fitting = [route for route in self._offered if self._fits(route, case)]
        # A route that the backend has dropped is lost support too.
        recorded = filter(self._is_for_this_run, self._baseline.routes_of(case.id))
        return list(dict.fromkeys([self._offered[0], *fitting, *recorded]))

    @property
    def swept(self) -> list[str]:
        return self._named or self._offered[:1]

    def _fits(self, route: str, case: Case) -> bool:
        return route not in self._applies or self._applies[route](case)

    def _find(self, name: str) -> str:
        """With --cpu, a name need not say the processor."""
        cpu = "" if "@" in name else split_route(self._offered[0])[1]
        return proper_spelling("route", on_processor(name, cpu), self._offered)

    def _is_for_this_run(self, route: str) -> bool:
        return not self._has_processors or split_route(route)[1] in self._processors
