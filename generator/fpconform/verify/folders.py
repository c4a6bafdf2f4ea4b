"""Finds the results files in folders."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from fpconform.base.decoding import decode_text
from fpconform.catalog.case_ids import id_within
from fpconform.harness.errors import InputError
from fpconform.verify.generated import GeneratedFiles
from fpconform.verify.harness_record.reading import is_record
from fpconform.verify.text import TextResults

_RESULTS = (".csv", ".tsv", ".hex", ".npz", ".tf")
_LOGS = (".txt", ".log")  # These may as well be notes, or a compiler's messages.
_VECTORS = "vectors/"
_SNIFFED_BYTES = 1 << 10


def find_files(
    named: Iterable[Path], own: Collection[str], *, has_case: bool
) -> tuple[list[Path], list[Path]]:
    """The results files, and the other files in the folders.

    `own` names the user's operations. `has_case` says that no file needs to name its case.
    """
    paths, passed_over, generated = [], [], GeneratedFiles()
    for path in named:
        if not os.path.isdir(path):  # noqa: PTH112  # Path.is_dir raises if it may not look.
            if generated.name_of(path):
                raise _own_answers(path)
            paths.append(path)
            continue
        earlier = len(paths)
        for file in _files_under(path):
            if name := generated.name_of(file):
                if name.startswith(_VECTORS):
                    raise _own_answers(file)
            elif _holds_results(file, own, has_case=has_case):
                paths.append(file)
            else:
                passed_over.append(file)
        if len(paths) == earlier:
            raise InputError(
                f"{path}: the folder has no {', '.join(_RESULTS)} files, "
                "and no results file named for a case"
            )
    return paths, passed_over


def _own_answers(path: Path) -> InputError:
    return InputError(
        f"{path}: `fpconform generate` wrote this file, so it holds the model's own answers; "
        "save your results in another folder, and verify that"
    )


def _holds_results(path: Path, own: Collection[str], *, has_case: bool) -> bool:
    suffix = path.suffix.lower()
    if suffix in _RESULTS or id_within(path.name, own):
        return True
    if suffix in _LOGS:
        return has_case or is_record(path) or _titles_name_a_case(path, own)
    try:
        return _is_text(path) and (is_record(path) or _titles_name_a_case(path, own))
    except OSError:  # Nothing says that it was meant as results.
        return False


def _is_text(path: Path) -> bool:
    """Tells a record from the compiled harness, which holds a record's words too."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return "\0" not in decode_text(file.read(_SNIFFED_BYTES), "replace")


def _titles_name_a_case(path: Path, own: Collection[str]) -> bool:
    """Whether the file has a case's id, and below that a header with results."""
    if not path.is_file():
        return False
    try:
        file = TextResults(path, None, any_inputs=False)
    except InputError:
        return False
    return file.has_results and any(id_within(text, own) for text in file.titles.values())


def _files_under(folder: Path) -> Iterator[Path]:
    """All files but hidden ones. A link to a folder is not followed, and counts as a file."""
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
