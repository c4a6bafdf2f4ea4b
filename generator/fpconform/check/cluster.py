"""Runs the parts of a check on a Dask cluster."""

import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Self

from fpconform.base.workers import Job, Lost, Value, Workers
from fpconform.harness.errors import InputError

_CONNECT_SECONDS = 10
_JOBS_PER_THREAD = 2

_on_worker = threading.local()


class Cluster:
    """A pool on a Dask scheduler, which gives a dead worker's parts to another."""

    def __init__(self, address: str, timeout: float | None) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask: install fpconform's `dask` extra") from None
        self._distributed: Any = distributed
        try:
            self._client = self._distributed.Client(address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._run = (uuid.uuid4().hex, timeout, os.getcwd())  # noqa: PTH109  # Text, for any system.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._client.close()

    def run(
        self, function: Callable[[Job], Value], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Value | Lost]]:
        waiting = enumerate(jobs)
        numbers: dict[Any, int] = {}
        ending = self._distributed.as_completed()
        while True:
            # A few at a time: 2^40 inputs are many parts, and workers come and go.
            room = _JOBS_PER_THREAD * max(sum(self._client.nthreads().values()), 1) - len(numbers)
            for number, job in islice(waiting, max(room, 0)):
                work = _Work(*self._run, function, job)
                future = self._client.submit(work, key=f"fpconform-{uuid.uuid4().hex}")
                numbers[future] = number
                ending.add(future)
            if not numbers:
                return
            future = next(ending)
            try:
                yield numbers.pop(future), future.result()
            except self._distributed.KilledWorker:
                raise InputError("the cluster's workers keep dying; see their logs") from None
            except (self._distributed.CancelledError, OSError) as error:
                raise InputError(f"lost the Dask scheduler: {error}") from None


class _Work:
    """One job. It runs in a child of the Dask worker, so that a crash or a hang is only a result.

    It is not a dataclass or a tuple, which Dask would take apart in search of its own tasks.
    """

    def __init__(
        self, run: str, timeout: float | None, folder: str, function: Callable[..., Any], job: Any
    ) -> None:
        self._run, self._timeout, self._call = run, timeout, (folder, function, job)

    def __call__(self) -> Any:
        if getattr(_on_worker, "run", None) != self._run:
            # The last run's child has the backend as it was then.
            if hasattr(_on_worker, "pool"):
                _on_worker.pool.close()
            _on_worker.run, _on_worker.pool = self._run, Workers(1, self._timeout)
        ((_, result),) = _on_worker.pool.run(_in_folder, [self._call])
        return result


def _in_folder(call: tuple[str, Callable[..., Any], Any]) -> Any:
    folder, function, job = call
    with suppress(OSError):  # Relative paths then work wherever the file system is shared.
        os.chdir(folder)
    return function(job)
