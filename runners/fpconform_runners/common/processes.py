"""A child process that answers requests on its standard streams."""

import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from typing import IO, Any

from fpconform_runners.common.compilers import CompilerError


class Process:
    """A running child. If it ends, `send` or `receive` raises a `CompilerError` that says why."""

    def __init__(
        self, name: str, interpreter: Sequence[str], program: IO[Any], *others: IO[Any]
    ) -> None:
        """`program` is an open file, as are `others`. Without an `interpreter` it runs natively."""
        self._name = name
        # Neither file needs a name, so a worker that is killed leaves nothing behind.
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._child = subprocess.Popen(
            [*interpreter, f"/dev/fd/{program.fileno()}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            pass_fds=[file.fileno() for file in (program, *others)],
        )
        self._stop = weakref.finalize(self, _stop, self._child, self._errors)

    @property
    def has_ended(self) -> bool:
        return not self._stop.alive

    def send(self, request: bytes) -> None:
        assert self._child.stdin
        try:
            self._child.stdin.write(request)
            self._child.stdin.flush()
        except BrokenPipeError:
            raise self._end() from None

    def receive(self, length: int) -> bytes:
        assert self._child.stdout
        answer = self._child.stdout.read(length)
        if len(answer) < length:
            raise self._end()
        return answer

    def _end(self) -> CompilerError:
        status = self._child.wait()
        self._errors.seek(0)
        error = CompilerError(self._name, status, self._errors.read())
        self._stop()
        return error


def _stop(process: "subprocess.Popen[bytes]", errors: IO[str]) -> None:
    process.kill()
    process.communicate()
    errors.close()
