"""Runs one part of a task on the task's backend."""

from collections.abc import Callable
from functools import lru_cache

from fpconform.backends.calling import Bound
from fpconform.backends.finding import routes
from fpconform.catalog.registry import table_inputs
from fpconform.check.compare import run_table
from fpconform.check.plan import Task
from fpconform.check.results import Result, Status
from fpconform.check.sweep.enumerating import run_every_input
from fpconform.check.sweep.running import run_part
from fpconform.harness.arrays import Operands
from fpconform.harness.calling import Support, ask_support
from fpconform.harness.errors import NO_SUCH_ROUTE, BackendError, DeclinedError
from fpconform.model.cases import Case, one_wave
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table

_last_inputs = lru_cache(maxsize=1)(table_inputs)  # A case's routes follow each other.


@lru_cache(maxsize=1)
def last_table(case: Case, coverage: Coverage) -> Table:
    return Table.of(case, coverage, _last_inputs(case, coverage))


def start(task: Task, table: Table | None = None) -> Callable[[int], Result]:
    """Make the calls that may decline. Returns the function that runs a part, by its number.

    Unless `table` is given, it is built once the backend has accepted the case.
    """
    accepted = _ask(task, table)
    if isinstance(accepted, Result):
        return lambda part: accepted
    backend, support = accepted
    if task.scales and not task.case.sweep:
        return lambda part: run_every_input(backend, task)
    if task.scales:
        return lambda part: run_part(backend, task, part, support.for_zeros)
    table = table or last_table(task.case, task.coverage)
    return lambda part: run_table(backend, table, task.route, support)


def refusal(task: Task) -> Result | None:
    """Only ask the backend about the case. Returns a result if the backend declines or breaks."""
    accepted = _ask(task, None)
    return accepted if isinstance(accepted, Result) else None


def _ask(task: Task, table: Table | None) -> tuple[Bound, Support] | Result:
    try:
        if not (function := routes(task.backend).get(task.route)):
            raise DeclinedError(NO_SUCH_ROUTE)
        backend = Bound(function, task.case)
        return backend, ask_support(backend, task.case.layout.calls, _calls(task, table))
    except DeclinedError as error:
        return task.unanswered(Status.UNSUPPORTED, str(error))
    except BackendError as error:
        return task.unanswered(Status.ERROR, "").ending_in(error)


def _calls(task: Task, table: Table | None) -> list[Operands]:
    """Calls of all the case's shapes. Most cases are declined, so no answer is computed."""
    if table:
        return [call.operands for call in table.calls]
    if task.case.layout.matrices:
        return [call for edition in _last_inputs(task.case, task.coverage) for call in edition]
    return [one_wave(task.case)]
