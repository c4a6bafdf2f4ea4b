"""`exec:COMMAND`: the line protocol of docs/reference/backend-interfaces.md."""

import atexit
import os
import re
import shlex
from pathlib import Path

import numpy as np

from fpconform.backends.calling import Adapter
from fpconform.backends.pipes import Pipes
from fpconform.base.hex_text import NUMBER, quote, read_numbers, write_lines
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.errors import BackendError, InputError
from fpconform.harness.products import SECOND_OPERANDS
from fpconform.model.cases import Case
from fpconform.model.layout import Column, Layout
from fpconform.vectors.files import field_names

# A simulator's messages. Icarus prints the last kind whenever a bench dumps waves.
_COMMENT_LINES = re.compile(rb"^[ \t]*+(?:#|//|VCD \w+:).*\n", re.MULTILINE)
_LONGEST_LINE = 4096
_BYTES_PER_RESULT = 32  # A matrix product's lines of results may be longer than that.


def command_words(command: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot split the command {command!r}: {error}") from None
    if not words:
        raise InputError("exec: needs a command, as in exec:./backend.sh")
    return tuple(words)


class Command(Adapter):
    """Keeps one process for all calls, and starts another after a fault."""

    def __init__(self, command: str) -> None:
        self._words = command_words(command)
        # The program, and an interpreter's script. Later words may name logs, which change, so
        # there only programs count.
        self.files = [
            Path(word)
            for place, word in enumerate(self._words)
            if os.access(word, os.R_OK if place < 2 else os.R_OK | os.X_OK) and Path(word).is_file()
        ]
        self._pipes: Pipes | None = self._start(InputError)
        atexit.register(self._close)

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        pipes = self._pipes = self._pipes or self._start(BackendError)
        try:
            return _exchange(pipes, case, {"x": x, **others})
        except BackendError as error:
            # Nothing that it has yet to say may be taken for the next case's answer.
            pipes.close(at_once=True)
            self._pipes = None
            last_words = [quote(bytes(line)) for line in pipes.log.strip().splitlines()[-1:]]
            message = "; stderr: ".join([str(error), *last_words])
            raise BackendError(message, error.signature) from None
        finally:
            pipes.log.clear()

    def _start(self, failure: type[Exception]) -> Pipes:
        try:
            return Pipes(self._words)
        except OSError as error:
            raise failure(
                f"cannot run {self._words[0]}: {error.strerror}; a script needs a path such as "
                "./backend.sh, permission to execute and a #! line"
            ) from None

    def _close(self) -> None:
        if self._pipes:
            self._pipes.close()


def _exchange(pipes: Pipes, case: Case, operands: Operands) -> Bits:
    layout, rows = case.layout.of_call(operands), len(operands["x"])
    names = [name if name != "" else "-" for name in case.names]
    header = ["case", *names, rows, layout.output.per_row, *_fields(case, layout)]
    pipes.send(" ".join(map(str, header)).encode() + b"\n")
    _expect_ok(_receive(pipes))
    lines = (
        write_lines((operands[name], layout.operands[name].bits) for name in side)
        for side in _sides(layout)
    )
    pipes.send(b"".join(lines) + b"end\n")
    return _read_results(pipes, layout.output, rows)


def _fields(case: Case, layout: Layout) -> list[str]:
    """The end of a `case` line. A matrix product's rows are too long to name their fields."""
    if layout.is_product:
        return [case.names.src2, str(layout.operands["x"].per_row)]
    columns = layout.operands.items()
    return [field for name, column in columns for field in field_names(name, column.per_row)]


def _sides(layout: Layout) -> list[list[str]]:
    """The operands that share lines."""
    if not layout.is_product:
        return [list(layout.operands)]
    second = [name for name in layout.operands if name in SECOND_OPERANDS]
    return [[name for name in layout.operands if name not in second], second]


def _receive(pipes: Pipes, longest_line: int = _LONGEST_LINE) -> bytes:
    """One or more whole lines, none of them a comment."""
    while not (lines := _COMMENT_LINES.sub(b"", pipes.receive(longest_line))):
        pass
    return lines


def _expect_ok(lines: bytes) -> None:
    line, _, more = lines.partition(b"\n")
    word, _, reason = line.strip().partition(b" ")
    if word != b"unsupported" and line.strip() != b"ok":
        raise BackendError(f"answered {quote(line)} to a `case` line, not `ok` or `unsupported`")
    if more:
        raise BackendError(f"printed {quote(more)} after `{word.decode()}`, unasked")
    if word == b"unsupported":
        raise NotImplementedError(reason.decode(errors="replace"))


def _read_results(pipes: Pipes, output: Column, rows: int) -> Bits:
    row = rf"[ \t]*+{NUMBER}(?:[ \t]++{NUMBER}){{{output.per_row - 1}}}[ \t\r]*+\n"
    well_formed = re.compile(f"(?>{row})*".encode())
    results = np.empty((rows, output.per_row), output.dtype)
    done, rest = 0, b""
    while not rest:
        lines = _receive(pipes, max(_LONGEST_LINE, _BYTES_PER_RESULT * output.per_row))
        found = well_formed.match(lines)
        assert found
        values, rest = read_numbers(found[0]).reshape(-1, output.per_row), lines[found.end() :]
        if done + len(values) > rows:
            raise BackendError(f"printed more lines of results than the call's {rows} rows")
        if (largest := int(values.max(initial=0))) >> output.bits:
            raise BackendError(f"printed {largest:#x}, wider than {output.bits} bits; use hex")
        results[done : done + len(values)] = values
        done += len(values)

    line, _, more = rest.partition(b"\n")
    if line.strip() != b"end":
        numbers = f"{output.per_row} hex numbers" if output.per_row > 1 else "a hex number"
        wanted = f"{numbers} for row {done} of {rows}" if done < rows else "`end`"
        raise BackendError(f"printed {quote(line)} in place of {wanted}")
    if done < rows:
        raise BackendError(f"printed `end` after {done} lines of results for {rows} rows")
    if more:
        raise BackendError(f"printed {quote(more)} after `end`, unasked")
    return results.reshape(output.shape(rows))
