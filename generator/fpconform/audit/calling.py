"""Calls a backend in a worker, with inputs that the audit chooses as it goes."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from fpconform.audit.notation import conversion_name
from fpconform.backends.calling import call
from fpconform.backends.finding import routes
from fpconform.backends.preparing import MOST_CASES, Batch, prepare
from fpconform.base.workers import Lost, Pool
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding

_CALL_ROWS = 1024  # Calls are padded to a multiple, since a JIT compiles anew for each length.
_MOST_LOSSES = 3  # Each crash or hang costs a new worker, or the whole timeout.


Caller = Callable[[Case, Operands], Bits]
"""A function that gives a backend's answers, or raises `DeclinedError` or `BackendError`."""


class WorkerBackend:
    """One backend in a worker, and how it has broken so far."""

    def __init__(self, name: str, pool: Pool) -> None:
        self.name = name
        self._pool = pool
        self._losses: list[str] = []
        self._declined: dict[str, str] = {}  # By case id, since a compiler may be slow to decline.
        self._too_new: set[str] = set()
        self.errors: list[str] = []

    def prepare(self, profile: Profile, cases: Iterable[Case]) -> None:
        """Let it compile these cases together."""
        own = (replace(case, profile=profile) for case in dict.fromkeys(cases))
        calls = [(MAIN_ROUTE, case) for case in own if not case.obstacle]
        starts = range(0, len(calls), MOST_CASES)
        batches = (Batch(self.name, calls[start:][:MOST_CASES]) for start in starts)
        for _ in self._pool.run(prepare, batches):
            pass

    def call(self, profile: Profile, case: Case, operands: Operands) -> Bits:
        case = replace(case, profile=profile)
        reason = self._declined.get(case.id, case.obstacle)
        if reason is not None:
            raise DeclinedError(reason)
        novelty, losses = _novelty(case), len(self._losses)
        if novelty in self._too_new:
            raise DeclinedError(f"it breaks on {novelty}")
        try:
            return self._in_worker(case, operands)
        except DeclinedError as error:
            self._declined[case.id] = str(error)
            raise
        except BackendError as error:
            if novelty:
                self._too_new.add(novelty)
                del self._losses[losses:]
                raise DeclinedError(f"it breaks on {novelty}: {error}") from None
            self.errors.append(f"{conversion_name(case)}: {error}")
            raise

    def _in_worker(self, case: Case, operands: Operands) -> Bits:
        if len(self._losses) >= _MOST_LOSSES:
            raise BackendError(f"not run: {_MOST_LOSSES} earlier calls crashed or hung")
        rows = len(operands["x"])
        length = math.ceil(rows / _CALL_ROWS) * _CALL_ROWS
        padded = {name: values[np.arange(length) % rows] for name, values in operands.items()}
        ((_, reply),) = self._pool.run(_answer, [(self.name, case, padded)])
        if isinstance(reply, Lost):
            self._losses.append(reply.reason)
            raise BackendError(reply.reason)
        if isinstance(reply, Exception):
            raise reply
        return reply[:rows]


def _novelty(case: Case) -> str:
    """What a backend may be older than. Nobody asked for it, so breaking on it is no error."""
    if not case.operation.by_default:
        return case.operation.name
    return case.rounding.value if case.rounding is Rounding.TO_ODD else ""


def _answer(job: tuple[str, Case, Operands]) -> Bits | DeclinedError | BackendError:
    backend, case, operands = job
    function = routes(backend)[MAIN_ROUTE]
    try:
        return call(function, case, operands)
    except (DeclinedError, BackendError) as error:
        return error
