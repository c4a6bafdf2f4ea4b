"""Finds a backend by the name that the user gave, and loads it."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from fpconform.backends.build import files_of, module_of, tools_of
from fpconform.backends.c_source import CName, load_c
from fpconform.backends.calling import Adapter
from fpconform.backends.command import Command
from fpconform.backends.shared_library import LIBRARY_NAME, SharedLibrary
from fpconform.base.workers import Lost, Pool, Watched
from fpconform.harness.calling import Function
from fpconform.harness.errors import BackendError, InputError, UnavailableError, look_up
from fpconform.harness.loading import MAIN_ROUTE, import_function, loading, profiles_of, routes_of
from fpconform.model.cases import Case

COMMAND_PREFIX = "exec:"


class WithOptions(NamedTuple):
    """A BACKEND, and the options that it makes its function from."""

    name: str
    options: tuple[tuple[str, str], ...]


Backend = str | WithOptions | Function
"""A BACKEND of the command line, or a function in this process."""


@dataclass(frozen=True)
class Declared:
    """What a backend says of itself."""

    profiles: tuple[str, ...]
    routes: tuple[str, ...]
    baseline: str | None
    note: str | None
    files: dict[str, str]
    tools: dict[str, str]

    options: dict[str, str]
    """The options that made the backend, such as a pipeline. A reproducer gets them too."""

    cases: tuple[dict[str, tuple[str, ...]], ...]
    """The selections that the backend is made for, as options with one `op`. Usually empty."""

    applies: dict[str, Callable[[Case], bool]]
    """The routes that are for only some cases, each with its test."""

    prepares: bool
    """Whether the backend compiles many cases together before they run. See `preparing.py`."""

    is_one_conversion: bool


def registered_backends() -> dict[str, EntryPoint]:
    found = entry_points(group="fpconform.backends")
    return {entry.name: entry for entry in sorted(found, key=lambda entry: entry.name)}


def backend_name(backend: Backend) -> str:
    if isinstance(backend, str):
        return backend
    if isinstance(backend, WithOptions):
        return backend.name
    if hasattr(backend, "__qualname__"):
        return f"{backend.__module__}:{backend.__qualname__}"
    # An object has no name of its own, but a reproducer can import the variable that holds it.
    for module in _modules_near(backend):
        for variable, value in vars(module).items():
            if value is backend:
                return f"{module.__name__}:{variable}"
    return f"{type(backend).__module__}:{type(backend).__qualname__}"


def _modules_near(function: Function) -> list[ModuleType]:
    """The module that defines the function, and then the loaded ones of its package."""
    if not (home := module_of(function)):
        return []
    names = [name for name in list(sys.modules) if name.startswith(f"{home.__package__}.")]
    return [home, *filter(None, map(sys.modules.get, names))]


def declared(backend: Backend) -> Declared:
    found = routes(backend)
    function = found[MAIN_ROUTE]
    baseline, note = (getattr(function, name, None) for name in ("baseline", "note"))
    tests = {route: getattr(found[route], "fpconform_applies", None) for route in found}
    return Declared(
        profiles=profiles_of(function),
        routes=tuple(found),
        baseline=baseline and str(baseline),
        note=note and str(note),
        files=loaded_files(backend),
        tools=tools_of(function),
        options=dict(getattr(function, "fpconform_options", {})),
        cases=tuple(getattr(function, "fpconform_cases", ())),
        applies={route: test for route, test in tests.items() if test},
        prepares=callable(getattr(function, "fpconform_prepare", None)),
        is_one_conversion=isinstance(function, Adapter) and function.is_one_conversion,
    )


def loaded_files(backend: Backend) -> dict[str, str]:
    """By name, the SHA-256 of the backend's file and of those loaded from its folder so far."""
    return files_of(list(routes(backend).values()), _named_file(backend))


def _named_file(backend: Backend) -> str | None:
    """The file that the user named, which need not be the one that defines the function."""
    place = "" if callable(backend) else backend_name(backend).rpartition(":")[0]
    if place.endswith(".py"):
        return str(Path(place).resolve())
    return getattr(sys.modules.get(place), "__file__", None)


def routes(backend: Backend) -> dict[str, Function]:
    if isinstance(backend, str):
        backend = WithOptions(backend, ())
    with Watched():
        function = _configured(backend) if isinstance(backend, WithOptions) else backend
    return routes_of(function, backend_name(backend))


def ask_backend(backend: Backend, pool: Pool) -> Declared:
    """Load a backend in a worker, since loading may crash too."""
    ((_, about),) = pool.run(declared, [backend])
    if isinstance(about, Lost):
        raise BackendError(f"backend {backend_name(backend)} {about.reason} while loading")
    return about


def _configured(backend: WithOptions) -> Function:
    name, function, options = backend.name, load_backend(backend.name), dict(backend.options)
    cpu = options.pop("cpu", None)
    if make := getattr(function, "fpconform_with_options", None):
        function = _made(name, make, **options)
    elif options:
        raise InputError(f"{name} takes no --{next(iter(options))}; try the backend mlir")
    if cpu is None:
        return function
    if not (for_cpu := getattr(function, "fpconform_for_cpu", None)):
        raise InputError(f"{name} takes no --cpu; llvm and the MLIR pipelines do")
    return _made(name, for_cpu, cpu)


@cache
def _made(name: str, make: Callable[..., Function], *values: str, **options: str) -> Function:
    with loading(name):
        try:
            return make(*values, **options)
        except InputError as error:
            raise UnavailableError(name, str(error)) from None


@cache
def load_backend(name: str) -> Function:
    with loading(name):
        if name.startswith(COMMAND_PREFIX):
            return Command(name.removeprefix(COMMAND_PREFIX))
        if LIBRARY_NAME.fullmatch(name):
            return SharedLibrary(Path(name))
        if c_name := CName.parse(name):
            return load_c(c_name)
        if ":" in name or name.endswith(".py"):
            return import_function(name)
        if os.sep in name:
            raise InputError(
                f"{name} is not a .so, .dylib, .c, .cpp or .py file; "
                f"run a program as {COMMAND_PREFIX}{name}"
            )
        function: Function = look_up("backend", name, registered_backends(), "backends").load()
        return function
