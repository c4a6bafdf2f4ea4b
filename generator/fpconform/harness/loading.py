"""Imports a Python backend, and reads what it says of itself."""

import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from types import FunctionType, ModuleType

from .calling import Function
from .errors import InputError, UnavailableError, describe_exception, unknown

MAIN_ROUTE = "main"

_ATTRIBUTES: dict[str, tuple[type, ...]] = {
    "profile": (str, Path, list, tuple),
    "routes": (Mapping, FunctionType),
    "baseline": (str, Path),
    "note": (str,),
    "tools": (Mapping,),
}
"""What a backend may declare, with the types of the values that show it was meant."""

_LEAST_LIKENESS = 0.8


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Whatever a backend raises while it is imported makes it unavailable."""
    try:
        yield
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:
        reason = describe_exception(error).removeprefix("ImportError: ")
        raise UnavailableError(name, reason) from None


def import_function(name: str) -> Function:
    """`name` is FILE.py:FUNCTION or MODULE:FUNCTION."""
    if name.endswith(".py"):
        raise InputError(f"name the function too, as in {name}:backend")
    place, _, attribute = name.rpartition(":")
    if not place:
        raise InputError(f"backend {name}: expected FILE.py:NAME or MODULE:NAME")
    with loading(name):
        module = _import_file(Path(place)) if place.endswith(".py") else _import_module(place)
    if not hasattr(module, attribute):
        functions = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{place}: {unknown('function', attribute, functions)}")
    function: Function = getattr(module, attribute)
    return function


def routes_of(function: Function, name: str) -> dict[str, Function]:
    if not callable(function):
        raise InputError(f"backend {name} is a {type(function).__name__}, not a function")
    _refuse_other_signatures(function, name)
    _refuse_misspellings(function, name)
    further = getattr(function, "routes", None) or {}
    if not isinstance(further, Mapping) or not all(
        isinstance(route, str) and route != MAIN_ROUTE and callable(further[route])
        for route in further
    ):
        raise InputError(
            f"{name}: `routes` must map names other than {MAIN_ROUTE!r} to backend functions"
        )
    return {MAIN_ROUTE: function, **further}


def profiles_of(function: Function) -> tuple[str, ...]:
    """The names or files of the profiles that the backend declares."""
    declared = getattr(function, "profile", None) or ()
    return tuple(map(str, declared if isinstance(declared, tuple | list) else [declared]))


def _refuse_other_signatures(function: Function, name: str) -> None:
    try:
        inspect.signature(function, follow_wrapped=False).bind_partial("case", "x")
    except ValueError:
        pass  # Some native functions have no signature.
    except TypeError:
        raise InputError(
            f"backend {name} must take (case, x). "
            "For a function on a library's own tensors, use fpconform.adapt"
        ) from None


def _refuse_misspellings(function: Function, name: str) -> None:
    """Under another name an attribute is ignored, and its routes or profiles go untested."""
    absent = [attribute for attribute in _ATTRIBUTES if not hasattr(function, attribute)]
    hints = []
    for found in dir(function):
        if found.startswith("_") or found in _ATTRIBUTES:
            continue
        for meant in get_close_matches(found.lower(), absent, n=1, cutoff=_LEAST_LIKENESS):
            # An object has attributes for its own use too, such as a `profiler`.
            value = inspect.getattr_static(function, found, None)
            if inspect.isfunction(function) or isinstance(value, _ATTRIBUTES[meant]):
                hints.append(f"unknown attribute `{found}`; did you mean `{meant}`?")
    if hints:
        raise InputError(f"backend {name}: {' '.join(hints)}")


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"backend file {path} does not exist")
    path = path.resolve()
    _import_namesake(path)
    sys.path.insert(0, str(path.parent))  # Its neighbours come first, as for `python FILE.py`.
    specification = importlib.util.spec_from_file_location(f"fpconform_backend_{path.stem}", path)
    assert specification
    assert specification.loader
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def _import_namesake(path: Path) -> None:
    """A file called torch.py must still find the torch that it wraps."""
    wrapped = re.search(
        rf"^\s*(from|import) {re.escape(path.stem)}\b".encode(), path.read_bytes(), re.M
    )
    if wrapped and importlib.util.find_spec(path.stem):
        importlib.import_module(path.stem)


def _import_module(name: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    return importlib.import_module(name)
