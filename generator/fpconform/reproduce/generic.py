"""How a standalone program reaches the backend that a report names."""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePath

from fpconform.backends.finding import registered_backends
from fpconform.harness.errors import InputError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.formats import is_built_in

_LIBRARY_NAME = re.compile(r".*\.(so(\.\d+)*|dylib)", re.DOTALL)
_SHELL_BITS = 32  # Its arithmetic is signed, so an f64 does not fit.


@dataclass(frozen=True)
class Backend:
    kind: str
    """The name of its part in templates/reproduce/."""

    languages: tuple[str, ...]
    """The first is the default."""

    place: str = ""
    attribute: str = ""
    words: tuple[str, ...] = ()
    elementwise: tuple[bool, ...] = (True,)
    """The kinds that its template can spell."""

    pipeline: str = ""
    lanes: int = 0
    note: str = ""


_FOLD = Backend("fold", ("mlir",))
# By name and route. Any other route is reached through the backend's own function.
_DIRECT = {
    ("ml_dtypes", MAIN_ROUTE): Backend("ml_dtypes", ("python",)),
    ("torch", MAIN_ROUTE): Backend("torch", ("python",)),
    ("torchao", MAIN_ROUTE): Backend("torchao", ("python",), elementwise=(False,)),
    ("gfloat", MAIN_ROUTE): Backend("gfloat", ("python",), elementwise=(True, False)),
    ("jax", MAIN_ROUTE): Backend("jax", ("python",)),
    ("jax", "constant"): Backend("jax", ("python",)),
    ("onnx", MAIN_ROUTE): Backend("onnx", ("python",)),
    ("onnxruntime", MAIN_ROUTE): Backend("onnxruntime", ("python",)),
    ("cuda-host", MAIN_ROUTE): Backend("cuda_host", ("c",)),
    ("mlir-expand", MAIN_ROUTE): Backend("execute", ("mlir",), pipeline="expand"),
    ("mlir-expand", "vector"): Backend("execute", ("mlir",), pipeline="expand", lanes=8),
    ("mlir-expand", "fold"): _FOLD,
    ("mlir-apfloat", MAIN_ROUTE): Backend("execute", ("mlir",), pipeline="apfloat"),
    ("mlir-apfloat", "fold"): _FOLD,
    ("mlir-fold", MAIN_ROUTE): _FOLD,
    ("iree", MAIN_ROUTE): Backend("iree", ("mlir",)),
}


def recognise(name: str, route: str, case: Case, *, one_row: bool) -> Backend:
    """`one_row` says whether copies of one row show the failure."""
    if name.startswith("exec:"):
        output = case.layout.output
        fits_shell = one_row and output.per_row == 1 and output.bits <= _SHELL_BITS
        languages = ("sh", "python") if fits_shell else ("python",)
        return Backend("command", languages, words=_words(name.removeprefix("exec:")))
    if _LIBRARY_NAME.fullmatch(name):
        # A bare name would be looked for on the system's library path.
        place = name if PurePath(name).is_absolute() else f"./{PurePath(name)}"
        return Backend("library", ("c", "python"), place)
    place, colon, attribute = name.rpartition(":")
    if colon:
        return Backend("file" if place.endswith(".py") else "module", ("python",), place, attribute)
    return _registered(name.strip().lower(), route, case, one_row)


def _words(command: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot split the command {command!r}: {error}") from None
    if not words:
        raise InputError("the report's exec: backend has no command")
    return tuple(words)


def _registered(name: str, route: str, case: Case, one_row: bool) -> Backend:
    plain = is_built_in(case.source.name) and is_built_in(case.target.name)
    direct = _DIRECT.get((name, route))
    if (
        direct
        and plain
        and case.operation.is_elementwise in direct.elementwise
        and (one_row or "mlir" not in direct.languages)
    ):
        return direct
    found = {key.lower(): each for key, each in registered_backends().items()}.get(name)
    if not found:
        raise InputError(
            f"cannot reproduce it: {name!r} is no backend here, so nothing can call it "
            "(results from `fpconform verify` have no backend)"
        )
    note = ""
    if found.module.startswith("fpconform_runners."):
        note = "This failure has no standalone form, so the program needs fpconform's runner."
    return Backend("module", ("python",), found.module, found.attr, note=note)
