"""The base of the operations that are built from the conversion of one element."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case, LeftOut, Operation
from fpconform.model.conversion import Conversion, Elements
from fpconform.model.flags import FlagsOf
from fpconform.model.formats import Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import ScaleUse
from fpconform.model.profiles.profile import Profile


def undeclared_flag(case: Case) -> LeftOut | None:
    if not (case.layout.ignored_bits and case.source.has_subnormals):
        return None
    return LeftOut("the flag for subnormal inputs", "the switch subnormal_flag")


@dataclass(frozen=True, kw_only=True)
class Converter(Operation):
    scale_use: ScaleUse = ScaleUse.NONE

    gives_flags: bool = False
    """Whether a row's result is the exception flags that its elements raise."""

    own_profiles: tuple[Profile, ...] = ()
    """Its profiles, if it follows no standard. The first applies unless a backend names another."""

    @property
    def widens(self) -> bool:
        return not self.targets[0].is_narrow

    def flags(self) -> Self:
        """The operation that gives its flags, on the same inputs."""
        name, summary = f"{self.name}.flags", f"the exception flags of {self.name}"
        return replace(self, name=name, summary=summary, gives_flags=True, by_default=False)

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        own = [profile for profile in preferred if profile in self.own_profiles]
        return own or self.own_profiles[:1] or preferred

    def alone_has(self, formats: Collection[Format]) -> bool:
        """An integer format asks for its casts, and not for their flags."""
        return not self.gives_flags and super().alone_has(formats)

    def left_out(self, case: Case) -> LeftOut | None:
        return undeclared_flag(case)

    def conversion(self, case: Case) -> Conversion:
        """The conversion that each element goes through."""
        kind = FlagsOf if self.gives_flags else Conversion
        policy = super().policy(case)
        return kind(
            case.source, case.target, policy, case.rounding, self.scale_use, case.scale_format
        )

    @abstractmethod
    def element_operands(self, case: Case, operands: Operands) -> Operands:
        """The `x`, `scale` and `seed` that each result is made from, in the results' shape."""

    def elements(self, case: Case) -> Elements:
        return Elements(self.conversion(case), partial(self.element_operands, case))

    def policy(self, case: Case) -> Policy:
        return case.conversion.policy
