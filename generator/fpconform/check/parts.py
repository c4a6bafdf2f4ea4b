"""Runs one part of a task on the task's backend."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import cast

from fpconform.backends.calling import ask_support
from fpconform.backends.finding import routes
from fpconform.catalog.registry import build_table
from fpconform.check.compare import run_table
from fpconform.check.plan import Task
from fpconform.check.products import declined_shapes, run_products
from fpconform.check.results import SUPPORT, Result, Status
from fpconform.check.sweep import run_part
from fpconform.harness.calling import Function
from fpconform.harness.errors import NO_SUCH_ROUTE, BackendError, DeclinedError
from fpconform.vectors.table import ProductTable, Table

last_table = lru_cache(maxsize=1)(build_table)  # A case's routes follow each other.


def start(task: Task, table: Table | None = None) -> Callable[[int], Result]:
    """Make the calls that may decline. Returns the function that runs a part, by its number.

    Unless `table` is given, it is built once the backend has accepted the case.
    """
    try:
        return _accept(task, table)
    except DeclinedError as error:
        ended = task.unanswered(Status.UNSUPPORTED, str(error))
    except BackendError as error:
        ended = task.unanswered(Status.ERROR, "").ending_in(error)
    return lambda part: ended


def is_supported(task: Task) -> bool:
    try:
        _accept(task)
    except (DeclinedError, BackendError):
        return False
    return True


def declined(task: Task) -> Result | None:
    """Only ask the backend about the case. None unless it declines."""
    try:
        _accept(task)
    except DeclinedError as error:
        return replace(task.unanswered(Status.UNSUPPORTED, str(error)), coverage=SUPPORT)
    except BackendError:
        pass
    return None


def _function(task: Task) -> Function:
    if function := routes(task.backend).get(task.route):
        return function
    raise DeclinedError(NO_SUCH_ROUTE)


def _accept(task: Task, given: Table | None = None) -> Callable[[int], Result]:
    def table() -> Table:
        return given or last_table(task.case, task.coverage)

    function = _function(task)
    if task.case.layout.is_product:
        shapes = declined_shapes(function, task.case, task.coverage)
        return lambda part: run_products(function, cast(ProductTable, table()), task.route, shapes)
    for_zeros = ask_support(function, task.case)
    if task.scales:
        return lambda part: run_part(function, task, part, for_zeros)
    return lambda part: run_table(function, table(), task.route, for_zeros)
