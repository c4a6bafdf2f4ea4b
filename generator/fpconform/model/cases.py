"""A case is an operation with everything fixed that changes an answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Operands
from fpconform.harness.calling import SECOND_SOURCE, BackendCase, CaseNames
from fpconform.harness.errors import InputError
from fpconform.model.conversion import Conversion
from fpconform.model.encode import saturates
from fpconform.model.formats import F8E8M0FNU, Format
from fpconform.model.layout import Layout
from fpconform.model.policy.choices import ScaleUse
from fpconform.model.profiles.profile import OCP, Profile
from fpconform.model.rounding import Rounding


@dataclass(frozen=True, kw_only=True)
class Operation(ABC):
    """What every kind of operation declares, and what it must be able to say of a case."""

    name: str
    summary: str
    sources: tuple[Format, ...]
    targets: tuple[Format, ...]
    roundings: tuple[Rounding, ...] = (Rounding.NEAREST_EVEN,)
    scale_use: ScaleUse = ScaleUse.NONE
    scale_formats: tuple[Format, ...] = (F8E8M0FNU,)
    """The formats that its scale may have. The first is the default."""

    by_default: bool = True
    """Whether `op = "*"` has it. Backends older than an operation may take it for another."""

    is_elementwise: ClassVar[bool] = False
    """Whether a row is one code in and one code out. MLIR's arith dialect and sweeps need that."""

    @property
    def converts_elements(self) -> bool:
        """Whether each result is `conversion` of one element, and not of some other recipe."""
        return True

    @property
    def widens(self) -> bool:
        return not self.targets[0].is_narrow

    def accepts(self, source: Format, target: Format) -> bool:
        return source in self.sources and target in self.targets

    def second_sources(self, source: Format) -> tuple[Format, ...]:
        """The formats of `y` that a suite pairs with `source`; none unless it is a product."""
        return ()

    def roundings_into(self, target: Format) -> tuple[Rounding, ...]:
        """The roundings that it supports. The first is the default."""
        return self.roundings

    def indices(self, source: Format, target: Format) -> range:
        """The values of its index; empty if it has none."""
        return range(0)

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        """Its profiles when none is named, given those of the backend or of the form of output."""
        return preferred

    def obstacle(self, case: "Case") -> str | None:
        """Why the case's profile does not have this operation, if it does not."""
        chip = case.profile.chip
        return f"no feature of {chip.name} does {self.name}" if chip else None

    def conversion(self, case: "Case") -> Conversion:
        """The conversion that each element goes through."""
        policy = case.profile.policy_for(case.target, case.source)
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
    second_source: Format | None = None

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
        if self.second_source and not operation.second_sources(self.source):
            raise InputError(f"{operation.name} has no second source")
        if operation.second_sources(self.source) and self.second_source not in operation.sources:
            known = ", ".join(each.name for each in operation.sources)
            raise InputError(f"{operation.name} needs a second source, one of {known}")
        indices = operation.indices(self.source, self.target)
        if self.index not in (indices or [0]):
            hint = f"takes 0 to {indices[-1]} for these types" if indices else "has none"
            raise InputError(f"index {self.index} is out of range: {operation.name} {hint}")

    @property
    def narrow_side(self) -> Format:
        """The source if it is narrow, and otherwise the target."""
        return self.source if self.source.is_narrow else self.target

    @property
    def has_index(self) -> bool:
        return bool(self.operation.indices(self.source, self.target))

    @cached_property
    def names(self) -> CaseNames:
        default_scale = self.scale_format == self.operation.scale_formats[0]
        parts = (
            self.operation.name,
            self.source.name,
            self.target.name,
            self.profile.name,
            self.rounding.value,
            "" if default_scale else self.scale_format.name,
        )
        identifier = "-".join(filter(None, parts))
        if self.has_index:
            identifier += f"-i{self.index}"
        if self.second_source:
            identifier += SECOND_SOURCE + self.second_source.name
        return CaseNames(identifier, *parts, self.index)

    @cached_property
    def for_backend(self) -> BackendCase:
        policy, chip = self.conversion.policy, self.profile.chip
        settings = {**policy.settings(), **self.profile.settings}
        if chip:
            settings["chip"] = chip.name
        return BackendCase.of(self.names, saturates(self.target, policy), settings)

    @property
    def id(self) -> str:
        return self.names.id

    @cached_property
    def layout(self) -> Layout:
        return self.operation.layout(self)

    @cached_property
    def conversion(self) -> Conversion:
        return self.operation.conversion(self)

    @property
    def obstacle(self) -> str | None:
        """Why its profile lacks its operation, if it does."""
        return self.operation.obstacle(self)

    def evaluate(self, operands: Operands) -> Expected:
        return self.operation.evaluate(self, operands)


def plain_case(operation: Operation, source: Format, target: Format) -> Case:
    """The case under `ocp`, with the operation's default rounding and scale format."""
    rounding = operation.roundings_into(target)[0]
    return Case(operation, source, target, OCP, rounding, operation.scale_formats[0])


def one_row(case: Case, **values: int) -> Operands:
    """One row of operands, each of which has its given value in every place."""
    columns = case.layout.operands.items()
    return {name: np.full(each.shape(1), values[name], each.dtype) for name, each in columns}
