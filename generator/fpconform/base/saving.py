"""Writes a report file whole or not at all, and never over a file of another kind."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from fpconform.harness.errors import InputError

_START_BYTES = 1 << 12
_MOST_LINKS = 40
_DESCRIPTORS = re.compile(r"/dev/fd|/proc/.+/fd")


@dataclass(frozen=True)
class OutputFile:
    path: Path

    kind: str
    """Such as "a JUnit report"."""

    start: bytes
    """A regular expression for how a file of this kind starts."""

    def require_writable(self) -> None:
        path = self.path
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if has_content(path) and not self._has_own_kind():
            raise InputError(f"will not overwrite {path}: it is not {self.kind}")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if not is_stream(path):
            draft = _draft(_target(path))
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            draft.unlink()

    def withdraw(self, inputs: Iterable[str | Path], text: str = "") -> None:
        """Put `text` in place of an earlier file of this kind, unless that is an input.

        A file that cannot be written is left for `require_outputs` to refuse.
        """
        with suppress(OSError):
            if not has_content(self.path) or self.is_among(inputs) or not self._has_own_kind():
                return
            os.truncate(self.path, 0)  # This needs no room, so it works on a full disk.
            with suppress(InputError):
                save(self.path, text)

    def is_among(self, inputs: Iterable[str | Path]) -> bool:
        existing = (name for name in inputs if os.access(name, os.F_OK))
        return self.path.is_file() and any(map(self.path.samefile, existing))

    def _has_own_kind(self) -> bool:
        with self.path.open("rb") as file:
            return bool(re.match(self.start, file.read(_START_BYTES), re.DOTALL))


def require_outputs(outputs: Sequence[OutputFile], inputs: Sequence[str | Path] = ()) -> None:
    """Refuse bad paths before the run, so that a long run's report is not lost at its end."""
    if len({_target(output.path) for output in outputs}) < len(outputs):
        raise InputError("two kinds of report cannot go to one file")
    for output in outputs:
        with _writing(output.path):
            if output.is_among(inputs):
                raise InputError(f"will not overwrite {output.path}: it is one of the inputs")
            output.require_writable()


def save(path: Path, text: str) -> None:
    """A symbolic link stays, and its target is replaced."""
    content = text.encode(errors="replace")
    with _writing(path):
        if is_stream(path):
            path.write_bytes(content)
            return
        target = _target(path)
        draft = _draft(target)
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def has_content(path: Path) -> bool:
    """Whether writing it would destroy something. A stream such as /dev/stdout never counts."""
    return not is_stream(path) and path.is_file() and path.stat().st_size > 0


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor, which no file can replace."""
    if path.exists() and not path.is_file():
        return True
    # /dev/stdout leads on to an ordinary file if the shell has redirected it.
    for _ in range(_MOST_LINKS):
        if _DESCRIPTORS.fullmatch(os.path.realpath(path.parent)):
            return True
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return False


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}")
