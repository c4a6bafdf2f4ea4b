"""What an audit asks, and the backends and profiles that answer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fpconform.backends.finding import MAIN_ROUTE, routes
from fpconform.base.workers import Lost, Pool, Watched
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.calling import DeclinedError, call
from fpconform.harness.errors import BackendError
from fpconform.model.cases import Case, Operation
from fpconform.model.formats import F8E8M0FNU, Format
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding

_CALL_ROWS = 1024  # Calls are padded to a multiple, since a JIT compiles anew for each length.
_MOST_LOSSES = 3  # Each costs a new worker, or the whole timeout.


@dataclass(frozen=True)
class Question:
    """A case without its profile."""

    operation: Operation
    source: Format
    target: Format
    rounding: Rounding = Rounding.NEAREST_EVEN
    scale_format: Format = F8E8M0FNU

    def case(self, profile: Profile) -> Case:
        return Case(
            self.operation, self.source, self.target, profile, self.rounding, self.scale_format
        )

    def obstacle(self, profile: Profile) -> str | None:
        return self.operation.obstacle(self.case(profile))

    def __str__(self) -> str:
        words = [f"{self.operation.name} {self.source.name} -> {self.target.name}"]
        if self.rounding is not Rounding.NEAREST_EVEN:
            words.append(self.rounding.value)
        if self.scale_format != self.operation.scale_formats[0]:
            words.append(f"{self.scale_format.name} scale")
        return ", ".join(words)


Ask = Callable[[Question, Operands], Bits]
"""Gives a backend's answers, or raises `DeclinedError` or `BackendError`."""


class Interview:
    """Asks one backend in a worker, and remembers how it broke."""

    def __init__(self, backend: str, pool: Pool) -> None:
        self._backend, self._pool = backend, pool
        self._losses: list[str] = []
        self._declined: dict[str, str] = {}  # A compiler may take long to say so.
        self.errors: list[str] = []

    def ask(self, profile: Profile, question: Question, operands: Operands) -> Bits:
        case = question.case(profile)
        reason = self._declined.get(case.id, question.obstacle(profile))
        if reason is not None:
            raise DeclinedError(reason)
        try:
            return self._call(case, operands)
        except DeclinedError as error:
            self._declined[case.id] = str(error)
            raise
        except BackendError as error:
            self.errors.append(f"{question}: {error}")
            raise

    def _call(self, case: Case, operands: Operands) -> Bits:
        if len(self._losses) >= _MOST_LOSSES:
            raise BackendError(f"not run: {_MOST_LOSSES} earlier calls crashed or hung")
        rows = len(operands["x"])
        length = rows + -rows % _CALL_ROWS
        padded = {name: values[np.arange(length) % rows] for name, values in operands.items()}
        ((_, reply),) = self._pool.run(_answer, [(self._backend, case, padded)])
        if isinstance(reply, Lost):
            self._losses.append(reply.reason)
            raise BackendError(reply.reason)
        if isinstance(reply, Exception):
            raise reply
        return reply[:rows]


def _answer(job: tuple[str, Case, Operands]) -> Bits | DeclinedError | BackendError:
    backend, case, operands = job
    with Watched():
        function = routes(backend)[MAIN_ROUTE]
    try:
        return call(function, case, operands)
    except (DeclinedError, BackendError) as error:
        return error
