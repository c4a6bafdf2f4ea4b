"""Each test file gathers the functions that cases give it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fpconform.base.templates import Files, render
from fpconform.families.amd.kernels import CHIP_OPTION
from fpconform.model.cases import Case


class Piece(NamedTuple):
    """One function of one test.

    A baseline expects a whole file to fail, whichever cases are selected. So what a compiler may
    get wrong for only some types or indices must have a path of its own.
    """

    path: str
    """Under mlir/amdgpu/, or in llvm-project. Baselines name it, so it must not change."""

    template: str
    """Under templates/amd/lit/. Its extension is the test's."""

    settings: Mapping[str, Any]
    """The template's variables, which are the same for each piece of a file."""

    name: str
    """The function's name. A file has only the last of its pieces with that name."""

    subject: Any
    """What the template writes the function from."""


def function_name(case: Case, *suffixes: object) -> str:
    name = "_".join([case.source.name, "to", case.target.name, *map(str, suffixes)])
    return name.replace("-", "_")


def operation_stem(case: Case) -> str:
    return case.operation.name.removeprefix("amdgpu.")


def render_files(pieces: Iterable[Piece], command: str, *, upstream: bool = False) -> Files:
    by_path: dict[str, list[Piece]] = {}
    for piece in pieces:
        by_path.setdefault(piece.path, []).append(piece)
    files = {}
    for stem, parts in by_path.items():
        template = parts[0].template
        path = stem if upstream else f"amdgpu/{stem}"
        name = f"{path}.{template.rpartition('.')[2]}"
        files[name if upstream else f"mlir/{name}"] = render(
            f"amd/lit/{template}",
            **parts[0].settings,
            path=path,
            command=command,
            upstream=upstream,
            chip_option=CHIP_OPTION,
            functions={part.name: part.subject for part in parts},
        )
    return files
