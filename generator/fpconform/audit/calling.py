"""Calls a backend in a worker, with inputs that the audit chooses as it goes."""

import math
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from functools import cached_property

import numpy as np

from fpconform.audit.notation import conversion_name
from fpconform.backends.calling import call
from fpconform.backends.finding import routes
from fpconform.backends.preparing import MOST_CASES, Batch, prepare
from fpconform.base.workers import Lost, Pool
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.calling import Function
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.layout import Layout
from fpconform.model.profiles.profile import Profile
from fpconform.vectors.pairs import pair_of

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
        """The `_mode` of each call that crashed or hung."""

        self._declined: dict[str, str] = {}  # By case id, since a compiler may be slow to decline.
        self.errors: list[str] = []

    def prepare(self, profile: Profile, cases: Iterable[Case]) -> None:
        """Let it compile these cases together."""
        own = (replace(case, profile=profile) for case in dict.fromkeys(cases))
        calls = [(MAIN_ROUTE, _with_settings(case)) for case in own if not case.unsupported_reason]
        starts = range(0, len(calls), MOST_CASES)
        batches = (Batch(self.name, calls[start:][:MOST_CASES]) for start in starts)
        for _ in self._pool.run(prepare, batches):
            pass

    def call(self, profile: Profile, case: Case, operands: Operands) -> Bits:
        case = replace(case, profile=profile)
        reason = self._declined.get(case.id, case.unsupported_reason)
        if reason is not None:
            raise DeclinedError(reason)
        try:
            return self._in_worker(case, operands)
        except DeclinedError as error:
            self._declined[case.id] = str(error)
            raise
        except BackendError as error:
            self.errors.append(f"{conversion_name(case)}: {error}")
            raise

    def _in_worker(self, case: Case, operands: Operands) -> Bits:
        if len(self._losses) >= _MOST_LOSSES:
            raise BackendError(f"not run: {_MOST_LOSSES} earlier calls crashed or hung")
        if (mode := _mode(case)) and mode in self._losses:  # The other modes should get their turn.
            raise BackendError(f"not run: an earlier call of {mode} crashed or hung")
        rows = len(operands["x"])
        length = math.ceil(rows / _CALL_ROWS) * _CALL_ROWS
        padded = {name: values[np.arange(length) % rows] for name, values in operands.items()}
        ((_, reply),) = self._pool.run(_answer, [(self.name, _with_settings(case), padded)])
        if isinstance(reply, Lost):
            self._losses.append(mode)
            raise BackendError(reply.reason)
        if isinstance(reply, Exception):
            raise reply
        return reply[:rows]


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


class _ReadAsValues(Case):
    """A case of flags, whose answers are read as those of its conversion."""

    @cached_property
    def layout(self) -> Layout:
        pair = pair_of(self)
        assert pair
        return pair.result.operation.layout(pair.result)


def _answer(job: tuple[str, Case, Operands]) -> Bits | DeclinedError | BackendError:
    backend, case, operands = job
    function = routes(backend)[MAIN_ROUTE]
    try:
        return call(function, case, _copied(operands))
    except DeclinedError as error:
        return error
    except BackendError as error:
        if _gives_values_for_flags(function, case, operands):
            return DeclinedError("it gives the conversion's results, and no flags")
        return error


def _gives_values_for_flags(function: Function, case: Case, operands: Operands) -> bool:
    """A function that never looks at `case.op` does. It lacks flags, which is no error."""
    pair = pair_of(case)
    if not pair or case != pair.flags:
        return False
    asked = _ReadAsValues(*(getattr(case, each.name) for each in fields(case)))
    try:
        values = call(function, pair.result, _copied(operands)).copy()
        return np.array_equal(call(function, asked, _copied(operands)), values)
    except (DeclinedError, BackendError):
        return False


def _copied(operands: Operands) -> Operands:
    return {name: values.copy() for name, values in operands.items()}
