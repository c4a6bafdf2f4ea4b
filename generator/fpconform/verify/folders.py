"""Finds the results files in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fpconform.catalog.case_ids import id_within
from fpconform.harness.errors import InputError
from fpconform.verify.harness_record.reading import is_record

_RESULTS = (".csv", ".tsv", ".hex", ".npz", ".tf")
_LOGS = (".txt", ".log")  # These may as well be notes, or a compiler's messages.


class Found(NamedTuple):
    paths: list[Path]
    passed_over: list[Path]


def find_files(named: Iterable[Path], *, has_case: bool) -> Found:
    """`has_case` says that no file needs to name its own case."""
    found = Found([], [])
    for path in named:
        if not os.path.isdir(path):  # noqa: PTH112  # Path.is_dir raises if it may not look.
            found.paths.append(path)
            continue
        earlier = len(found.paths)
        for each in _files_under(path):
            if _holds_results(each, has_case=has_case):
                found.paths.append(each)
            else:
                found.passed_over.append(each)
        if len(found.paths) == earlier:
            raise InputError(f"{path}: the folder has no {', '.join(_RESULTS)} files")
    return found


def _holds_results(path: Path, *, has_case: bool) -> bool:
    suffix = path.suffix.lower()
    if suffix in _LOGS:
        return has_case or bool(id_within(path.name)) or is_record(path)
    return suffix in _RESULTS


def _files_under(folder: Path) -> Iterator[Path]:
    """All but hidden ones. A link to a folder is not followed, and counts as a file."""
    try:
        for path in sorted(folder.iterdir()):
            if path.name.startswith("."):
                continue
            if path.is_dir() and not path.is_symlink():
                yield from _files_under(path)
            else:
                yield path
    except OSError as error:
        raise InputError(f"{folder}: cannot read it: {error.strerror}") from None
