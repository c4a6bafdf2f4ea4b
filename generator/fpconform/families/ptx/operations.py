"""PTX's `cvt` on pairs of narrow values. See docs/families/ptx.md."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from fpconform.families.ptx.forms import FORMS
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.words import unpack
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.exact import Exact
from fpconform.model.formats import BF16, F8E8M0FNU, F16, F32, MX_FORMATS, Format
from fpconform.model.layout import Column, words
from fpconform.model.policy.choices import Outcome, ScaleUse
from fpconform.model.profiles.libraries import CUDA, CUDA_SAT
from fpconform.model.registers import Placement, RegisterOperation
from fpconform.model.rounding import Rounding


@dataclass(frozen=True)
class _SatfiniteWidening(Conversion):
    """Under `.satfinite` Inf saturates too. No profile does that in a wide format."""

    def encode(self, value: Exact, seed: Bits | None = None) -> Expected:
        answer, target = super().encode(value, seed), self.target
        if self.policy.wide_overflow is Outcome.SATURATE:
            answer.bits[answer.bits & target.magnitude_mask == target.largest + 1] -= 1
        return answer


@dataclass(frozen=True, kw_only=True)
class PtxConvert(RegisterOperation):
    relu: bool = False

    satfinite: bool = False
    """Whether it is a widening with `.satfinite`. A narrowing has that from its profile."""

    @property
    def scaled(self) -> bool:
        return self.scale_use is not ScaleUse.NONE

    def accepts(self, source: Format, target: Format) -> bool:
        return super().accepts(source, target) and (source.name, target.name) in FORMS

    def roundings_into(self, target: Format) -> tuple[Rounding, ...]:
        return (Rounding.TOWARD_ZERO, Rounding.UPWARD) if target == F8E8M0FNU else self.roundings

    def unsupported_reason(self, case: Case) -> str | None:
        if reason := super().unsupported_reason(case):
            return reason
        policy = case.policy
        if case.target in MX_FORMATS and {policy.overflow, policy.infinity} != {Outcome.SATURATE}:
            return (
                f"{self.name} into {case.target.name} is always .satfinite, so it needs a "
                f"saturating profile such as {CUDA_SAT.name}, not {case.profile.name}"
            )
        return None

    def conversion(self, case: Case) -> Conversion:
        conversion = replace(super().conversion(case), relu=self.relu)
        policy = conversion.policy
        if self.scaled:
            policy = replace(policy, products_beyond_f32=True)
        if not self.satfinite:
            return replace(conversion, policy=policy)
        policy = replace(policy, wide_overflow=Outcome.SATURATE)
        return _SatfiniteWidening(
            case.source, case.target, policy, scale_use=self.scale_use, relu=self.relu
        )

    def placement(self, case: Case) -> Placement:
        # f32 values are two operands, a and b, and the first goes to the result's high half.
        return Placement(2, (1, 0) if case.source == F32 else (0, 1))

    def widths(self, case: Case) -> tuple[int, int]:
        return _width(case.source), _width(case.target)

    def controls(self, case: Case) -> Mapping[str, Column]:
        return {"scale": words(F8E8M0FNU.bits, 2)} if self.scaled else {}

    def read_controls(self, case: Case, operands: Operands) -> Operands:
        if not self.scaled:
            return {}
        return {"scale": unpack(operands["scale"], F8E8M0FNU.bits, 2).astype(F8E8M0FNU.dtype)}


def _width(kind: Format) -> int:
    return 8 if kind.bits == 6 else kind.bits  # An FP6 code takes a byte, its top two bits zero.


def _into_bf16(base: PtxConvert, *, satfinite: bool = False, scaled: bool = False) -> PtxConvert:
    """The widenings of `base` into bf16, with the modifiers that only they take."""
    name, summary = base.name, f"a pair of FP8, FP6 or FP4 to bf16 as by {base.name}"
    if satfinite:
        name, summary = f"{name}.satfinite", f"{summary}, never Inf"
    if scaled:
        name, summary = f"{name}.scaled", f"{summary}, each times its own ue8m0 scale"
    return replace(
        base,
        name=name,
        summary=summary,
        sources=MX_FORMATS,
        targets=(BF16,),
        satfinite=satfinite,
        scale_use=ScaleUse.MULTIPLY if scaled else ScaleUse.NONE,
        by_default=False,
    )


CVT = PtxConvert(
    name="ptx.cvt",
    summary="a pair of f32, f16 or bf16 to FP8, FP6 or FP4, and those to f16 or bf16; "
    "f32 or bf16 to ue8m0, and that to bf16",
    sources=(F16, BF16, F32, *MX_FORMATS, F8E8M0FNU),
    targets=(*MX_FORMATS, F8E8M0FNU, F16, BF16),
    own_profiles=(CUDA_SAT, CUDA),
)
CVT_RELU = replace(
    CVT,
    name="ptx.cvt.relu",
    summary="the forms of ptx.cvt without ue8m0, with negative inputs as +0",
    sources=(F16, BF16, F32, *MX_FORMATS),
    targets=(*MX_FORMATS, F16, BF16),
    relu=True,
)
OPERATIONS = (
    CVT,
    CVT_RELU,
    *(_into_bf16(base, satfinite=True) for base in (CVT, CVT_RELU)),
    *(_into_bf16(base, scaled=True) for base in (CVT, CVT_RELU)),
    *(_into_bf16(base, satfinite=True, scaled=True) for base in (CVT, CVT_RELU)),
)
