"""Suite files: which cases to make, and with which inputs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from fpconform.base.toml_file import beside, boolean, is_toml, known_keys, read_toml, text
from fpconform.catalog.registry import OPERATIONS, find_operation, find_profile
from fpconform.harness.errors import InputError, located, look_up
from fpconform.model.cases import Operation
from fpconform.model.format_file import find_format, find_formats
from fpconform.model.formats import DRAFT, FORMATS, Format
from fpconform.model.profiles.profile import OCP
from fpconform.model.rounding import match_roundings
from fpconform.vectors.coverage import Coverage, find_coverage
from fpconform.vectors.groups import Group

DEFAULT_SUITE = "exhaustive"

Value = TypeVar("Value")

_CHOICES = ("op", "src", "src2", "dst", "profile", "rounding", "scale_format", "index")
_GROUP_KEYS = (*_CHOICES, "inputs", "on_request")


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    groups: tuple[Group, ...]

    def including(self, operations: Iterable[Operation]) -> "Suite":
        """A user's own operation that it lacks gets the inputs and roundings of its first group."""
        listed = {each for group in self.groups for each in group.operations}
        own = {each for each in operations if each.name not in OPERATIONS} - listed
        first = self.groups[0]
        added = Group(
            tuple(sorted(own, key=repr)), roundings=first.roundings, coverage=first.coverage
        )
        return replace(self, groups=(*self.groups, added))


def built_in_suites() -> dict[str, Path]:
    folder = Path(str(files("fpconform.suites")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_suite(name: str) -> Suite:
    """A built-in suite, or the one in a file."""
    built_in = built_in_suites()
    is_path = is_toml(name) or Path(name).name != name
    if is_path or (name.lower() not in built_in and Path(name).is_file()):
        return _read_suite(Path(name))
    return _read_suite(look_up("suite", name, built_in))


def match_operations(pattern: str) -> tuple[Operation, ...]:
    """The operation of that name, or all that match a pattern such as `scaling_*`.

    `*` alone stands for the default suite's operations, and `**` for every one.
    """
    if pattern == "*":
        return tuple(each for each in OPERATIONS.values() if each.by_default)
    found = [each for name, each in OPERATIONS.items() if fnmatchcase(name, pattern.lower())]
    return tuple(found or [find_operation(pattern)])


def _match_formats(pattern: str) -> tuple[Format, ...]:
    # A pattern in a user's suite keeps the formats that it had in the first release.
    formats = (FORMATS | DRAFT).values()
    found = [each for each in formats if fnmatchcase(each.name.lower(), pattern.lower())]
    return tuple(found or find_formats(pattern))


def _read_suite(path: Path) -> Suite:
    with located(path):
        entries = known_keys(read_toml(path), ("schema", "description", "cases"))
        tables = entries.get("cases")
        if not isinstance(tables, list) or not tables:
            raise InputError("a suite needs one or more [[cases]] tables")
        groups = []
        for number, table in enumerate(tables, 1):
            with located(f"[[cases]] number {number}"):
                groups.append(_read_group(known_keys(table, _GROUP_KEYS), path.parent))
        return Suite(path.stem, text(entries, "description", ""), tuple(groups))


def _read_group(entries: Mapping[str, Any], folder: Path) -> Group:
    def values(key: str, find: Callable[[Any], Value], kind: type = str) -> tuple[Value, ...]:
        if key not in entries:
            return ()
        items = entries[key] if isinstance(entries[key], list) else [entries[key]]
        if not items or any(type(item) is not kind for item in items):
            noun = "name" if kind is str else "number"
            raise InputError(f"{key} must be a {noun} or a list of {noun}s, not {entries[key]!r}")
        return tuple(find(beside(folder, item) if kind is str else item) for item in items)

    if "op" not in entries:
        raise InputError('op is missing; op = "*" asks for every operation')
    group = Group(
        operations=sum(values("op", match_operations), ()),
        sources=sum(values("src", _match_formats), ()),
        targets=sum(values("dst", _match_formats), ()),
        profiles=values("profile", find_profile),
        roundings=sum(values("rounding", match_roundings), ()),
        scale_formats=values("scale_format", find_format),
        indices=values("index", int, int),
        second_sources=sum(values("src2", _match_formats), ()),
        coverage=find_coverage(text(entries, "inputs", Coverage.EXHAUSTIVE.value)),
        on_request=boolean(entries, "on_request", default=False),
    )
    if not any(group.cases([OCP])):
        raise InputError("no operation has these types, roundings, scale formats and indices")
    return group
