"""Finds a case again from the names that backends and files know it by."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from fpconform.model.cases import Case, CaseNames
from fpconform.model.catalog import OPERATIONS, find_operation
from fpconform.model.errors import InputError, look_up
from fpconform.model.formats import FORMATS, find_format
from fpconform.model.layout import Layout
from fpconform.model.profiles import OCP, Profile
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


@cache
def layout_of(names: CaseNames) -> Layout:
    # A user's own profile cannot be found by name, and no layout depends on the profile.
    return _case(names, OCP).layout


def id_within(text: str) -> str | None:
    found = _ID.search(text)
    return found[0] if found else None


def case_of(identifier: str, profiles: Mapping[str, Profile], instead: Profile | None) -> Case:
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
    case = _case(names, profile)
    if case.has_index and not index:
        raise InputError(f"{identifier} needs an index, as in {case.id}")
    if obstacle := case.operation.obstacle(case):
        raise InputError(obstacle)
    return case


def _case(names: CaseNames, profile: Profile) -> Case:
    operation = find_operation(names.op)
    source, target = find_format(names.src), find_format(names.dst)
    scale = find_format(names.scale_format) if names.scale_format else operation.scale_formats[0]
    rounding = find_rounding(names.rounding)
    return Case(operation, source, target, profile, rounding, scale, names.index)
