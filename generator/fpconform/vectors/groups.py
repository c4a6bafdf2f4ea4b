"""A group is one [[cases]] table of a suite: choices that multiply out into cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

from fpconform.model.cases import Case, Operation
from fpconform.model.formats import Format
from fpconform.model.profiles import Profile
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
    coverage: Coverage = Coverage.EXHAUSTIVE

    def cases(self, default_profiles: Sequence[Profile]) -> Iterator[Case]:
        """The cases, those with an obstacle too."""
        for operation in self.operations:
            profiles = self.profiles or operation.default_profiles(default_profiles)
            roundings = _among(self.roundings or operation.roundings[:1], operation.roundings)
            scales = _among(
                self.scale_formats or operation.scale_formats[:1], operation.scale_formats
            )
            for source, target in product(
                self.sources or operation.sources, self.targets or operation.targets
            ):
                if not operation.accepts(source, target):
                    continue
                indices = operation.indices(source, target) or [0]
                for profile, rounding, scale, index in product(
                    profiles,
                    roundings,
                    scales,
                    _among(self.indices or indices, indices),
                ):
                    yield Case(operation, source, target, profile, rounding, scale, index)


def _among(wanted: Sequence[Value], possible: Sequence[Value]) -> list[Value]:
    return [each for each in wanted if each in possible]
