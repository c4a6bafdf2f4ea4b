"""Writes a report file whole or not at all, and never over a file of another kind."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fpconform.harness.errors import InputError

_START_BYTES = 1 << 12


@dataclass(frozen=True)
class OutputFile:
    path: Path

    kind: str
    """Such as "a JUnit report"."""

    start: bytes
    """A regular expression for how a file of this kind starts."""

    @property
    def is_occupied(self) -> bool:
        """Whether writing it would destroy something. A stream such as /dev/stdout never counts."""
        is_stream = self.path.absolute().parts[1] in ("dev", "proc") and self.path.is_symlink()
        return not is_stream and self.path.is_file() and self.path.stat().st_size > 0

    def require_writable(self) -> None:
        path = self.path
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if self.is_occupied:
            with path.open("rb") as file:
                if not re.match(self.start, file.read(_START_BYTES), re.DOTALL):
                    raise InputError(f"will not overwrite {path}: it is not {self.kind}")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            _draft(path).touch()
            _draft(path).unlink()


def require_outputs(outputs: Sequence[OutputFile], inputs: Iterable[str | Path] = ()) -> None:
    """Refuse bad paths before the run, so that a long run's report is not lost at its end."""
    if len({os.path.realpath(each.path) for each in outputs}) < len(outputs):
        raise InputError("two kinds of report cannot go to one file")
    read = [name for name in inputs if os.access(name, os.F_OK)]
    for output in outputs:
        with _writing(output.path):
            if output.path.is_file() and any(map(output.path.samefile, read)):
                raise InputError(f"will not overwrite {output.path}: it is one of the inputs")
            output.require_writable()


def save(path: Path, text: str) -> None:
    content = text.encode(errors="replace")
    with _writing(path):
        if path.is_symlink() or (path.exists() and not path.is_file()):  # Such as /dev/stdout.
            path.write_bytes(content)
            return
        try:
            _draft(path).write_bytes(content)
            _draft(path).replace(path)
        finally:
            _draft(path).unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}")
