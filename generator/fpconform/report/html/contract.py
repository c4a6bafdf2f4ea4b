"""The contract that a report states: its suites, its profiles, and the user's own definitions."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from fpconform.base.toml_text import toml_value
from fpconform.catalog.contract import ContractFile, Kind
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import PROFILES
from fpconform.check.results import Report
from fpconform.model.formats import DRAFT
from fpconform.model.policy import SWITCHES
from fpconform.model.profiles.profile import OCP, Profile
from fpconform.report.html.meanings import format_meaning, meanings


class Setting(NamedTuple):
    value: str
    """As a profile file spells it."""

    scope: str = ""
    """Such as "into f8E5M2". Empty for the value that holds elsewhere."""


class Difference(NamedTuple):
    """A switch that is not as in `ocp`, for some formats at least."""

    switch: str
    subject: str
    settings: list[Setting]
    in_ocp: str


@dataclass(frozen=True)
class StatedProfile:
    name: str

    profile: Profile | None
    """None if the report only names it."""

    is_own: bool
    differences: list[Difference]
    files: list[ContractFile]


class StatedFormats(NamedTuple):
    """The formats of one file, which has several if it declares a range of biases."""

    meanings: dict[str, str]
    files: list[ContractFile]


class StatedInstruction(NamedTuple):
    name: str

    keys: list[tuple[str, str, str]]
    """Each key of its file, with its value and what it decides."""

    files: list[ContractFile]


@dataclass(frozen=True)
class StatedContract:
    suites: list[ContractFile]
    profiles: list[StatedProfile]
    formats: list[StatedFormats]
    instructions: list[StatedInstruction]


def stated_contract(report: Report) -> StatedContract:
    own, files_of = report.definitions or Definitions(), report.run.contract.files_of
    used = {name for result in report.results for name in (result.src, result.src2, result.dst)}
    profiles = []
    for name in report.profiles or dict.fromkeys(result.profile for result in report.results):
        profile = own.profiles.get(name) or PROFILES.get(name)
        found = list(differences(profile, DRAFT.keys() - used)) if profile else []
        files = files_of(Kind.PROFILE, name)
        profiles.append(StatedProfile(name, profile, name not in PROFILES, found, files))
    formats: dict[tuple[str, ...], StatedFormats] = {}
    for name, declared in own.formats.items():
        files = files_of(Kind.FORMAT, name)
        stated = formats.setdefault(tuple(file.sha256 for file in files), StatedFormats({}, files))
        stated.meanings[name] = format_meaning(declared)
    instructions = [
        StatedInstruction(name, list(_keys(table)), files_of(Kind.INSTRUCTION, name))
        for name, table in own.tables()["operations"].items()
    ]
    return StatedContract(files_of(Kind.SUITE), profiles, list(formats.values()), instructions)


def differences(profile: Profile, ignored_formats: Collection[str]) -> Iterator[Difference]:
    sides = {"into": profile.overrides, "from": profile.source_overrides}
    for name, switch in SWITCHES.items():
        general, in_ocp = profile.policy.value(name), OCP.policy.value(name)
        formats: dict[tuple[str, str], list[str]] = {}
        for side, overrides in sides.items():
            for kind, changes in overrides.items():
                value = changes.get(name, general)
                # A result's value holds over a source's, even where it is the general one.
                is_exception = (
                    side == "into" and name in changes and _varies_by_source(profile, name)
                )
                if kind not in ignored_formats and (value != general or is_exception):
                    formats.setdefault((switch.spelling(value), side), []).append(kind)
        settings = [
            Setting(value, f"{side} {', '.join(kinds)}") for (value, side), kinds in formats.items()
        ]
        if general != in_ocp:
            settings.append(Setting(switch.spelling(general)))
        if settings:
            yield Difference(name, switch.subject, settings, switch.spelling(in_ocp))


def _varies_by_source(profile: Profile, switch: str) -> bool:
    general = profile.policy.value(switch)
    tables = profile.source_overrides.values()
    return any(changes.get(switch, general) != general for changes in tables)


def _keys(table: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    for key, value in table.items():
        yield key, _plain(value), meanings("instruction").get(key, "")


def _plain(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {_plain(member)}" for key, member in value.items())
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return value if isinstance(value, str) else toml_value(value)
