"""Tells a backend that compiles of the cases to come, so that it can compile them together."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fpconform.backends.finding import Backend, routes
from fpconform.base.workers import Watched
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case

MOST_CASES = 160
"""The most cases in one batch. The timeout applies to a batch as to one call."""


class Batch(NamedTuple):
    """A job that decides no result. If its worker is lost, each case is compiled alone."""

    backend: Backend

    calls: Sequence[tuple[str, Case]]
    """The route and the case of each call to come."""


def prepare(batch: Batch) -> None:
    functions: dict[str, Any] = routes(batch.backend)
    calls = [(functions.get(route), case.for_backend) for route, case in batch.calls]
    with Watched():
        functions[MAIN_ROUTE].fpconform_prepare(calls)
