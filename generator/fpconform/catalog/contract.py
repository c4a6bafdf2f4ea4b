"""What a run was held to: the user's own files, and the cases that a suite file requires."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from fpconform.catalog.definitions import Definitions
from fpconform.catalog.selection import Selection
from fpconform.catalog.suites import Suite, find_suite, match_operations
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case
from fpconform.model.format_file import find_formats
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import match_roundings


class Kind(StrEnum):
    SUITE = "suite"
    PROFILE = "profile"
    FORMAT = "format"
    INSTRUCTION = "instruction"


@dataclass(frozen=True)
class ContractFile:
    kind: Kind

    name: str
    """The name of what the file declares."""

    file: str
    sha256: str

    description: str = ""
    """A suite's own description."""


@dataclass(frozen=True)
class Contract:
    files: tuple[ContractFile, ...] = ()

    unselected: tuple[str, ...] = ()
    """The ids of the cases that a suite file requires, and that the run's options left out."""

    named: tuple[str, ...] = ()
    """The suites, operations, formats and roundings that the options name."""

    @classmethod
    def of(
        cls, selection: Selection, cases: Collection[Case], default_profiles: Sequence[Profile]
    ) -> Self:
        suites = {name: find_suite(name) for name in selection.suite}
        own = {name: suite for name, suite in suites.items() if suite.origin}
        selected = {case.id for case in cases}
        required = _required(Selection(tuple(own), profile=selection.profile), default_profiles)
        return cls(
            tuple(_files(list(own.values()), Definitions.used_by(cases))),
            tuple(case.id for case in required if case.id not in selected),
            tuple(dict.fromkeys(_named(selection))),
        )

    @classmethod
    def joined(cls, contracts: Sequence[Self]) -> Self:
        return cls(
            tuple(dict.fromkeys(file for contract in contracts for file in contract.files)),
            tuple(dict.fromkeys(case for contract in contracts for case in contract.unselected)),
            tuple(dict.fromkeys(name for contract in contracts for name in contract.named)),
        )

    def files_of(self, kind: Kind, name: str | None = None) -> list[ContractFile]:
        """A merged report may have several for one name, which differ in their comments."""
        return [file for file in self.files if file.kind is kind and name in (None, file.name)]


def _named(selection: Selection) -> Iterator[str]:
    yield from (find_suite(name).name for name in selection.suite)
    for pattern in selection.op:
        yield from (operation.name for operation in match_operations(pattern))
    for name in (*selection.src, *selection.src2, *selection.dst):
        yield from (kind.name for kind in find_formats(name))
    for roundings in map(match_roundings, selection.rounding):
        if len(roundings) == 1:  # `all` only asks which of them the backend has.
            yield roundings[0].value


def _required(selection: Selection, default_profiles: Sequence[Profile]) -> list[Case]:
    if not selection.suite:
        return []
    try:
        return [case for case, _ in selection.cases(default_profiles)]
    except InputError:
        return []  # Without the other options, these suites have no case under the profile.


def _files(suites: Sequence[Suite], own: Definitions) -> Iterator[ContractFile]:
    for suite in suites:
        if origin := suite.origin:
            yield ContractFile(
                Kind.SUITE, suite.name, **vars(origin), description=suite.description
            )
    origins = {
        Kind.PROFILE: {name: profile.origin for name, profile in own.profiles.items()},
        Kind.FORMAT: {name: declared.origin for name, declared in own.formats.items()},
        Kind.INSTRUCTION: {name: operation.origin for name, operation in own.operations.items()},
    }
    for kind, by_name in origins.items():
        for name, origin in by_name.items():
            if origin:
                yield ContractFile(kind, name, origin.file, origin.sha256)
