"""A case is an operation with everything fixed that changes an answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fpconform.base.origin import Origin
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.calling import BackendCase, CaseNames
from fpconform.harness.errors import InputError
from fpconform.model.conversion import Conversion, Elements
from fpconform.model.encode import saturates
from fpconform.model.formats import F8E8M0FNU, Format
from fpconform.model.layout import Layout, Values
from fpconform.model.policy import Policy
from fpconform.model.profiles.profile import OCP, Profile
from fpconform.model.rounding import Rounding
from fpconform.model.steps import Sweep

SECOND_SOURCE = "-y_"
"""What stands before `src2`, at the end of a case's id."""

Enumeration = Callable[[range], Expected]
"""The answers for some codes of the last operand, each with all others. `x` changes fastest."""


class LeftOut(NamedTuple):
    """What a user might take a case to test, though it does not."""

    subject: str

    option: str
    """The option or switch that tests it."""


@dataclass(frozen=True, kw_only=True)
class Operation(ABC):
    """What the model knows of an operation. Its `Family` has its inputs and its other parts.

    `layout` and `evaluate` are required. `elements` and `sweep` are parts that it may lack.
    """

    name: str
    summary: str
    sources: tuple[Format, ...]
    targets: tuple[Format, ...]

    targets_on_request: tuple[Format, ...] = ()
    """Further targets, which a selection has only if it names them."""

    roundings: tuple[Rounding, ...] = (Rounding.NEAREST_EVEN,)
    scale_formats: tuple[Format, ...] = (F8E8M0FNU,)
    """The formats that its scale may have. The first is the default."""

    by_default: bool = True
    """Whether `op = "*"` has it. Backends older than an operation may take it for another."""

    origin: Origin | None = field(default=None, compare=False, repr=False)
    """The file that declares it, if it is a user's own."""

    @abstractmethod
    def layout(self, case: "Case") -> Layout: ...

    @abstractmethod
    def evaluate(self, case: "Case", operands: Operands) -> Expected | tuple[Expected, ...]:
        """The answers for the operands of one call: a tuple if it has several results."""

    def elements(self, case: "Case") -> Elements | None:
        """How each result comes from one input, if it does."""
        return None

    def inputs_of_results(self, case: "Case", operands: Operands) -> dict[str, Values]:
        """The numbers from which a call's results come, by name, with one code for each result.

        An operand that gives a result several numbers is left out.
        """
        if case.elements:
            inputs = case.element_operands(operands)
            formats = {"x": case.conversion.source, "scale": case.conversion.scale_format}
            return {
                name: Values(kind, inputs[name].ravel())
                for name, kind in formats.items()
                if name in inputs
            }
        return {
            name: Values(kind, operands[name].repeat(case.layout.elements))
            for name, column in case.layout.operands.items()
            if (kind := case.format_of(name)) and column.per_row == 1 and not column.axes
        }

    def sweep(self, case: "Case") -> Sweep | None:
        """How all its inputs are judged, if there are too many for a table."""
        return None

    def look_up(self, case: "Case") -> Callable[[Bits], Expected] | None:
        """A look-up of its answers by `x` alone, if it has one. Filling it pays over many calls."""
        return None

    def has_every_input(self, case: "Case") -> bool:
        """Whether its exhaustive table leaves nothing to sweep."""
        return False

    def enumeration(self, case: "Case") -> Enumeration | None:
        """Its answers, if it has too many inputs for a table but few enough to answer each."""
        return None

    def with_flags(self) -> "tuple[Operation, Operation] | None":
        """The operations that give a result and its flags, if it is one of two that share files."""
        return None

    def nearest(self, case: "Case", operands: Operands) -> Expected | None:
        """The correctly rounded answers, if it allows others and a summary should count those."""
        return None

    def formula(self, case: "Case", values: Mapping[str, str]) -> str | None:
        """One row as arithmetic, such as "24 + 0.4375", given each operand's value."""
        return None

    def alone_has(self, formats: Collection[Format]) -> bool:
        """Whether it is selected by naming one of these formats, which the default suite lacks."""
        return any(kind in formats for kind in self.sources + self.targets)

    def left_out(self, case: "Case") -> LeftOut | None:
        """What the case does not test, if a summary should say so."""
        return None

    def policy(self, case: "Case") -> Policy:
        """The switches as they apply to the case."""
        return case.profile.policy_for(case.target, case.source)

    def accepts(self, source: Format, target: Format) -> bool:
        return source in self.sources and target in self.targets + self.targets_on_request

    def second_sources(self, source: Format) -> tuple[Format, ...]:
        """The formats of `y` that a suite pairs with `source`, if `y` has one of its own."""
        return ()

    def roundings_into(self, target: Format) -> tuple[Rounding, ...]:
        """The roundings that it supports. The first is the usual default."""
        return self.roundings

    def default_rounding(self, source: Format, target: Format, profile: Profile) -> Rounding:
        return self.roundings_into(target)[0]

    def indices(self, source: Format, target: Format) -> range:
        """The values of its index; empty if it has none."""
        return range(0)

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        """Its profiles when none is named, given those of the backend or of the form of output."""
        return preferred

    def unsupported_reason(self, case: "Case") -> str | None:
        """Why the case's profile does not have this operation, if it does not."""
        chip = case.profile.chip
        return f"no feature of {chip.name} does {self.name}" if chip else None

    def choose(self, cases: Sequence["Case"]) -> "Case":
        """The case that a user means, among those of the profiles that were left open."""
        usable = [case for case in cases if not case.unsupported_reason]
        if not usable:
            raise InputError(cases[0].unsupported_reason)
        if len(usable) > 1:
            names = ", ".join(case.profile.name for case in usable)
            raise InputError(f"{self.name} needs a profile: choose from {names}")
        return usable[0]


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
            known = ", ".join(mode.value for mode in operation.roundings_into(self.target))
            raise InputError(f"{operation.name} has no rounding {self.rounding.value}: use {known}")
        if self.scale_format not in operation.scale_formats:
            known = " or ".join(kind.name for kind in operation.scale_formats)
            plain = replace(self, scale_format=operation.scale_formats[0])
            hint = f"takes {known}" if "scale" in plain.layout.operands else "has no scale"
            raise InputError(f"{operation.name} {hint}, so not {self.scale_format.name} scales")
        if self.second_source and not operation.second_sources(self.source):
            raise InputError(f"{operation.name} has no second source")
        if operation.second_sources(self.source) and self.second_source not in operation.sources:
            known = ", ".join(kind.name for kind in operation.sources)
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
        src2 = self.second_source.name if self.second_source else ""
        if src2:
            identifier += SECOND_SOURCE + src2
        return CaseNames(identifier, *parts, self.index, src2)

    @cached_property
    def for_backend(self) -> BackendCase:
        policy, chip = self.policy, self.profile.chip
        settings = {**policy.settings(), **self.profile.settings}
        if chip:
            settings["chip"] = chip.name
        return BackendCase(
            **vars(self.names), saturates=saturates(self.target, policy), settings=settings
        )

    @property
    def id(self) -> str:
        return self.names.id

    @cached_property
    def layout(self) -> Layout:
        return self.operation.layout(self)

    @cached_property
    def policy(self) -> Policy:
        return self.operation.policy(self)

    @cached_property
    def elements(self) -> Elements | None:
        return self.operation.elements(self)

    @cached_property
    def sweep(self) -> Sweep | None:
        return self.operation.sweep(self)

    @property
    def can_be_swept(self) -> bool:
        return bool(self.sweep or self.operation.enumeration(self))

    @property
    def conversion(self) -> Conversion:
        """The conversion of its `elements`. Raises `InputError` if it has none."""
        return self._require_elements().conversion

    def element_operands(self, operands: Operands) -> Operands:
        """The operands of its `elements`. Raises `InputError` if it has none."""
        return self._require_elements().operands(operands)

    def _require_elements(self) -> Elements:
        if not self.elements:
            raise InputError(f"{self.operation.name} is no conversion of single elements")
        return self.elements

    @property
    def unsupported_reason(self) -> str | None:
        """Why its profile lacks its operation, if it does."""
        return self.operation.unsupported_reason(self)

    def format_of(self, operand: str) -> Format | None:
        """The format of an operand's values; None if they are words or have none."""
        column = self.layout.operands[operand]
        kind = column.format or {"x": self.source, "scale": self.scale_format}.get(operand)
        return kind if kind and kind.bits == column.bits else None

    def answers(self, operands: Operands) -> tuple[Expected, ...]:
        """The answers for each result of one call."""
        answers = self.operation.evaluate(self, operands)
        return answers if isinstance(answers, tuple) else (answers,)

    def evaluate(self, operands: Operands) -> Expected:
        """The answers for a call that has one result."""
        (answer,) = self.answers(operands)
        return answer


def plain_case(operation: Operation, source: Format, target: Format) -> Case:
    """The case under `ocp`, with the operation's default rounding and scale format."""
    rounding = operation.roundings_into(target)[0]
    return Case(operation, source, target, OCP, rounding, operation.scale_formats[0])


def one_wave(case: Case, **values: int) -> Operands:
    """The fewest rows that make a call. Each operand has its given value, or 0, in every place."""
    return {
        name: np.full(column.shape(case.layout.wave), values.get(name, 0), column.dtype)
        for name, column in case.layout.operands.items()
    }
