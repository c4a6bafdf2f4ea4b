"""A user's own formats, profiles and operations. Reports carry them, to find their cases again."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Self

from fpconform.catalog.registry import (
    OPERATIONS,
    PROFILES,
    instruction_from_table,
    instruction_table,
)
from fpconform.harness.calling import CaseNames
from fpconform.harness.errors import look_up
from fpconform.model.cases import Case, Operation
from fpconform.model.format_file import format_from_table, format_table
from fpconform.model.formats import BUILT_IN, Format, built_in_format, is_built_in
from fpconform.model.profiles.file import profile_from_table, profile_table
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import find_rounding


@dataclass(frozen=True)
class Definitions:
    formats: Mapping[str, Format] = field(default_factory=dict)
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    operations: Mapping[str, Operation] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        formats: Iterable[Format],
        profiles: Iterable[Profile],
        operations: Iterable[Operation] = (),
    ) -> Self:
        """Keep what is not built in. An operation brings its formats and its flags' operation."""
        own: dict[str, Operation] = {}
        for operation in operations:
            if operation.name not in OPERATIONS:
                own |= {half.name: half for half in operation.with_flags() or [operation]}
        formats = list(formats)
        for operation in own.values():
            formats += operation.sources + operation.targets
        return cls(
            {kind.name: kind for kind in formats if not is_built_in(kind.name)},
            {profile.name: profile for profile in profiles if profile.name not in PROFILES},
            own,
        )

    @classmethod
    def used_by(cls, cases: Collection[Case]) -> Self:
        formats = (side for case in cases for side in (case.source, case.target))
        return cls.of(formats, (case.profile for case in cases), (case.operation for case in cases))

    @classmethod
    def from_tables(cls, tables: Mapping[str, Mapping[str, object]]) -> Self:
        formats = [format_from_table(table, name) for name, table in tables["formats"].items()]
        known = cls.of(formats, ())

        def find(name: str) -> list[Format]:
            return [known.format(name)]

        profiles = [
            profile_from_table(table, PurePath(name), PROFILES, find)
            for name, table in tables["profiles"].items()
        ]
        declared = tables.get("operations", {}).items()
        operations = [instruction_from_table(table, name, find) for name, table in declared]
        return cls.of(formats, profiles, operations)

    def tables(self) -> dict[str, dict[str, Any]]:
        """Each definition as its TOML file would have it."""
        known = [*BUILT_IN, *self.formats]
        pairs = filter(None, (operation.with_flags() for operation in self.operations.values()))
        flags = [operation for _, operation in pairs]  # Their instructions declare them.
        return {
            "formats": {name: format_table(kind) for name, kind in self.formats.items()},
            "profiles": {
                name: profile_table(profile, known) for name, profile in self.profiles.items()
            },
            "operations": {
                name: instruction_table(operation)
                for name, operation in self.operations.items()
                if operation not in flags
            },
        }

    def format(self, name: str) -> Format:
        own = {key.lower(): kind for key, kind in self.formats.items()}
        return own.get(name.lower()) or built_in_format(name)

    def profile(self, name: str) -> Profile:
        return look_up("profile", name, {**PROFILES, **self.profiles}, "profiles")

    def case(self, names: CaseNames) -> Case:
        # Not `find_operation`: reading a report must not open a file that the report names.
        operation = look_up("operation", names.op, {**OPERATIONS, **self.operations}, "ops")
        scale = self.format(names.scale_format) if names.scale_format else None
        return Case(
            operation,
            self.format(names.src),
            self.format(names.dst),
            self.profile(names.profile),
            find_rounding(names.rounding),
            scale or operation.scale_formats[0],
            names.index,
            self.format(names.src2) if names.src2 else None,
        )
