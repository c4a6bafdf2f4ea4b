"""Runs a compiler, and reports its failure in one line or declines the case."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fpconform.kernels import BackendError

_DIAGNOSTIC = re.compile(r"(?:error|fatal|LLVM ERROR)\s*: (.*)|(Assertion .*)")
# Baselines record the message, so it must not change with a temporary folder or a line number.
_PLACE = re.compile(r"\S+:\d+:\d+: (error: )?| ?loc\([^()]*\)|/\S*/fpconform-\w+/")
_LONGEST_REASON = 160


class CompilerError(BackendError):
    """A tool crashed, or refused its input."""

    def __init__(self, tool: str, status: int, stderr: str, stdout: bytes = b"") -> None:
        self.tool, self.status, self.stderr, self.stdout = tool, status, stderr, stdout
        super().__init__(str(self), f"raised CompilerError: {' '.join(str(self).split())}")
        self.args = (tool, status, stderr)  # For `copy`.

    @property
    def crashed(self) -> bool:
        return self.status < 0

    def __str__(self) -> str:
        outcome = f"crashed ({signal.strsignal(-self.status)})" if self.crashed else "failed"
        if found := _DIAGNOSTIC.search(self.stderr):
            message = _PLACE.sub("", found[1] or found[2] or "")
            return f"{self.tool} {outcome}: {message[:_LONGEST_REASON]}"
        if self.crashed:
            return f"{self.tool} {outcome}"
        return f"{self.tool} failed with status {self.status}"


@contextmanager
def declining(unsupported_reason: Callable[[str], str | None]) -> Iterator[None]:
    """Decline the case if the function finds a reason in a tool's messages, but not on a crash."""
    try:
        yield
    except CompilerError as error:
        if not error.crashed and (reason := unsupported_reason(error.stderr)):
            raise NotImplementedError(reason) from None
        raise


def run_compiler(command: Sequence[str], source: str = "") -> bytes:
    """The command's output, given `source` as its input."""
    # Symbolising the stack trace of a crash takes seconds.
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run(command, input=source.encode(), capture_output=True, env=environment)
    if done.returncode:
        stderr = done.stderr.decode(errors="replace")
        tool = re.sub(r"-\d+$", "", Path(command[0]).name)  # Debian also calls it mlir-opt-22.
        raise CompilerError(tool, done.returncode, stderr, done.stdout)
    return done.stdout
