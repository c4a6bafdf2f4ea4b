"""Finds a case again from the names that backends and files know it by."""

import re
from collections.abc import Iterable, Mapping

from fpconform.catalog.registry import OPERATIONS, find_operation
from fpconform.harness.errors import InputError, look_up
from fpconform.model.cases import Case, CaseNames
from fpconform.model.formats import FORMATS, Format, find_format
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding, find_rounding


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


# Only a profile's name has hyphens, and the rounding marks where it ends.
_ID = re.compile(
    rf"(?<![a-z0-9])(?P<op>{_any_of(OPERATIONS)})-(?P<src>\w+)-(?P<dst>\w+)-(?P<profile>[\w.-]+)"
    rf"-(?P<rounding>{_any_of(each.value for each in Rounding)})"
    rf"(?:-(?P<scale_format>{_any_of(FORMATS)}))?(?:-i(?P<index>\d{{1,9}}))?(?![a-z0-9])",
    re.IGNORECASE | re.ASCII,
)


def id_within(text: str) -> str | None:
    found = _ID.search(text)
    return found[0] if found else None


def case_of(
    identifier: str,
    profiles: Mapping[str, Profile],
    instead: Profile | None,
    own_formats: Iterable[Format] = (),
) -> Case:
    """The case with this id, under one of `profiles` or, if it is given, under `instead`."""
    found = _ID.fullmatch(identifier.strip())
    if not found:
        raise InputError(f"{identifier!r} is not a case id; see `fpconform list cases`")
    parts = found.groupdict("")
    index = parts.pop("index")
    names = CaseNames(identifier, **parts, index=int(index or 0))
    try:
        profile = instead or look_up("profile", names.profile, profiles, "profiles")
    except InputError as error:
        raise InputError(f"{error} (for your own, pass --profile FILE.toml)") from None
    case = _case(names, profile, {each.name.lower(): each for each in own_formats})
    if case.has_index and not index:
        raise InputError(f"{identifier} needs an index, as in {case.id}")
    if obstacle := case.operation.obstacle(case):
        raise InputError(obstacle)
    return case


def _case(names: CaseNames, profile: Profile, own_formats: Mapping[str, Format]) -> Case:
    operation = find_operation(names.op)
    try:
        source, target = (
            own_formats.get(name.lower()) or find_format(name) for name in (names.src, names.dst)
        )
    except InputError as error:
        raise InputError(f"{error} (for your own, pass --format FILE.toml)") from None
    scale = find_format(names.scale_format) if names.scale_format else operation.scale_formats[0]
    rounding = find_rounding(names.rounding)
    return Case(operation, source, target, profile, rounding, scale, names.index)
