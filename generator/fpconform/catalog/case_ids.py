"""Finds a case again from its id."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import OPERATIONS
from fpconform.harness.calling import CaseNames
from fpconform.harness.errors import InputError
from fpconform.model.cases import SECOND_SOURCE, Case
from fpconform.model.formats import FORMATS
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


def _id_pattern(own: Iterable[str]) -> re.Pattern[str]:
    # Only a profile's name has hyphens, and the rounding marks where it ends.
    return re.compile(
        rf"(?<![a-z0-9])(?P<op>{_any_of([*OPERATIONS, *own])})-(?P<src>\w+)-(?P<dst>\w+)"
        rf"-(?P<profile>[\w.-]+)-(?P<rounding>{_any_of(mode.value for mode in Rounding)})"
        rf"(?:-(?P<scale_format>{_any_of(FORMATS)}))?(?:-i(?P<index>\d{{1,9}}))?"
        rf"(?:{SECOND_SOURCE}(?P<src2>{_any_of(FORMATS)}))?(?![a-z0-9])",
        re.IGNORECASE | re.ASCII,
    )


def id_within(text: str, operations: Iterable[str] = ()) -> str | None:
    """The first case id in the text. `operations` has the names of the user's own operations."""
    found = _id_pattern(operations).search(text)
    return found[0] if found else None


def case_of(identifier: str, own: Definitions, instead: Profile | None = None) -> Case:
    """The case with this id; under the profile `instead`, if that is given."""
    found = _id_pattern(own.operations).fullmatch(identifier.strip())
    if not found:
        hint = "see `fpconform list cases` (for your own instruction, pass --op FILE.toml)"
        raise InputError(f"{identifier!r} is not a case id; {hint}")
    parts = found.groupdict("")
    index = parts.pop("index")
    names = CaseNames(found[0], **parts, index=int(index or 0))
    if instead:
        names = replace(names, profile=instead.name)
        own = replace(own, profiles={instead.name: instead})
    _require(own.profile, names.profile, "--profile")
    _require(own.format, names.src, "--format")
    _require(own.format, names.dst, "--format")
    case = own.case(names)
    if case.has_index and not index:
        raise InputError(f"{identifier} needs an index, as in {case.id}")
    if case.unsupported_reason:
        raise InputError(case.unsupported_reason)
    return case


def _require(find: Callable[[str], object], name: str, option: str) -> None:
    try:
        find(name)
    except InputError as error:
        raise InputError(f"{error} (for your own, pass {option} FILE.toml)") from None
