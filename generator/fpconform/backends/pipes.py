"""Talks to a child process in whole lines, without deadlock and in bounded memory."""

import os
import selectors
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from fpconform.base.hex_text import quote
from fpconform.base.workers import describe_exit
from fpconform.harness.errors import BackendError

_MOST_STDERR = 64 << 10
_READ_BYTES = 64 << 10
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 1.0


class Pipes:
    def __init__(self, words: Sequence[str]) -> None:
        # The child stays in the worker's process group, so a timeout or Ctrl-C ends it too.
        pipe = subprocess.PIPE
        process = subprocess.Popen(words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe)
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self._process = process
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
        os.set_blocking(self._stdin.fileno(), False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._stdout, selectors.EVENT_READ)
        self._selector.register(self._stderr, selectors.EVENT_READ)
        self._unsent = memoryview(b"")
        self._partial_line = b""
        self.log = bytearray()
        """What the child wrote to stderr since this was last cleared."""

    @property
    def sending(self) -> bool:
        return self._stdin in self._selector.get_map()

    def send(self, text: bytes) -> None:
        """Queue text. `receive` writes it, as fast as the program reads."""
        if self.sending:
            raise BackendError("answered before it had read its input")
        self._unsent = memoryview(text)
        self._selector.register(self._stdin, selectors.EVENT_WRITE)

    def receive(self, longest_line: int) -> bytes:
        """One or more whole lines."""
        while True:
            # Poll the child before its pipes, so that its last output is not missed.
            exited = self._process.poll() is not None
            ready = [key.fileobj for key, _ in self._selector.select(_POLL_SECONDS)]
            if self._stderr in ready:
                self._read_log()
            if self._stdin in ready:
                self._write()
            if self._stdout in ready:
                if lines := self._read(longest_line):
                    return lines
            elif exited and not ready:  # One of its children holds the pipe open.
                raise self._ended()

    def close(self, *, at_once: bool = False) -> None:
        self._stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if at_once else _EXIT_SECONDS)
        self._process.kill()
        self._process.wait()
        self._selector.close()
        self._stdout.close()
        self._stderr.close()

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:  # The child's output or exit status gives a better reason.
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._selector.unregister(self._stdin)

    def _read(self, longest_line: int) -> bytes:
        text = os.read(self._stdout.fileno(), _READ_BYTES)
        if not text:
            raise self._ended()
        lines, newline, self._partial_line = (self._partial_line + text).rpartition(b"\n")
        if len(self._partial_line) > longest_line:
            line = quote(self._partial_line)
            raise BackendError(f"printed a line of over {longest_line} bytes: {line}")
        return lines + newline

    def _read_log(self) -> None:
        text = os.read(self._stderr.fileno(), _READ_BYTES)
        if not text:
            self._selector.unregister(self._stderr)
        self.log += text
        if len(self.log) > _MOST_STDERR:
            raise BackendError(f"wrote over {_MOST_STDERR >> 10} KiB to stderr in one call")
        sys.stderr.buffer.write(text)
        sys.stderr.buffer.flush()

    def _ended(self) -> BackendError:
        try:
            reason = describe_exit(self._process.wait(_EXIT_SECONDS))
        except subprocess.TimeoutExpired:
            reason = "closed its stdout"
        if any(key.fileobj is self._stderr for key, _ in self._selector.select(0)):
            self._read_log()
        return BackendError(f"{reason} before it had answered")
