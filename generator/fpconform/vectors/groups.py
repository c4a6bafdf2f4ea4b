"""A group is one [[cases]] table of a suite: choices that multiply out into cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

from fpconform.model.cases import Case, Operation
from fpconform.model.formats import DRAFT, Format
from fpconform.model.profiles.p3109 import P3109, P3109_PROFILES
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding
from fpconform.vectors.coverage import Coverage

Value = TypeVar("Value")


@dataclass(frozen=True)
class Group:
    """Every case that these choices allow. An empty choice leaves it to the operation."""

    operations: tuple[Operation, ...] = ()
    sources: tuple[Format, ...] = ()
    targets: tuple[Format, ...] = ()
    profiles: tuple[Profile, ...] = ()
    roundings: tuple[Rounding, ...] = ()
    scale_formats: tuple[Format, ...] = ()
    indices: tuple[int, ...] = ()
    second_sources: tuple[Format, ...] = ()
    coverage: Coverage = Coverage.EXHAUSTIVE
    on_request: bool = False
    """Whether a selection has only those of its operations that an option asks for."""

    also: tuple[Format, ...] = ()
    """Further formats, for any side of an operation that takes them."""

    requested_targets: tuple[Format, ...] = ()
    """The targets that an option names, for the operations that have them only on request."""

    def cases(self, preferred: Sequence[Profile]) -> Iterator[Case]:
        """The cases, even those that their profile does not support."""
        for operation, source, target in self.signatures():
            yield from self.cases_of(operation, source, target, preferred)

    def signatures(self) -> Iterator[tuple[Operation, Format, Format]]:
        """Each operation, with each source and target that it accepts."""
        for operation in self.operations:
            sources = (self.sources or operation.sources) + self.also
            requested = _among(self.requested_targets, operation.targets_on_request)
            targets = (self.targets or (*operation.targets, *requested)) + self.also
            for source, target in product(sources, targets):
                if operation.accepts(source, target):
                    yield operation, source, target

    def cases_of(
        self, operation: Operation, source: Format, target: Format, preferred: Sequence[Profile]
    ) -> Iterator[Case]:
        roundings, scales = operation.roundings_into(target), operation.scale_formats
        indices = operation.indices(source, target) or [0]
        for profile in self.profiles or default_profiles(operation, source, target, preferred):
            wanted = self.roundings or [operation.default_rounding(source, target, profile)]
            for choice in product(
                _among(wanted, roundings),
                _among(self.scale_formats or scales[:1], scales),
                _among(self.indices or indices, indices),
                self._second_sources(operation, source),
            ):
                yield Case(operation, source, target, profile, *choice)

    def _second_sources(self, operation: Operation, source: Format) -> Sequence[Format | None]:
        usual = operation.second_sources(source)
        if not usual:
            return [] if self.second_sources else [None]
        return _among(self.second_sources or usual, operation.sources)


def _among(wanted: Sequence[Value], possible: Sequence[Value]) -> list[Value]:
    return [value for value in wanted if value in possible]


def default_profiles(
    operation: Operation, source: Format, target: Format, preferred: Sequence[Profile]
) -> Sequence[Profile]:
    """A case's profiles when none is named. A draft format gets one whose name says "draft"."""
    if source.name in DRAFT or target.name in DRAFT:
        return [profile for profile in preferred if profile in P3109_PROFILES] or [P3109]
    return operation.default_profiles(preferred)
