"""Suite files: which cases to make, and with which inputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from fpconform.base.origin import Origin
from fpconform.base.toml_file import beside, boolean, is_toml, known_keys, read_toml, text
from fpconform.catalog.registry import OPERATIONS, find_operation, find_profile
from fpconform.harness.errors import InputError, located, look_up
from fpconform.model.cases import Case, Operation
from fpconform.model.format_file import find_format, find_formats
from fpconform.model.formats import DRAFT, FORMATS, Format
from fpconform.model.profiles.profile import OCP
from fpconform.model.rounding import match_roundings
from fpconform.vectors.coverage import Coverage, find_coverage
from fpconform.vectors.groups import Group

DEFAULT_SUITE = "exhaustive"

Value = TypeVar("Value")

_OF_A_CASE = {
    "op": "operation",
    "src": "source",
    "src2": "second_source",
    "dst": "target",
    "profile": "profile",
    "rounding": "rounding",
    "scale_format": "scale_format",
    "index": "index",
}
"""The field of a case that each key of a [[cases]] table chooses."""

_GROUP_KEYS = (*_OF_A_CASE, "inputs", "on_request")


class _Listed(NamedTuple):
    """One value in a [[cases]] table, and all that it stands for."""

    key: str
    written: str
    meanings: tuple[object, ...]

    def selects(self, case: Case) -> bool:
        return getattr(case, _OF_A_CASE[self.key]) in self.meanings


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    groups: tuple[Group, ...]

    listed: tuple[tuple[_Listed, ...], ...] = ()
    """The values that its file gives for each group."""

    origin: Origin | None = field(default=None, compare=False, repr=False)
    """The file that declares it, if it is a user's own."""

    def selected_nothing(self) -> Iterator[str]:
        """A line for each value that gives no case with the others of its [[cases]] table."""
        for number, (group, values) in enumerate(zip(self.groups, self.listed, strict=False), 1):
            unused = list(values)
            for case in group.cases([OCP]):
                if any(value.selects(case) for value in unused) and not case.unsupported_reason:
                    unused = [value for value in unused if not value.selects(case)]
                if not unused:
                    break
            place = f"[[cases]] number {number} of the suite {self.name}"
            for value in unused:
                yield f"{value.key} {value.written} selected nothing, in {place}"


def built_in_suites() -> dict[str, Path]:
    folder = Path(str(files("fpconform.suites")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_suite(name: str) -> Suite:
    """A built-in suite, or the one in a file."""
    built_in = built_in_suites()
    is_path = is_toml(name) or Path(name).name != name
    if is_path or (name.lower() not in built_in and Path(name).is_file()):
        return replace(_read_suite(Path(name)), origin=Origin.of(name))
    return _read_suite(look_up("suite", name, built_in))


def match_operations(pattern: str) -> tuple[Operation, ...]:
    """The operation of that name, or all that match a pattern such as `scaling_*`.

    `*` alone stands for the default suite's operations, and `**` for every one.
    """
    if pattern == "*":
        return tuple(operation for operation in OPERATIONS.values() if operation.by_default)
    found = [
        operation for name, operation in OPERATIONS.items() if fnmatchcase(name, pattern.lower())
    ]
    if found:
        return tuple(found)
    named = find_operation(pattern)
    # An instruction's file stands for all that it declares, so that its flags are not forgotten.
    pair = named.with_flags() if is_toml(pattern) else None
    return pair if pair and named == pair[0] else (named,)


def _match_formats(pattern: str) -> tuple[Format, ...]:
    # A pattern in a user's suite keeps the formats that it had in the first release.
    formats = (FORMATS | DRAFT).values()
    found = [kind for kind in formats if fnmatchcase(kind.name.lower(), pattern.lower())]
    return tuple(found or find_formats(pattern))


def _read_suite(path: Path) -> Suite:
    with located(path):
        entries = known_keys(read_toml(path), ("schema", "description", "cases"))
        tables = entries.get("cases")
        if not isinstance(tables, list) or not tables:
            raise InputError("a suite needs one or more [[cases]] tables")
        groups, listed = [], []
        for number, table in enumerate(tables, 1):
            with located(f"[[cases]] number {number}"):
                group, values = _read_group(known_keys(table, _GROUP_KEYS), path.parent)
            groups.append(group)
            listed.append(values)
        return Suite(path.stem, text(entries, "description", ""), tuple(groups), tuple(listed))


def _read_group(entries: Mapping[str, Any], folder: Path) -> tuple[Group, tuple[_Listed, ...]]:
    listed: list[_Listed] = []

    def values(
        key: str, find: Callable[[Any], Iterable[Value]], kind: type = str
    ) -> tuple[Value, ...]:
        if key not in entries:
            return ()
        items = entries[key] if isinstance(entries[key], list) else [entries[key]]
        if not items or any(type(item) is not kind for item in items):
            noun = "name" if kind is str else "number"
            raise InputError(f"{key} must be a {noun} or a list of {noun}s, not {entries[key]!r}")
        found: list[Value] = []
        for item in items:
            meanings = tuple(find(beside(folder, item) if kind is str else item))
            listed.append(_Listed(key, str(item), meanings))
            found += meanings
        return tuple(found)

    if "op" not in entries:
        raise InputError('op is missing; op = "*" asks for the default operations')
    group = Group(
        operations=values("op", match_operations),
        sources=values("src", _match_formats),
        targets=values("dst", _match_formats),
        profiles=values("profile", lambda name: [find_profile(name)]),
        roundings=values("rounding", match_roundings),
        scale_formats=values("scale_format", lambda name: [find_format(name)]),
        indices=values("index", lambda index: [index], int),
        second_sources=values("src2", _match_formats),
        coverage=find_coverage(text(entries, "inputs", Coverage.EXHAUSTIVE.value)),
        on_request=boolean(entries, "on_request", default=False),
    )
    if not any(group.cases([OCP])):
        raise InputError("no operation has these types, roundings, scale formats and indices")
    return group, tuple(listed)
