"""Runs jobs in child processes that may crash or hang.

The standard library's pools cannot say which job killed a worker, nor stop one job alone.
"""

import mmap
import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, islice
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Self, TypeVar

from fpconform.base.children import fork, spawn

Job = TypeVar("Job")
Value = TypeVar("Value")

_TIME_BYTES = 8
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 2.0
_EXIT_POLL_SECONDS = 0.002

_spares: list["_Worker"] = []

# In a worker: the time.monotonic() since which it has been waiting for watched code, or 0.
_watched_since: Any = None
_connection: Connection | None = None


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a job whose worker died or was stopped."""

    reason: str

    watched: bool = False
    """Whether that happened in watched code."""

    hung: bool = False

    last_word: Any = None
    """What the job had last given to `leave_word`."""


def leave_word(word: object) -> None:
    """From a job: have the parent keep `word`, in case the worker is lost."""
    if _connection:
        _connection.send(_Word(word))


@dataclass(frozen=True)
class _Word:
    word: object


class Watched:
    """Marks, in a job, the code that the workers' timeout applies to."""

    def __enter__(self) -> None:
        if _watched_since is not None:
            _watched_since[0] = time.monotonic()

    def __exit__(self, *details: object) -> None:
        if _watched_since is not None:
            _watched_since[0] = 0


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Together(tuple[Any, ...]):
    """Jobs that one worker runs in turn. If it is lost, another takes the rest."""


def in_turn(job: object) -> tuple[Any, ...]:
    return job if isinstance(job, Together) else (job,)


class Pool:
    """Runs jobs in this process, where nothing is timed. Its subclasses run them elsewhere."""

    count = 1
    """The number of its workers that can take `Together`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        pass

    def run(
        self, function: Callable[[Job], Value], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Value | Lost]]:
        """Yield each job's number and result as it ends. An exception in a job is raised here."""
        return enumerate(map(function, chain.from_iterable(map(in_turn, jobs))))


class Workers(Pool):
    """Up to `count` processes, started when needed and kept until the `with` block ends."""

    def __init__(self, count: int, timeout: float | None = None) -> None:
        self.count = count
        self._timeout = timeout
        self._busy: dict[_Worker, deque[tuple[int, Any]]] = {}
        """Each busy worker's numbered jobs. It is running the first."""

        self._idle: list[_Worker] = []

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        for worker in self._busy:
            worker.stop()
        for worker in self._idle:
            worker.connection.close()
        for worker in self._idle:
            worker.stop(_EXIT_SECONDS)

    def run(
        self, function: Callable[[Job], Value], jobs: Iterable[Job]
    ) -> Iterator[tuple[int, Value | Lost]]:
        numbers = count()
        waiting = (deque((next(numbers), job) for job in in_turn(group)) for group in jobs)
        while True:
            for queue in islice(waiting, self.count - len(self._busy)):
                self._start(function, queue)
            if not self._busy:
                return
            wait([worker.connection for worker in self._busy], _POLL_SECONDS)
            for worker in list(self._busy):
                if not (reply := worker.reply(self._timeout)):
                    continue
                queue = self._busy.pop(worker)
                number, _ = queue.popleft()
                result, error = (reply, None) if isinstance(reply, Lost) else reply
                if not isinstance(reply, Lost):
                    self._idle.append(worker)
                if error:
                    raise error
                if queue:
                    self._start(function, queue)
                yield number, result

    def _start(self, function: Callable[[Job], Value], queue: deque[tuple[int, Job]]) -> None:
        """Give the first job to the worker that became idle last."""
        worker = self._idle.pop() if self._idle else _new_worker()
        self._busy[worker] = queue
        with suppress(OSError):  # If it has died, the next step finds out.
            worker.connection.send((function, queue[0][1]))


def fork_spare_worker() -> None:
    """Fork the first worker that this process will need, which spares that worker the imports.

    Frameworks and threads do not survive a fork, and nor do macOS's own libraries. So only the
    command does this, before it does anything else. Other workers are new interpreters.
    """
    if sys.platform == "linux":
        parent = os.getpid()
        try:
            _spares.append(_Worker(forked=True))
        except OSError:  # If the trouble lasts, it is reported when a worker is needed.
            if os.getpid() != parent:
                raise


def _new_worker() -> "_Worker":
    try:
        return _spares.pop()
    except IndexError:  # Another thread could take the spare after a test for one.
        return _Worker()


class _Worker:
    """A child process. It is not multiprocessing's, since Dask's workers may not start those."""

    def __init__(self, *, forked: bool = False) -> None:
        self._last_word: object = None
        self.connection, theirs = Pipe()
        self._lifeline, their_lifeline = Pipe()
        with theirs, their_lifeline, tempfile.TemporaryFile() as shared:
            shared.truncate(_TIME_BYTES)
            self._since = _shared_time(shared.fileno())
            descriptors = (theirs.fileno(), their_lifeline.fileno(), shared.fileno())
            if forked:
                self._process = fork(self._serve_in_copy, descriptors)
            else:
                self._process = spawn(serve, descriptors)

    def _serve_in_copy(self, *descriptors: int) -> None:
        """While a copy of the parent's ends is open, the parent cannot hang up."""
        self._hang_up()
        serve(*descriptors)

    def _hang_up(self) -> None:
        self.connection.close()
        self._lifeline.close()

    def reply(self, timeout: float | None) -> tuple[Any, Exception | None] | Lost | None:
        """The job's result and error, or None while it runs."""
        alive = self._process.poll() is None
        try:
            while self.connection.poll():
                message = self.connection.recv()
                if not isinstance(message, _Word):
                    self._last_word = None
                    reply: tuple[Any, Exception | None] = message
                    return reply
                self._last_word = message.word
        except (EOFError, OSError):
            alive = False
        since = self._since[0]
        if not alive:
            return Lost(
                describe_exit(self.stop(_EXIT_SECONDS)), bool(since), False, self._last_word
            )
        if timeout and since and time.monotonic() - since > timeout:
            self.stop()
            return Lost(f"hung: no answer in {timeout:g} s", True, True, self._last_word)
        return None

    def stop(self, patience: float = 0) -> int:
        """End the worker and every process that it started. Returns its exit code."""
        deadline = time.monotonic() + patience
        while self._process.poll() is None and time.monotonic() < deadline:
            time.sleep(_EXIT_POLL_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._hang_up()
        while (code := self._process.poll()) is None:
            time.sleep(_EXIT_POLL_SECONDS)
        return code


def _shared_time(descriptor: int) -> Any:
    return memoryview(mmap.mmap(descriptor, _TIME_BYTES)).cast("d")


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    names = {known.value: known.name for known in signal.Signals}
    return f"crashed with {names.get(-code, f'signal {-code}')}"


def serve(jobs: int, lifeline: int, shared: int) -> None:
    """A worker's life. The arguments are file descriptors."""
    global _watched_since, _connection
    _watched_since = _shared_time(shared)
    for descriptor in (jobs, lifeline, shared):
        os.set_inheritable(descriptor, False)
    _end_with_parent(lifeline)
    connection = _connection = Connection(jobs)
    while True:
        try:
            function, job = connection.recv()
        except EOFError:
            return
        try:
            connection.send((function(job), None))
        except Exception as error:
            error.add_note(traceback.format_exc())
            connection.send((None, error))


def _end_with_parent(lifeline: int) -> None:
    """A process keeps this watch, since a backend that holds the GIL would stop a thread.

    Nothing is ever written to the lifeline, so `read` returns when the parent is gone.
    """
    quiet = subprocess.DEVNULL
    command = ["/bin/sh", "-c", "exec 3<&0; (read line <&3; kill -s KILL 0) &"]
    subprocess.run(command, stdin=lifeline, stdout=quiet, stderr=quiet, check=True)
