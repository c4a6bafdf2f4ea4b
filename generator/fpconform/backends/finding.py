"""Finds a backend by the name that the user gave, and loads it."""

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from fpconform.backends.command import Command
from fpconform.backends.shared_library import SharedLibrary
from fpconform.harness.errors import InputError, look_up, unknown

MAIN_ROUTE = "main"

Function = Callable[..., object]

_COMMAND_PREFIX = "exec:"
_LIBRARY_NAME = re.compile(r".*\.(so(\.\d+)*|dylib)")


@dataclass(frozen=True)
class Declared:
    """What a backend says of itself."""

    profiles: tuple[str, ...]
    routes: tuple[str, ...]
    baseline: str | None
    note: str | None = None


def registered_backends() -> dict[str, EntryPoint]:
    found = entry_points(group="fpconform.backends")
    return {each.name: each for each in sorted(found, key=lambda each: each.name)}


def declared(name: str) -> Declared:
    function = _load(name)
    profile = getattr(function, "profile", None) or ()
    profiles = profile if isinstance(profile, tuple | list) else [profile]
    baseline = getattr(function, "baseline", None)
    note = getattr(function, "note", None)
    return Declared(
        tuple(map(str, profiles)),
        tuple(routes(name)),
        baseline and str(baseline),
        note and str(note),
    )


def routes(name: str) -> dict[str, Function]:
    function = _load(name)
    further = getattr(function, "routes", None) or {}
    if not isinstance(further, Mapping) or not all(
        isinstance(route, str) and route != MAIN_ROUTE and callable(further[route])
        for route in further
    ):
        raise InputError(
            f"{name}: `routes` must map names other than {MAIN_ROUTE!r} to backend functions"
        )
    return {MAIN_ROUTE: function, **further}


def describe_exception(error: BaseException) -> str:
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


@cache
def _load(name: str) -> Function:
    try:
        function: Function = _find(name)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load backend {name}: {describe_exception(error)}") from None
    if not callable(function):
        raise InputError(f"backend {name} is a {type(function).__name__}, not a function")
    return function


def _find(name: str) -> Any:
    if name.startswith(_COMMAND_PREFIX):
        return Command(name.removeprefix(_COMMAND_PREFIX))
    if _LIBRARY_NAME.fullmatch(name):
        return SharedLibrary(Path(name))
    if name.endswith(".py"):
        raise InputError(f"name the function too, as in {name}:backend")
    if ":" not in name and os.sep in name:
        raise InputError(
            f"{name} is not a .so or .dylib: build C as a shared library, "
            f"or run a program as {_COMMAND_PREFIX}{name}"
        )
    if ":" not in name:
        return look_up("backend", name, registered_backends(), "backends").load()
    place, _, attribute = name.rpartition(":")
    module = _import_file(Path(place)) if place.endswith(".py") else _import_module(place)
    if not hasattr(module, attribute):
        functions = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{place}: {unknown('function', attribute, functions)}")
    return getattr(module, attribute)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"backend file {path} does not exist")
    sys.path.append(str(path.resolve().parent))  # So that it finds its neighbours.
    # Its own name could hide a module that it wraps, as in torch.py.
    specification = importlib.util.spec_from_file_location(f"fpconform_backend_{path.stem}", path)
    assert specification
    assert specification.loader
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def _import_module(name: str) -> ModuleType:
    sys.path.append(os.curdir)
    return importlib.import_module(name)
