"""The base of the operations that are built from the conversion of one element."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial

from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case, Operation
from fpconform.model.conversion import Conversion, Elements
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import ScaleUse


@dataclass(frozen=True, kw_only=True)
class Converter(Operation):
    scale_use: ScaleUse = ScaleUse.NONE

    @property
    def widens(self) -> bool:
        return not self.targets[0].is_narrow

    def conversion(self, case: Case) -> Conversion:
        """The conversion that each element goes through."""
        policy = super().policy(case)
        return Conversion(
            case.source, case.target, policy, case.rounding, self.scale_use, case.scale_format
        )

    @abstractmethod
    def element_operands(self, case: Case, operands: Operands) -> Operands:
        """The `x`, `scale` and `seed` that each result is made from, in the results' shape."""

    def elements(self, case: Case) -> Elements:
        return Elements(self.conversion(case), partial(self.element_operands, case))

    def policy(self, case: Case) -> Policy:
        return case.conversion.policy
