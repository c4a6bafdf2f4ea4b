"""Writes a report file whole or not at all."""

import os
from pathlib import Path

from fpconform.harness.errors import InputError


def require_report_files(*wanted: Path | None) -> None:
    """Refuse bad paths before the run, so that a long run's report is not lost at its end."""
    paths = [path for path in wanted if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("two kinds of report cannot go to one file")
    for path in paths:
        _require_writable(path)


def _require_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            _draft(path).touch()
            _draft(path).unlink()
        elif not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def save(path: Path, text: str) -> None:
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):  # Such as /dev/stdout.
            path.write_text(text, encoding="utf-8")
            return
        _draft(path).write_text(text, encoding="utf-8")
        _draft(path).replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}")
