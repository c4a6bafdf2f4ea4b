"""Keeps a backend that ends pytest's process, as `exit(0)` does, from making the run pass."""

import ctypes
import mmap
import os
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

_BROKEN = 3
_UNFINISHED = 255
_ENDED_EARLY = b"\nERROR: the process ended before pytest had finished\n"
_THREADS = Path("/proc/self/task")

# By the id of a supervised process: the status that its parent gives if the process exits with 0.
_announcements: dict[int, mmap.mmap] = {}


def supervise(*, is_the_program: bool) -> Callable[[int], None]:
    """Fail the process if it ends before the returned function is given pytest's status.

    `is_the_program` is false under `pytest.main`, whose caller has an exit status of its own.
    """
    if os.getpid() not in _announcements:
        if not _can_fork(is_the_program=is_the_program):
            exits = _intercept_exits()
            return lambda status: exits.close()
        _continue_in_child()
    announcement = _announcements[os.getpid()]
    earlier, announcement[0] = announcement[0], _UNFINISHED  # One run may be inside another.

    def announce(status: int) -> None:
        announcement[0] = status % _UNFINISHED if is_the_program else earlier

    return announce


def _can_fork(*, is_the_program: bool) -> bool:
    """A child has neither the threads nor the child processes that its parent had started."""
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return False
    return is_the_program or (_THREADS.is_dir() and not _has_children() and _has_one_thread())


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _has_one_thread() -> bool:
    """Count the threads after a trial fork, at which libraries such as OpenBLAS stop their own."""
    if not (trial := os.fork()):
        os._exit(0)
    os.waitpid(trial, 0)
    return len(list(_THREADS.iterdir())) == 1


def _continue_in_child() -> None:
    announcement = mmap.mmap(-1, 1)
    if child := os.fork():
        os._exit(_outcome(child, announcement))
    _announcements[os.getpid()] = announcement


def _outcome(child: int, announcement: mmap.mmap) -> int:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal sends it to the child too.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: os.kill(child, number))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status:
        return status if status > 0 else 128 - status
    if announcement[0] != _UNFINISHED:
        return announcement[0]
    os.write(2, _ENDED_EARLY)
    return _BROKEN


def _intercept_exits() -> ExitStack:
    """With no parent, turn `os._exit` and C's `exit` into a failure until the stack is closed."""
    process, really_exit, errors = os.getpid(), os._exit, os.dup(2)
    is_running = True

    def fail(_: object = None) -> None:
        if is_running and os.getpid() == process:  # A backend's own workers may exit.
            os.write(errors, _ENDED_EARLY)  # pytest captures stderr during a test.
            really_exit(_BROKEN)

    def exit_now(status: int) -> NoReturn:
        fail()
        really_exit(status)

    def finish() -> None:
        nonlocal is_running
        is_running = False
        os.close(errors)

    stack = ExitStack()
    os._exit = exit_now
    stack.callback(setattr, os, "_exit", really_exit)
    libc = ctypes.CDLL(None) if os.name == "posix" else None
    # The handler must be taken back before Python ends, and not every C library can do that.
    if libc and hasattr(libc, "gnu_get_libc_version"):
        handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(fail)
        libc.__cxa_atexit(handler, None, handler)
        stack.callback(libc.__cxa_finalize, handler)
    stack.callback(finish)
    return stack
