"""A user's own profile: a TOML file that extends a built-in one."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from fpconform.base.toml_file import beside, known_keys, read_toml, text
from fpconform.harness.errors import InputError, located, look_up
from fpconform.model.decimals import float_value
from fpconform.model.format_file import find_formats
from fpconform.model.formats import F32, Format
from fpconform.model.policy import SWITCHES
from fpconform.model.policy.choices import AS_DROPPED, SeedRule
from fpconform.model.policy.declaration import setting
from fpconform.model.profiles.format_tables import BOTH, FROM, INTO, require_effect
from fpconform.model.profiles.profile import Profile, Provenance

_Find = Callable[[str], Iterable[Format]]
_Overrides = dict[str, dict[str, Any]]

# A name becomes part of case ids, and so of file names and generated code.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,47}")
_HEADER = ("schema", "name", "extends", "vendor", "source", "evidence", BOTH, INTO, FROM)
# The `source` that `audit` wrote up to release 0.2, whose [formats] tables describe results alone.
_AUDITED_BY_RESULT = re.compile("The answers of .* to `fpconform audit`")


def read_profile(path: str | os.PathLike[str], built_in: Mapping[str, Profile]) -> Profile:
    file = Path(path)
    with located(path):
        return profile_from_table(
            read_toml(path),
            file,
            built_in,
            lambda name: find_formats(beside(file.parent, name)),
            strict=True,
        )


def profile_from_table(
    table: object,
    file: PurePath,
    built_in: Mapping[str, Profile],
    find: _Find,
    *,
    strict: bool = False,
) -> Profile:
    """`file` gives the default name and source, and `find` the formats that the table names.

    `strict` refuses a switch that would have no effect. A report's copy of a profile may have some.
    """
    entries = known_keys(table, [*_HEADER, *SWITCHES])
    if codes := sorted(entries.keys() & _code_switches()):
        raise InputError(f"{codes[0]} is one format's code: put it in a [formats.NAME] table")
    name = text(entries, "name", file.stem)
    if not _NAME.fullmatch(name):
        raise InputError(f"name {name!r} must be up to 48 letters, digits, '_', '.' or '-'")
    if name.lower() in built_in:
        raise InputError(f"name {name!r} belongs to a built-in profile; set another `name`")
    base = look_up("profile", text(entries, "extends"), built_in, "profiles")
    base = replace(base, vendor=text(entries, "vendor", ""))
    kinds = {kind.value: kind for kind in Provenance}
    evidence = look_up("evidence", text(entries, "evidence", "documented"), kinds)
    source = text(entries, "source", file.name)
    switches = _switches(entries)
    _imply_seed_rule(switches, base.policy.seed_rule)
    plain = base.extend(name, source, evidence, **switches)
    audited = bool(_AUDITED_BY_RESULT.fullmatch(source))
    of_results: _Overrides = {}
    of_sources: _Overrides = {}
    for side in (BOTH, INTO, FROM):  # [into] and [from] come last, so they win over [formats].
        for kind, changes in _format_tables(side, entries.get(side, {}), find):
            if strict:
                with located(f"[{side}.{kind.name}]"):
                    require_effect(side, kind, changes, plain.policy_for(kind))
            if side != FROM:
                _imply_seed_rule(changes, plain.policy.seed_rule)
                of_results.setdefault(kind.name, {}).update(changes)
            is_for_sources = side == FROM or (side == BOTH and not audited)
            if is_for_sources and (by_source := _by_source(changes)):
                of_sources.setdefault(kind.name, {}).update(by_source)
    profile = base.extend(name, source, evidence, of_results, **switches)
    if not of_sources:
        return profile
    # Users' results files hold the inputs that the profile chooses without its source overrides.
    return replace(profile, source_overrides=of_sources, released=profile.released or profile)


def _by_source(changes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in changes.items() if SWITCHES[name].by_source}


def _imply_seed_rule(switches: dict[str, Any], inherited: SeedRule) -> None:
    """Under `either`, a count of seed bits would be ignored. Alone, it means the top ones."""
    if inherited is SeedRule.EITHER and switches.get("seed_bits", AS_DROPPED) != AS_DROPPED:
        switches.setdefault("seed_rule", SeedRule.TOP_BITS)


def profile_table(profile: Profile, formats: Collection[str]) -> dict[str, Any]:
    """The profile as a table that `profile_from_table` reads, with these formats' overrides."""

    def tables(overrides: Mapping[str, Mapping[str, Any]]) -> _Overrides:
        return {
            name: {switch: setting(value) for switch, value in changes.items()}
            for name, changes in overrides.items()
            if name in formats
        }

    settings = profile.policy.settings().items()
    of_results = tables(profile.overrides)
    one_sided = {name: _by_source(changes) for name, changes in of_results.items()}
    sides = {
        INTO: {name: changes for name, changes in one_sided.items() if changes},
        FROM: tables(profile.source_overrides),
    }
    return {
        "name": profile.name,
        "extends": profile.base,
        **({"vendor": profile.vendor} if profile.vendor else {}),
        "source": profile.source,
        "evidence": profile.evidence.value,
        **{name: value for name, value in settings if not SWITCHES[name].takes_code},
        BOTH: {
            name: {switch: changes[switch] for switch in changes if switch not in one_sided[name]}
            for name, changes in of_results.items()
        },
        **{side: found for side, found in sides.items() if found},
    }


def _format_tables(
    side: str, tables: object, find: _Find
) -> Iterable[tuple[Format, dict[str, Any]]]:
    if not isinstance(tables, Mapping):
        raise InputError(f"{side} must hold one table for each format, such as [{side}.f8E5M2]")
    found: dict[str, tuple[Format, dict[str, Any]]] = {}
    for name, table in tables.items():
        with located(f"[{side}.{name}]"):
            for kind in find(name):
                if kind.name in found:
                    raise InputError(f"{kind.name} is given twice")
                entries = known_keys(table, SWITCHES)
                codes = entries.keys() & _code_switches()
                nans = {switch: _nan_code(switch, entries[switch], kind) for switch in codes}
                found[kind.name] = kind, _switches(entries) | nans
    return found.values()


def _switches(entries: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, switch in SWITCHES.items():
        if name not in entries or switch.takes_code:
            continue
        choices = {switch.spelling(value): value for value in switch.choices}
        if switch.takes_number and str(entries[name]).strip().lower() not in choices:
            values[name] = _number(name, entries[name])
        else:
            values[name] = _choice(name, entries[name], choices)
    return values


def _choice(switch: str, value: Any, choices: Mapping[str, Any]) -> Any:
    """For a wrong number the message gives the range, since a similar spelling is no help."""
    numbers = sorted(choice for choice in choices.values() if type(choice) is int)
    if type(value) in (int, float) and numbers and str(value) not in choices:
        has_gaps = numbers[-1] - numbers[0] >= len(numbers)
        if has_gaps:
            wanted = " or ".join(map(str, numbers))
        else:
            wanted = f"a whole number from {numbers[0]} to {numbers[-1]}"
        raise InputError(f"unknown value of {switch} {value!r}; use {wanted}")
    return look_up(f"value of {switch}", value, choices)


def _number(switch: str, value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= float_value(F32, F32.largest):
        raise InputError(f"{switch} must be a finite number from 0 up, such as 1e-4, not {value!r}")
    return float(value)


def _code_switches() -> set[str]:
    return {name for name, switch in SWITCHES.items() if switch.takes_code}


def _nan_code(switch: str, bits: object, target: Format) -> int:
    mask, low, high = target.nans
    if not (type(bits) is int and 0 <= bits < 1 << target.bits and low <= (bits & mask) <= high):
        raise InputError(f"{switch} must be a NaN of {target.name}, not {bits!r}")
    return bits
