"""How a program reaches any backend, through the interface that `check` used."""

from dataclasses import dataclass

from fpconform.backends.c_source import HEADER, CName
from fpconform.backends.command import command_words
from fpconform.backends.finding import COMMAND_PREFIX, registered_backends
from fpconform.backends.shared_library import LIBRARY_NAME, local_path
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case

_SHELL_BITS = 32  # Its arithmetic is signed, so an f64 does not fit.


@dataclass(frozen=True)
class Interface:
    template: str
    """The stem of the interface's templates in templates/reproduce/."""

    languages: tuple[str, ...]
    """The languages that it has a template for. The first is the default."""

    place: str = ""
    """The library, file or module."""

    attribute: str = ""
    command: tuple[str, ...] = ()
    note: str = ""

    c_name: CName | None = None
    header: str = ""
    caller: str = ""
    """What the program compiles first, for a backend that `check` compiled."""


def find_interface(backend: str, case: Case, *, one_row: bool) -> Interface:
    """`one_row` says whether copies of one row show the failure."""
    if backend.startswith(COMMAND_PREFIX):
        output = case.layout.output
        fits_shell = one_row and output.per_row == 1 and output.bits <= _SHELL_BITS
        languages = ("sh", "python") if fits_shell else ("python",)
        words = command_words(backend.removeprefix(COMMAND_PREFIX))
        return Interface("command", languages, command=words)
    if LIBRARY_NAME.fullmatch(backend):
        place = local_path(backend)
        return Interface("library", ("python",) if case.layout.matrices else ("c", "python"), place)
    if c_name := CName.parse(backend):
        header = HEADER.read_text("utf-8")
        caller = c_name.caller(case) if c_name.function else ""
        return Interface("library", ("python",), c_name=c_name, header=header, caller=caller)
    if ":" in backend:
        return _function(backend)
    return _registered(backend.strip().lower())


def _function(backend: str) -> Interface:
    place, _, attribute = backend.rpartition(":")
    if place == "__main__" or "<locals>" in attribute or "<lambda>" in attribute:
        raise InputError(
            f"cannot reproduce it: no other program can import {backend!r}; "
            "define the function with `def` at the top level of a module, and check it again"
        )
    if place.startswith("fpconform."):  # It is named after its class, for want of a variable.
        raise InputError(
            "cannot reproduce it: the report does not say where the adapted backend is; "
            "assign it to a variable of a module, and run `fpconform check FILE.py:NAME`"
        )
    return Interface("file" if place.endswith(".py") else "module", ("python",), place, attribute)


def _registered(name: str) -> Interface:
    found = {key.lower(): entry for key, entry in registered_backends().items()}.get(name)
    if not found:
        raise InputError(
            f"cannot reproduce it: {name!r} is no backend here, so nothing can call it "
            "(results from `fpconform verify` have no backend)"
        )
    package = found.dist.name if found.dist else found.module
    note = f"This program imports the backend, so it needs the package {package}."
    return Interface("module", ("python",), found.module, found.attr, note=note)
