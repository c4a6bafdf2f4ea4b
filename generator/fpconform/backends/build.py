"""What tells one build of a backend from another."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from types import ModuleType

from fpconform.backends.calling import Adapter
from fpconform.harness.calling import Function
from fpconform.harness.errors import InputError

_MAPS = Path("/proc/self/maps")  # Only Linux has it.
_MAPPED_CODE = re.compile(r" r-xp [^/\n]*(/.*)")

# Python, installed packages and fpconform have versions, even if they lie under a backend's folder.
_INSTALLED = (
    sys.prefix + os.sep,
    sys.base_prefix + os.sep,
    str(Path(__file__).parents[1]) + os.sep,
)


def tools_of(function: Function) -> dict[str, str]:
    """The versions that a backend declares, or else those of the libraries that it imports."""
    if isinstance(function, Adapter):
        return {}
    declared = getattr(function, "tools", None)
    if declared is not None and not isinstance(declared, Mapping):
        raise InputError("a backend's `tools` must map names to versions")
    tools = _library_versions(module_of(function)) if declared is None else declared
    return {str(name): str(version) for name, version in tools.items()}


def files_of(routes: Sequence[Function], named_file: str | None) -> dict[str, str]:
    """The SHA-256 of the files that the routes come from, and have loaded from their folders."""
    main = routes[0]
    modules = list(dict.fromkeys(map(module_of, routes)))
    if isinstance(main, Adapter):
        homes: list[str | None] = [str(path.absolute()) for path in main.files]
    else:
        homes = [named_file, *(getattr(module, "__file__", None) for module in modules)]
    held = (imported for module in modules for imported in _imported(module))
    paths = _loaded_beside(list(dict.fromkeys(filter(None, homes))), held)
    paths |= {Path(file).name: str(file) for file in getattr(main, "fpconform_files", ())}
    return {name: digest for name, path in paths.items() if (digest := _current_digest(path))}


def module_of(function: Function) -> ModuleType | None:
    """The module that defines the function, or the function that it wraps."""
    function = inspect.unwrap(function)
    while isinstance(function, partial):
        function = function.func
    return inspect.getmodule(function)


def _loaded_beside(homes: Sequence[str], held: Iterable[ModuleType]) -> dict[str, str]:
    """The paths of the homes and of the loaded files under their folders, by relative name.

    `held` has the backend's own modules, since `sys.modules` may lack one that was loaded by path.
    """
    loaded = [
        str(vars(module).get("__file__"))
        for module in [*sys.modules.values(), *held]
        if isinstance(module, ModuleType)
    ]
    if _MAPS.exists():
        loaded += _MAPPED_CODE.findall(_MAPS.read_text(errors="replace"))
    paths = {Path(home).name: home for home in homes}
    for folder in dict.fromkeys(f"{Path(home).parent}{os.sep}" for home in homes):
        if folder.endswith(f"-packages{os.sep}"):  # Its neighbours are other people's.
            continue
        installed = tuple(prefix for prefix in _INSTALLED if prefix.startswith(folder))
        for path in sorted(path for path in loaded if path.startswith(folder)):
            if not path.startswith(installed):
                paths.setdefault(path.removeprefix(folder), path)
    return paths


def _imported(module: ModuleType | None) -> Iterator[ModuleType]:
    """The modules that `module` has imported, or has imported something from."""
    for value in list(vars(module).values()) if module else ():
        if inspect.ismodule(value):
            yield value
        elif inspect.isfunction(value) and value.__module__ in sys.modules:
            yield sys.modules[value.__module__]


def _library_versions(module: ModuleType | None) -> dict[str, object]:
    packages = {imported.__name__.partition(".")[0] for imported in _imported(module)}
    names = sorted(packages - sys.stdlib_module_names)
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in names}
    return {name: version for name, version in versions.items() if isinstance(version, str)}


def _current_digest(path: str) -> str | None:
    """None if the file is gone, as a library is that was loaded from a temporary file."""
    try:
        status = Path(path).stat()
        return _digest_at(path, status.st_mtime_ns, status.st_size)
    except OSError:
        return None


@cache
def _digest_at(path: str, modified: int, size: int) -> str:
    """`modified` and `size` only key the cache, so that a changed file is read again."""
    return sha256_of(Path(path))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
