"""What tells one build of a backend from another."""

import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from fpconform.backends.calling import Adapter
from fpconform.harness.calling import Function
from fpconform.harness.errors import InputError


@dataclass(frozen=True)
class Build:
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of the backend's file and of the neighbours that it loads, by name."""

    tools: dict[str, str] = field(default_factory=dict)
    """Versions, by name."""

    options: dict[str, str] = field(default_factory=dict)
    """What it was made from, such as a pipeline. Its reproducer gets them."""


def build_of(function: Function) -> Build:
    if isinstance(function, Adapter):
        return Build(_hashes(function.files))
    module = inspect.getmodule(function)
    declared = getattr(function, "tools", None)
    if declared is not None and not isinstance(declared, Mapping):
        raise InputError("a backend's `tools` must map names to versions")
    tools = _library_versions(module) if declared is None else declared
    versions = {str(name): str(version) for name, version in tools.items()}
    files = [*_own_files(module), *map(Path, getattr(function, "fpconform_files", ()))]
    return Build(_hashes(files), versions, dict(getattr(function, "fpconform_options", {})))


def _imported(module: ModuleType | None) -> Iterator[ModuleType]:
    """The modules that it has imported, or has imported something from."""
    for value in list(vars(module).values()) if module else ():
        if inspect.ismodule(value):
            yield value
        elif inspect.isfunction(value) and value.__module__ in sys.modules:
            yield sys.modules[value.__module__]


def _file(module: ModuleType | None) -> Path | None:
    name = getattr(module, "__file__", None)
    return Path(name) if isinstance(name, str) and Path(name).is_file() else None


def _own_files(module: ModuleType | None) -> list[Path]:
    """The module's file, and the modules and libraries that are loaded from its folder."""
    own = _file(module)
    if not own:
        return []
    if own.parent.name.endswith("-packages"):  # Its neighbours are other people's.
        return [own]
    loaded = {*map(_file, list(sys.modules.values())), *_mapped_files()}
    return [own, *sorted(each for each in loaded - {own} if each and each.parent == own.parent)]


def _mapped_files() -> list[Path]:
    maps = Path("/proc/self/maps")  # Only Linux has it.
    lines = maps.read_text(errors="replace").splitlines() if maps.exists() else []
    paths = {Path(line[line.index("/") :]) for line in lines if " r-xp " in line and "/" in line}
    return [path for path in paths if path.is_file()]


def _library_versions(module: ModuleType | None) -> dict[str, object]:
    packages = {each.__name__.partition(".")[0] for each in _imported(module)}
    names = sorted(packages - sys.stdlib_module_names)
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in names}
    return {name: version for name, version in versions.items() if isinstance(version, str)}


def _hashes(paths: Iterable[Path]) -> dict[str, str]:
    return {path.name: sha256_of(path) for path in paths}


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
