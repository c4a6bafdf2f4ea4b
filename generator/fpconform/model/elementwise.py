"""The operations that turn one code into one code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case, LeftOut, Operation
from fpconform.model.conversion import Conversion
from fpconform.model.converter import Converter
from fpconform.model.formats import AS_UNSIGNED, F8E8M0FNU, F32, INTEGERS, NARROW, WIDE, Format
from fpconform.model.layout import Column, Layout
from fpconform.model.policy.choices import FloatScale, Outcome, ScaleUse
from fpconform.model.profiles.profile import REAL_SCALE, REAL_SCALE_SAT
from fpconform.model.rounding import DETERMINISTIC, SEED_BITS, Rounding
from fpconform.model.steps import Sweep
from fpconform.model.tabulated import tabulated_answers
from fpconform.model.tabulated.unscaled import LookUp, unscaled_look_up


def _fits(kind: Format, defaults: Sequence[Format]) -> bool:
    """On a side whose default formats are narrow, any other narrow format will do as well."""
    return kind in defaults or (kind.is_narrow and defaults[0].is_narrow)


@dataclass(frozen=True, kw_only=True)
class Elementwise(Converter):
    roundings: tuple[Rounding, ...] = DETERMINISTIC
    clampable: bool = False  # Whether the switch `clamp_truncf` applies.

    def accepts(self, source: Format, target: Format) -> bool:
        return source != target and _fits(source, self.sources) and _fits(target, self.targets)

    def unsupported_reason(self, case: Case) -> str | None:
        chip = case.profile.chip
        if not chip:
            return None
        if not (self.by_default or chip.has(self.name)):
            return super().unsupported_reason(case)
        scaled = self.scale_use is not ScaleUse.NONE
        narrow = [side for side in (case.source, case.target) if side.is_narrow]
        for side in narrow:
            if reason := chip.element_unsupported_reason(self.name, side, scaled=scaled):
                return reason
        return None

    def choose(self, cases: Sequence[Case]) -> Case:
        # A profile's rules extend to every format, even one that its hardware lacks.
        return cases[0]

    def sweep(self, case: Case) -> Sweep | None:
        if case.conversion.is_stochastic or not 8 < case.source.bits <= 32:
            return None
        return Sweep(case.conversion)

    def has_every_input(self, case: Case) -> bool:
        return case.source.bits <= 8

    def with_flags(self) -> tuple[Operation, Operation] | None:
        pairs = (FLAGS_OF | INTEGER_FLAGS_OF).items()
        return next((pair for pair in pairs if self in pair), None)

    def left_out(self, case: Case) -> LeftOut | None:
        if case.scale_format != F32 or case.policy.float_scale is not FloatScale.POWER_OF_TWO:
            return super().left_out(case)
        profiles = f"{REAL_SCALE.name} or {REAL_SCALE_SAT.name}"
        return LeftOut("f32 scales that are no powers of two", f"--profile {profiles}")

    def conversion(self, case: Case) -> Conversion:
        conversion = super().conversion(case)
        if self.clampable and conversion.policy.clamp_truncf:
            policy = replace(conversion.policy, overflow=Outcome.SATURATE)
            return replace(conversion, policy=policy)
        return conversion

    def layout(self, case: Case) -> Layout:
        conversion = case.conversion
        operands = {"x": Column(case.source.bits)}
        if conversion.is_scaled:
            operands["scale"] = Column(case.scale_format.bits)
        if conversion.is_stochastic:
            operands["seed"] = Column(SEED_BITS)
        return Layout(operands, conversion.result_format, ignored_bits=conversion.ignored_bits)

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        tabulated = tabulated_answers(case.conversion, operands["x"], operands.get("scale"))
        return tabulated or case.conversion(**operands)

    def look_up(self, case: Case) -> LookUp | None:
        return None if case.conversion.is_scaled else unscaled_look_up(case.conversion)

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        return operands


@dataclass(frozen=True, kw_only=True)
class IntegerCast(Elementwise):
    by_default: bool = False
    unsigned: bool = False

    def conversion(self, case: Case) -> Conversion:
        conversion = super().conversion(case)
        if not self.unsigned:
            return conversion
        source, target = (AS_UNSIGNED.get(side, side) for side in (case.source, case.target))
        return replace(conversion, source=source, target=target)


EXTF = Elementwise(name="extf", summary="narrow to wide", sources=NARROW, targets=WIDE)
TRUNCF = Elementwise(
    name="truncf",
    summary="wide to narrow",
    sources=WIDE,
    targets=NARROW,
    roundings=tuple(Rounding),
    clampable=True,
)
CONVERT = Elementwise(
    name="convert", summary="narrow to another narrow", sources=NARROW, targets=NARROW
)
SCALING_EXTF = replace(
    EXTF,
    name="scaling_extf",
    summary="narrow to wide, times a scale",
    scale_use=ScaleUse.MULTIPLY,
    scale_formats=(F8E8M0FNU, F32),
)
SCALING_TRUNCF = Elementwise(
    name="scaling_truncf",
    summary="wide to narrow, divided by a scale",
    sources=WIDE,
    targets=NARROW,
    scale_use=ScaleUse.DIVIDE,
    scale_formats=(F8E8M0FNU, F32),
)
ELEMENTWISE = (EXTF, TRUNCF, CONVERT, SCALING_EXTF, SCALING_TRUNCF)
SITOFP = IntegerCast(
    name="sitofp", summary="signed integer to narrow", sources=INTEGERS, targets=NARROW
)
UITOFP = replace(SITOFP, name="uitofp", summary="unsigned integer to narrow", unsigned=True)
FPTOSI = IntegerCast(
    name="fptosi",
    summary="narrow to signed integer",
    sources=NARROW,
    targets=INTEGERS,
    roundings=tuple(dict.fromkeys((Rounding.TOWARD_ZERO, *DETERMINISTIC))),
)
FPTOUI = replace(FPTOSI, name="fptoui", summary="narrow to unsigned integer", unsigned=True)
INTEGER_CASTS = (SITOFP, UITOFP, FPTOSI, FPTOUI)
FLAGS_OF: dict[Operation, Elementwise] = {cast: cast.flags() for cast in (EXTF, TRUNCF, CONVERT)}
INTEGER_FLAGS_OF: dict[Operation, Elementwise] = {cast: cast.flags() for cast in INTEGER_CASTS}
