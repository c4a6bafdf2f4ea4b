"""`exec:COMMAND`: the line protocol of docs/reference/backend-interfaces.md."""

import atexit
import os
import re
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from fpconform.backends.calling import Adapter, as_returned
from fpconform.backends.pipes import Pipes
from fpconform.base.hex_text import NUMBER, quote, read_numbers, write_lines
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.calls import Part
from fpconform.harness.errors import BackendError, InputError
from fpconform.harness.shapes import Axes
from fpconform.model.cases import Case
from fpconform.model.layout import Layout
from fpconform.vectors.files import field_names

# A simulator's messages. Icarus prints the last kind whenever a bench dumps waves.
_COMMENT_LINES = re.compile(rb"^[ \t]*+(?:#|//|VCD \w+:).*\n", re.MULTILINE)
_LONGEST_LINE = 4096
_BYTES_PER_RESULT = 32  # A matrix's lines may be longer than that.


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
        words = [word for word in self._words[:2] if os.access(word, os.R_OK)]
        words += [word for word in self._words[2:] if os.access(word, os.R_OK | os.X_OK)]
        self.files = [Path(word) for word in words if Path(word).is_file()]
        self._pipes: Pipes | None = self._start(InputError)
        atexit.register(self._close)

    def __call__(self, case: Case, x: Bits, **others: Bits) -> object:
        pipes = self._pipes = self._pipes or self._start(BackendError)
        try:
            return _exchange(pipes, case, {"x": x, **others})
        except BackendError as error:
            # Otherwise the program's pending output would be read as the next case's answer.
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


def _exchange(pipes: Pipes, case: Case, operands: Operands) -> object:
    parts, columns = case.layout.calls.call(operands).parts, case.layout.operands
    header = [case_words(case), len(operands["x"]), parts[0].layout.per_row]
    if case.layout.matrices:  # Their rows are too long to name their fields.
        header += [case.names.src2 or "-", operands["x"].shape[1]]
    else:
        header += [field for name in columns for field in field_names(name, columns[name].per_row)]
    pipes.send(" ".join(map(str, header)).encode() + b"\n")
    _expect_ok(_receive(pipes))
    lines = (
        write_lines((operands[name], columns[name].bits) for name in names)
        for names in sharing_lines(case.layout)
    )
    pipes.send(b"".join(lines) + b"end\n")
    return as_returned(_read_results(pipes, parts))


def case_words(case: Case) -> str:
    """A `case` line, up to its counts."""
    names = case.names
    words = (names.id, names.op, names.src, names.dst, names.profile, names.rounding)
    return " ".join(["case", *words, names.scale_format or "-", str(names.index)])


def sharing_lines(layout: Layout) -> list[list[str]]:
    """The operands in groups that have the same rows, and so share lines."""
    groups: dict[Axes, list[str]] = {}
    for name, column in layout.operands.items():
        groups.setdefault(column.axes[:1], []).append(name)
    return list(groups.values())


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


def _read_results(pipes: Pipes, parts: Sequence[Part]) -> list[Bits]:
    """The lines of each result in turn, and then `end`."""
    widest = max(part.layout.per_row for part in parts)
    receive = partial(_receive, pipes, max(_LONGEST_LINE, _BYTES_PER_RESULT * widest))
    results, rest = [], b""
    for part in parts:
        values, rest = _read_rows(receive, rest, part)
        results.append(values)
    line, _, more = (rest or receive()).partition(b"\n")
    if _rows(parts[-1].layout.per_row).fullmatch(line + b"\n"):
        raise BackendError(f"printed more lines of results than the call's {parts[-1].rows} rows")
    if line.strip() != b"end":
        raise BackendError(f"printed {quote(line)} in place of `end`")
    if more:
        raise BackendError(f"printed {quote(more)} after `end`, unasked")
    return results


def _read_rows(receive: Callable[[], bytes], rest: bytes, part: Part) -> tuple[Bits, bytes]:
    """One result, and the lines that came after it. `rest` has the lines that came before."""
    layout, rows = part.layout, part.rows
    width, bits = layout.per_row, layout.stored_bits
    results, done = np.empty((rows, width), layout.dtype), 0
    while done < rows:
        lines = rest or receive()
        found = _rows(width).match(lines)
        assert found
        if not found[0]:
            line = lines.partition(b"\n")[0]
            if line.strip() == b"end":
                raise BackendError(f"printed `end` after {done} lines of results for {rows} rows")
            numbers = f"{width} hex numbers" if width > 1 else "a hex number"
            raise BackendError(
                f"printed {quote(line)} in place of {numbers} for row {done} of {rows}"
            )
        end = found.end()
        if found[0].count(b"\n") > rows - done:  # The further lines are the next result's.
            end -= len(found[0].split(b"\n", rows - done)[-1])
        values, rest = read_numbers(lines[:end]).reshape(-1, width), lines[end:]
        if (largest := int(values.max())) >> bits:
            raise BackendError(f"printed {largest:#x}, wider than {bits} bits; use hex")
        results[done : done + len(values)] = values
        done += len(values)
    return results, rest


def _rows(width: int) -> re.Pattern[bytes]:
    """Any number of lines of `width` values."""
    row = rf"[ \t]*+{NUMBER}(?:[ \t]++{NUMBER}){{{width - 1}}}[ \t\r]*+\n"
    return re.compile(f"(?>{row})*".encode())
