"""Keeps a backend that ends pytest's process, as `os._exit(0)` does, from making the run pass."""

import os
import signal
import threading
from collections.abc import Callable

_BROKEN = 3


def supervise() -> Callable[[int], None]:
    """Go on in a child process, whose parent lets it exit with 0 only if that was announced.

    Returns the function that announces the exit status.
    """
    if not hasattr(os, "fork") or threading.active_count() > 1:  # Threads do not survive a fork.
        return lambda status: None
    reading, writing = os.pipe()
    child = os.fork()
    if child:
        os._exit(_outcome(child, reading))
    os.close(reading)

    def announce(status: int) -> None:
        os.write(writing, bytes([status % 256]))

    return announce


def _outcome(child: int, announcements: int) -> int:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal sends it to the child too.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: os.kill(child, number))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status:
        return status if status > 0 else 128 - status
    os.set_blocking(announcements, False)
    try:
        return os.read(announcements, 1)[0]
    except BlockingIOError:
        os.write(2, b"\nERROR: the process ended before pytest had finished\n")
        return _BROKEN
