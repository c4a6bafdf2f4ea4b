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
from fpconform.model.elementwise import TRUNCF
from fpconform.model.formats import F32
from fpconform.model.profiles.profile import Profile

_CALL_ROWS = 1024  # Calls are padded to a multiple, since a JIT compiles anew for each length.
_MOST_LOSSES = 3  # Each crash or hang costs a new worker, or the whole timeout.


Caller = Callable[[Case, Operands], Bits]
"""A function that gives a backend's answers, or raises `DeclinedError` or `BackendError`."""


class WorkerBackend:
    """One backend in a worker, with its declines and errors so far."""

    def __init__(self, name: str, pool: Pool, *, only_truncf: bool = False) -> None:
        self.name, self.title = name, backend_title(name)
        self._pool, self._only_truncf = pool, only_truncf
        self._losses: list[str] = []
        """The `_mode` of each call that crashed or hung."""

        self.declined: dict[str, str] = {}
        """The backend's reasons, by case id. A compiler may be slow to decline again."""

        self.has_answered = False
        self._is_done_asking = False
        self.errors: list[str] = []

    def prepare(self, profile: Profile, cases: Iterable[Case]) -> None:
        """Let the backend compile these cases together."""
        own = (replace(case, profile=profile) for case in dict.fromkeys(cases))
        calls = [(MAIN_ROUTE, _with_settings(case)) for case in own if not case.unsupported_reason]
        starts = range(0, len(calls), MOST_CASES)
        batches = (Batch(self.name, calls[start : start + MOST_CASES]) for start in starts)
        for _ in self._pool.run(prepare, batches):
            pass

    def call(self, profile: Profile, case: Case, operands: Operands) -> Bits:
        case = replace(case, profile=profile)
        reason = self.declined.get(case.id, self._unsupported_reason(case))
        if reason is not None:
            raise DeclinedError(reason)
        try:
            return self._in_worker(case, operands)
        except DeclinedError as error:
            self.declined[case.id] = str(error)
            raise
        except BackendError as error:
            self.errors.append(f"{conversion_name(case)}: {error}")
            raise

    def ask(self, profile: Profile, case: Case, operands: Operands) -> Bits:
        """Make a call that decides no verdict. After an error, all such calls are declined."""
        case = replace(case, profile=profile)
        if self._is_done_asking or self._unsupported_reason(case):
            raise DeclinedError("it was not asked")
        losses = list(self._losses)
        try:
            return self._in_worker(case, operands)
        except BackendError as error:
            self._is_done_asking, self._losses = True, losses
            raise DeclinedError(str(error)) from None

    def _unsupported_reason(self, case: Case) -> str | None:
        is_truncf = (case.operation, case.source) == (TRUNCF, F32) and not _mode(case)
        if self._only_truncf and not is_truncf:
            return "a scalar function is taken for truncf from f32"
        return case.unsupported_reason

    def _in_worker(self, case: Case, operands: Operands) -> Bits:
        if len(self._losses) >= _MOST_LOSSES:
            raise BackendError(f"not run: {_MOST_LOSSES} earlier calls crashed or hung")
        if (mode := _mode(case)) and mode in self._losses:  # The other modes should get their turn.
            raise BackendError(f"not run: an earlier call of {mode} crashed or hung")
        rows = None
        if not case.layout.matrices:
            rows = len(operands["x"])
            length = math.ceil(rows / _CALL_ROWS) * _CALL_ROWS
            operands = {name: values[np.arange(length) % rows] for name, values in operands.items()}
        ((_, reply),) = self._pool.run(_answer, [(self.name, _with_settings(case), operands)])
        if isinstance(reply, Lost):
            self._losses.append(mode)
            raise BackendError(reply.reason)
        self.has_answered = True
        return reply[:rows]


def backend_title(name: str) -> str:
    """The backend's name, without the folders of a file."""
    return name if name.startswith("exec:") else name.rpartition("/")[2]


def _with_settings(case: Case) -> Case:
    """The case with `for_backend` cached, so that a worker need not load the families for it."""
    _ = case.for_backend
    return case


def _mode(case: Case) -> str:
    """The case's operation or rounding, if that is not a default one."""
    if not case.operation.by_default:
        return case.operation.name
    is_default = case.rounding is case.operation.roundings_into(case.target)[0]
    return "" if is_default else case.rounding.value


def _answer(job: tuple[str, Case, Operands]) -> Bits:
    backend, case, operands = job
    return call(routes(backend)[MAIN_ROUTE], case, operands)
