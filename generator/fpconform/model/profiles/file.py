"""A user's own profile: a TOML file that extends a built-in one."""

import os
import re
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from fpconform.base.toml_file import beside, known_keys, located, read_toml, text
from fpconform.harness.errors import InputError, look_up
from fpconform.model.formats import Format, find_format
from fpconform.model.policy import CHOICES
from fpconform.model.profiles.profile import Evidence, Profile

# A name becomes part of case ids, and so of file names and generated code.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,47}")
_HEADER = ("schema", "name", "extends", "source", "evidence", "formats")


def read_profile(path: str | os.PathLike[str], built_in: Mapping[str, Profile]) -> Profile:
    with located(path):
        entries = known_keys(read_toml(path), [*_HEADER, *CHOICES])
        name = text(entries, "name", Path(path).stem)
        if not _NAME.fullmatch(name):
            raise InputError(f"name {name!r} must be up to 48 letters, digits, '_', '.' or '-'")
        if name.lower() in built_in:
            raise InputError(f"name {name!r} belongs to a built-in profile; set another `name`")
        base = look_up("profile", text(entries, "extends"), built_in, "profiles")
        kinds = {each.value: each for each in Evidence}
        evidence = look_up("evidence", text(entries, "evidence", "documented"), kinds)
        source = text(entries, "source", Path(path).name)
        overrides = _overrides(entries.get("formats", {}), Path(path).parent)
        return base.extend(name, source, evidence, overrides, **_switches(entries))


def _overrides(tables: object, folder: Path) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, Mapping):
        raise InputError("formats must hold one table for each format, such as [formats.f8E5M2]")
    overrides: dict[str, dict[str, Any]] = {}
    for name, table in tables.items():
        with located(f"[formats.{name}]"):
            target = find_format(beside(folder, name))
            if target.name in overrides:
                raise InputError(f"{target.name} is given twice")
            entries = known_keys(table, [*CHOICES, "nan_bits"])
            overrides[target.name] = _switches(entries) | _nan_bits(entries, target)
    return overrides


def _switches(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {
        switch: look_up(f"value of {switch}", entries[switch], _by_name(choices))
        for switch, choices in CHOICES.items()
        if switch in entries
    }


def _by_name(choices: tuple[Enum | bool, ...]) -> dict[str, Enum | bool]:
    return {each.value if isinstance(each, Enum) else str(each).lower(): each for each in choices}


def _nan_bits(entries: Mapping[str, Any], target: Format) -> dict[str, Any]:
    if "nan_bits" not in entries:
        return {}
    bits = entries["nan_bits"]
    mask, low, high = target.nans
    if not (isinstance(bits, int) and 0 <= bits < 1 << target.bits and low <= bits & mask <= high):
        raise InputError(f"nan_bits must be a NaN of {target.name}, not {bits!r}")
    return {"nan_bits": bits}
