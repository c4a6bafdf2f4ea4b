"""A case is an operation with everything fixed that changes an answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Operands
from fpconform.harness.errors import InputError
from fpconform.model.conversion import Conversion, ScaleUse
from fpconform.model.formats import F8E8M0FNU, Format
from fpconform.model.layout import Layout
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding


class CaseNames(NamedTuple):
    """A case as backends and files see it. Absent strings are empty; an absent index is 0."""

    id: str
    op: str
    src: str
    dst: str
    profile: str
    rounding: str
    scale_format: str
    index: int  # type: ignore[assignment]  # Hides tuple.index, which nothing needs.


@dataclass(frozen=True, kw_only=True)
class Operation(ABC):
    """What every kind of operation declares, and what it must be able to say of a case."""

    name: str
    summary: str
    sources: tuple[Format, ...]
    targets: tuple[Format, ...]
    roundings: tuple[Rounding, ...] = (Rounding.NEAREST_EVEN,)
    scale_use: ScaleUse = ScaleUse.NONE
    scale_formats: tuple[Format, ...] = (F8E8M0FNU,)  # The first is its own.

    @property
    def widens(self) -> bool:
        return not self.targets[0].is_narrow

    def accepts(self, source: Format, target: Format) -> bool:
        return source in self.sources and target in self.targets

    def roundings_into(self, target: Format) -> tuple[Rounding, ...]:
        """The first is its own."""
        return self.roundings

    def indices(self, source: Format, target: Format) -> range:
        """The values of its index; empty if it has none."""
        return range(0)

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        """Its profiles when none is named, given those of the backend or of the form of output."""
        return preferred

    def obstacle(self, case: "Case") -> str | None:
        """Why the case's profile does not have this operation, if it does not."""
        return None

    def conversion(self, case: "Case") -> Conversion:
        """What happens to one element."""
        policy = case.profile.policy_for(case.target)
        return Conversion(
            case.source, case.target, policy, case.rounding, self.scale_use, case.scale_format
        )

    @abstractmethod
    def layout(self, case: "Case") -> Layout: ...

    @abstractmethod
    def evaluate(self, case: "Case", operands: Operands) -> Expected:
        """The answers for operands that fit the layout."""

    @abstractmethod
    def element_operands(self, case: "Case", operands: Operands) -> Operands:
        """The `x`, `scale` and `seed` that each result is made from, in the results' shape."""


@dataclass(frozen=True)
class Case:
    operation: Operation
    source: Format
    target: Format
    profile: Profile
    rounding: Rounding
    scale_format: Format
    index: int = 0

    def __post_init__(self) -> None:
        operation = self.operation
        if not operation.accepts(self.source, self.target):
            raise InputError(
                f"{operation.name} does not convert {self.source.name} to {self.target.name}: "
                f"it is for {operation.summary}"
            )
        if self.rounding not in operation.roundings_into(self.target):
            known = ", ".join(each.value for each in operation.roundings_into(self.target))
            raise InputError(f"{operation.name} has no rounding {self.rounding.value}: use {known}")
        if self.scale_format not in operation.scale_formats:
            known = " or ".join(each.name for each in operation.scale_formats)
            hint = "has no scale" if operation.scale_use is ScaleUse.NONE else f"takes {known}"
            raise InputError(f"{operation.name} {hint}, so not {self.scale_format.name} scales")
        indices = operation.indices(self.source, self.target)
        if self.index not in (indices or [0]):
            hint = f"takes 0 to {indices[-1]} for these types" if indices else "has none"
            raise InputError(f"index {self.index} is out of range: {operation.name} {hint}")

    @property
    def has_index(self) -> bool:
        return bool(self.operation.indices(self.source, self.target))

    @cached_property
    def names(self) -> CaseNames:
        own_scale = self.scale_format == self.operation.scale_formats[0]
        parts = (
            self.operation.name,
            self.source.name,
            self.target.name,
            self.profile.name,
            self.rounding.value,
            "" if own_scale else self.scale_format.name,
        )
        identifier = "-".join(filter(None, parts)) + (f"-i{self.index}" if self.has_index else "")
        return CaseNames(identifier, *parts, self.index)

    @property
    def id(self) -> str:
        return self.names.id

    @cached_property
    def layout(self) -> Layout:
        return self.operation.layout(self)

    @cached_property
    def conversion(self) -> Conversion:
        return self.operation.conversion(self)

    def evaluate(self, operands: Operands) -> Expected:
        return self.operation.evaluate(self, operands)
