"""Two ways to start a worker's process, which differ only in what it has imported already.

The child has no input, and prints to stderr, so that nothing mixes with the report. It leads a
session, so that Ctrl-C reaches the parent alone, which ends the child's whole group.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

Main = Callable[..., None]
"""All that a child does. Its arguments are file descriptors."""


class Child(Protocol):
    pid: int

    def poll(self) -> int | None:
        """Its exit code, or None while it runs."""


def spawn(main: Main, descriptors: Sequence[int]) -> Child:
    """Run `main` in a new interpreter."""
    code = f"import {main.__module__} as module; module.{main.__name__}{tuple(descriptors)}"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code],
        pass_fds=descriptors,
        stdin=subprocess.DEVNULL,
        stdout=2,
        start_new_session=True,
    )


def fork(main: Main, descriptors: Sequence[int]) -> Child:
    """Run `main` in a copy of this process. The callers must let the copy's exceptions pass.

    The copy ends by `SystemExit`, so that a backend's exit handlers run and its files are flushed.
    """
    if pid := os.fork():
        return _Forked(pid)
    os.setsid()
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout, sys.argv = sys.stderr, ["-c"]
    if not sys.flags.safe_path:
        del sys.path[0]
    main(*map(os.dup, descriptors))  # The callers will close theirs.
    sys.exit()


class _Forked:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._code: int | None = None

    def poll(self) -> int | None:
        if self._code is None:
            try:
                ended, status = os.waitpid(self.pid, os.WNOHANG)
            except ChildProcessError:  # SIGCHLD is ignored, so the code is lost.
                ended, status = self.pid, 0
            if ended:
                self._code = os.waitstatus_to_exitcode(status)
        return self._code
