"""A user's own profile: a TOML file that extends a built-in one."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

from fpconform.base.toml_file import beside, known_keys, read_toml, text
from fpconform.harness.errors import InputError, located, look_up
from fpconform.model.format_file import find_formats
from fpconform.model.formats import Format
from fpconform.model.policy import SWITCHES
from fpconform.model.policy.choices import AS_DROPPED, SeedRule
from fpconform.model.policy.declaration import setting
from fpconform.model.profiles.profile import Profile, Provenance

_Find = Callable[[str], Iterable[Format]]

# A name becomes part of case ids, and so of file names and generated code.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,47}")
_HEADER = ("schema", "name", "extends", "source", "evidence", "formats")
_EVERYWHERE = [name for name, switch in SWITCHES.items() if not switch.takes_code]


def read_profile(path: str | os.PathLike[str], built_in: Mapping[str, Profile]) -> Profile:
    file = Path(path)
    with located(path):
        return profile_from_table(
            read_toml(path), file, built_in, lambda name: find_formats(beside(file.parent, name))
        )


def profile_from_table(
    table: object, file: PurePath, built_in: Mapping[str, Profile], find: _Find
) -> Profile:
    """`file` gives the default name and source, and `find` the formats that the table names."""
    entries = known_keys(table, [*_HEADER, *SWITCHES])
    if codes := sorted(entries.keys() - {*_HEADER, *_EVERYWHERE}):
        raise InputError(f"{codes[0]} is one format's code: put it in a [formats.NAME] table")
    name = text(entries, "name", file.stem)
    if not _NAME.fullmatch(name):
        raise InputError(f"name {name!r} must be up to 48 letters, digits, '_', '.' or '-'")
    if name.lower() in built_in:
        raise InputError(f"name {name!r} belongs to a built-in profile; set another `name`")
    base = look_up("profile", text(entries, "extends"), built_in, "profiles")
    kinds = {each.value: each for each in Provenance}
    evidence = look_up("evidence", text(entries, "evidence", "documented"), kinds)
    source = text(entries, "source", file.name)
    overrides = _overrides(entries.get("formats", {}), find)
    switches = _switches(entries)
    _imply_seed_rule(switches, base.policy.seed_rule)
    for changes in overrides.values():
        _imply_seed_rule(changes, switches.get("seed_rule", base.policy.seed_rule))
    return base.extend(name, source, evidence, overrides, **switches)


def _imply_seed_rule(switches: dict[str, Any], inherited: SeedRule) -> None:
    """Under `either`, a count of seed bits would be ignored. Alone, it means the top ones."""
    if inherited is SeedRule.EITHER and switches.get("seed_bits", AS_DROPPED) != AS_DROPPED:
        switches.setdefault("seed_rule", SeedRule.TOP_BITS)


def profile_table(profile: Profile, formats: Collection[str]) -> dict[str, Any]:
    """The profile as a table that `profile_from_table` reads, with these formats' overrides."""
    overrides = {
        name: {switch: setting(value) for switch, value in changes.items()}
        for name, changes in profile.overrides.items()
        if name in formats
    }
    return {
        "name": profile.name,
        "extends": profile.base,
        "source": profile.source,
        "evidence": profile.evidence.value,
        **{name: setting(getattr(profile.policy, name)) for name in _EVERYWHERE},
        "formats": overrides,
    }


def _overrides(tables: object, find: _Find) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, Mapping):
        raise InputError("formats must hold one table for each format, such as [formats.f8E5M2]")
    overrides: dict[str, dict[str, Any]] = {}
    for name, table in tables.items():
        with located(f"[formats.{name}]"):
            for target in find(name):
                if target.name in overrides:
                    raise InputError(f"{target.name} is given twice")
                entries = known_keys(table, SWITCHES)
                codes = entries.keys() - _EVERYWHERE
                overrides[target.name] = _switches(entries) | {
                    switch: _nan_code(switch, entries[switch], target) for switch in codes
                }
    return overrides


def _switches(entries: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name in _EVERYWHERE:
        if name in entries:
            switch = SWITCHES[name]
            choices = {switch.spelling(each): each for each in switch.choices}
            values[name] = look_up(f"value of {name}", entries[name], choices)
    return values


def _nan_code(switch: str, bits: object, target: Format) -> int:
    mask, low, high = target.nans
    if not (type(bits) is int and 0 <= bits < 1 << target.bits and low <= bits & mask <= high):
        raise InputError(f"{switch} must be a NaN of {target.name}, not {bits!r}")
    return bits
