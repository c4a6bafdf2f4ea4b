"""Runs the parts of a check on a Dask cluster."""

import hashlib
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

from fpconform.base.workers import Job, Lost, Pool, Value, Workers
from fpconform.harness.errors import InputError, describe_exception

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 20
_POLL_SECONDS = 1
_JOBS_PER_THREAD = 2
_OTHER_CODE = "a Dask worker has another fpconform, or none"

_Call = tuple[str, Callable[..., Any], Any]

_on_worker = threading.local()


class Cluster(Pool):
    """A pool on a Dask scheduler, which gives a dead worker's parts to another."""

    count = 0  # The scheduler decides where each job runs.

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
        self._run = (uuid.uuid4().hex, timeout, _source_digest())

    def __enter__(self) -> Self:
        try:
            self._require_same_code()
        except BaseException:
            self._client.close()
            raise
        return self

    def __exit__(self, *details: object) -> None:
        self._client.close()

    def run(
        self, function: Callable[[Job], Value], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Value | Lost]]:
        waiting = enumerate(jobs)
        numbers: dict[Any, int] = {}
        while True:
            # A few at a time: 2^40 inputs are many parts, and workers come and go.
            room = _JOBS_PER_THREAD * self._threads() - len(numbers)
            for number, job in islice(waiting, max(room, 0)):
                # Dask would take arguments apart in search of its own tasks.
                work = partial(_work, *self._run, (str(Path.cwd()), function, job))
                future = self._client.submit(work, key=f"fpconform-{uuid.uuid4().hex}")
                numbers[future] = number
            if not numbers:
                return
            future = self._next_done(numbers)
            yield numbers.pop(future), self._outcome(future)

    def _threads(self) -> int:
        deadline = time.monotonic() + _WORKER_SECONDS
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise InputError(f"the Dask scheduler has had no workers for {_WORKER_SECONDS} s")
            time.sleep(_POLL_SECONDS)
        return int(threads)

    def _next_done(self, futures: Iterable[Any]) -> Any:
        while not (done := [future for future in futures if future.done()]):
            try:
                self._distributed.wait(list(futures), _POLL_SECONDS, "FIRST_COMPLETED")
            except TimeoutError:
                self._threads()
            except self._distributed.CancelledError as error:
                raise InputError(f"lost the Dask scheduler: {error}") from None
        return done[0]

    def _outcome(self, future: Any) -> Any:
        try:
            return future.result()
        except self._distributed.KilledWorker:
            raise InputError("the cluster's workers keep dying; see their logs") from None
        except (self._distributed.CancelledError, OSError) as error:
            raise InputError(f"lost the Dask scheduler: {error}") from None

    def _require_same_code(self) -> None:
        self._threads()
        try:
            theirs = self._client.run(_source_digest)
        except Exception as error:
            raise InputError(f"{_OTHER_CODE}: {describe_exception(error)}") from None
        for worker, digest in theirs.items():
            if digest != _source_digest():
                raise InputError(f"{_OTHER_CODE}: {worker}")


def _source_digest() -> str:
    """Versions would not do: two checkouts of one version may have other answers."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        if path.parent.name not in ("suites", "templates"):  # An editable install has them apart.
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _work(run: str, timeout: float | None, code: str, call: _Call) -> Any:
    """Run one job in a child of the Dask worker, so that a crash or a hang is only a result."""
    if getattr(_on_worker, "run", None) != run:
        if _source_digest() != code:  # This worker joined after the run began.
            raise InputError(_OTHER_CODE)
        # The last run's child has the backend as it was then.
        if hasattr(_on_worker, "pool"):
            _on_worker.pool.close()
        _on_worker.run, _on_worker.pool = run, Workers(1, timeout)
    ((_, result),) = _on_worker.pool.run(_in_folder, [call])
    return result


def _in_folder(call: _Call) -> Any:
    folder, function, job = call
    with suppress(OSError):  # Relative paths then work wherever the file system is shared.
        os.chdir(folder)
    return function(job)
