"""The files under mlir/amdgpu/. Each gathers the functions that cases give it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fpconform.base.templates import Files, render
from fpconform.model.cases import Case


class Piece(NamedTuple):
    """One function of one test.

    A baseline expects a whole file to fail, whichever cases are selected. So what a compiler may
    get wrong for only some types or indices must have a path of its own.
    """

    path: str
    """Under mlir/amdgpu/, without the extension. Baselines name it, so it must not change."""

    template: str
    settings: Mapping[str, Any]
    """For the template. The same for each piece of a file."""

    name: str
    """Of the function. Pieces of a file that have one name are one."""

    subject: Any


def function_name(case: Case, *suffixes: object) -> str:
    return "_".join([case.source.name, "to", case.target.name, *map(str, suffixes)])


def render_files(pieces: Iterable[Piece], command: str) -> Files:
    by_path: dict[str, list[Piece]] = {}
    for piece in pieces:
        by_path.setdefault(f"amdgpu/{piece.path}", []).append(piece)
    files = {}
    for path, parts in by_path.items():
        files[f"mlir/{path}.mlir"] = render(
            f"amd/lit/{parts[0].template}.mlir",
            **parts[0].settings,
            path=path,
            command=command,
            functions={each.name: each.subject for each in parts},
        )
    return files
