"""The operations of one step."""

from dataclasses import dataclass

from fpconform.families.dot.accumulate.step import step_answers
from fpconform.families.dot.accumulate.switches import ACCUMULATORS, UNDECLARED, UnitSwitches
from fpconform.families.dot.operations import SIGNED_NARROW, Multiplying
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case, LeftOut
from fpconform.model.formats import MX_FORMATS, Format
from fpconform.model.layout import Column, Layout
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import DETERMINISTIC, Rounding


@dataclass(frozen=True, kw_only=True)
class Accumulate(Multiplying):
    targets: tuple[Format, ...] = ACCUMULATORS
    roundings: tuple[Rounding, ...] = DETERMINISTIC
    has_scales: bool = False

    def default_rounding(self, source: Format, target: Format, profile: Profile) -> Rounding:
        return profile.policy_for(target, source).of(UnitSwitches).dot_rounding

    def left_out(self, case: Case) -> LeftOut | None:
        if case.policy.of(UnitSwitches).dot_fraction_bits != UNDECLARED:
            return None
        return LeftOut("a unit's exact answers", "--profile, with one that sets dot_fraction_bits")

    def layout(self, case: Case) -> Layout:
        assert case.second_source
        group = case.policy.of(UnitSwitches).dot_group
        scale = Column(case.scale_format.bits, format=case.scale_format)
        operands = {
            "x": Column(case.source.bits, group, case.source, is_vector=True),
            "scale": scale,
            "y": Column(case.second_source.bits, group, case.second_source, is_vector=True),
            "y_scale": scale,
            "addend": Column(case.target.bits, format=case.target),
        }
        if not self.has_scales:
            del operands["scale"], operands["y_scale"]
        return Layout(operands, case.target)

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        return step_answers(case, operands)


STEPS = (
    Accumulate(
        name="dot.accumulate",
        summary="one step of a unit: an addend plus a group of products",
        sources=SIGNED_NARROW,
    ),
    Accumulate(
        name="mx.dot.accumulate",
        summary="one step of a unit, with an E8M0 scale for each side of its products",
        sources=MX_FORMATS,
        has_scales=True,
    ),
)
