"""PTX's `cvt` on pairs of narrow values. See docs/families/ptx.md."""

from dataclasses import dataclass, replace

from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.formats import (
    BF16,
    F4E2M1FN,
    F8E4M3FN,
    F8E5M2,
    F8E8M0FNU,
    F16,
    F32,
    MX_FORMATS,
    Format,
)
from fpconform.model.policy.choices import Outcome
from fpconform.model.profiles.libraries import CUDA, CUDA_SAT
from fpconform.model.registers import Placement, RegisterOperation
from fpconform.model.rounding import Rounding

_WITH_RELU = (
    *((F32, narrow) for narrow in MX_FORMATS),
    *((F16, narrow) for narrow in (F4E2M1FN, F8E5M2, F8E4M3FN)),
    *((narrow, F16) for narrow in MX_FORMATS),
)
_WITHOUT_RELU = ((F32, F8E8M0FNU), (BF16, F8E8M0FNU), (F8E8M0FNU, BF16))


@dataclass(frozen=True, kw_only=True)
class PtxConvert(RegisterOperation):
    forms: tuple[tuple[Format, Format], ...]
    relu: bool = False

    def accepts(self, source: Format, target: Format) -> bool:
        return (source, target) in self.forms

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
        return replace(super().conversion(case), relu=self.relu)

    def placement(self, case: Case) -> Placement:
        # f32 values are two operands, a and b, and the first goes to the result's high half.
        return Placement(2, (1, 0) if case.source == F32 else (0, 1))

    def widths(self, case: Case) -> tuple[int, int]:
        return _width(case.source), _width(case.target)


def _width(kind: Format) -> int:
    return 8 if kind.bits == 6 else kind.bits  # An FP6 code takes a byte, its top two bits zero.


CVT = PtxConvert(
    name="ptx.cvt",
    summary="a pair of f32 or f16 to FP8 or FP4, f32 to FP6, and those to f16; "
    "f32 or bf16 to ue8m0, and that to bf16",
    sources=(F16, BF16, F32, *MX_FORMATS, F8E8M0FNU),
    targets=(*MX_FORMATS, F8E8M0FNU, F16, BF16),
    forms=_WITH_RELU + _WITHOUT_RELU,
    own_profiles=(CUDA_SAT, CUDA),
)
CVT_RELU = replace(
    CVT,
    name="ptx.cvt.relu",
    summary="the forms of ptx.cvt without ue8m0, with negative inputs as +0",
    forms=_WITH_RELU,
    relu=True,
)
