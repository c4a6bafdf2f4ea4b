"""AVX10.2's conversions between f16 and FP8, on whole registers. See docs/families/x86.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from fpconform.families.x86.profiles import AVX10_2, FP8_NAMES, UNSATURATED, X86_PROFILES
from fpconform.harness.answers import Expected, choose
from fpconform.harness.arrays import Operands
from fpconform.harness.words import unpack
from fpconform.model.cases import Case
from fpconform.model.formats import F8E4M3FN, F16, Format
from fpconform.model.layout import Column, Layout, words
from fpconform.model.profiles.profile import Profile
from fpconform.model.registers import ZEROED, Placement, RegisterOperation, exactly, old_elements
from fpconform.model.rounding import Rounding

VECTOR_BITS = (128, 256, 512)
"""The vector length for each index, which is the instruction's field EVEX.L'L."""

REGISTER_BITS = 512
MASK_BITS = 64


class Masking(Enum):
    """What an element becomes if its bit of the mask is clear. The values are the intrinsics'."""

    NONE = ""
    MERGE = "mask"
    ZERO = "maskz"


@dataclass(frozen=True, kw_only=True)
class X86Convert(RegisterOperation):
    mnemonic: str
    """The mnemonic, with `{}` for the FP8 format, and without the suffix that saturates."""

    registers: int = 1
    """The source registers whose elements it converts."""

    masking: Masking = Masking.NONE
    by_default: bool = False

    def indices(self, source: Format, target: Format) -> range:
        return range(len(VECTOR_BITS))

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        own = [profile for profile in preferred if profile.chip == AVX10_2]
        return own or ([UNSATURATED] if self.widens else X86_PROFILES)

    def unsupported_reason(self, case: Case) -> str | None:
        if case.profile.chip == AVX10_2:
            return None
        names = " or ".join(profile.name for profile in X86_PROFILES)
        return f"{self.name} needs the profile {names}, not {case.profile.name}"

    def count(self, case: Case) -> int:
        """The elements that one row converts. The rest of the register is zeroed."""
        return self.registers * VECTOR_BITS[case.index] // F16.bits

    def placement(self, case: Case) -> Placement:
        count = self.count(case)
        # The last source register goes to the low end of the result.
        read = np.arange(count).reshape(self.registers, -1)[::-1].ravel().tolist()
        above = [ZEROED] * (REGISTER_BITS // case.target.bits - count)
        return Placement(count, (*read, *above), has_old=True)

    def controls(self, case: Case) -> Mapping[str, Column]:
        return {"seed": words(F16.bits, self.count(case))} if case.conversion.is_stochastic else {}

    def read_controls(self, case: Case, operands: Operands) -> Operands:
        if not case.conversion.is_stochastic:
            return {}
        # Each bias is the low byte of a 16-bit lane.
        return {"seed": unpack(operands["seed"], 8, 2 * self.count(case))[:, ::2].astype(np.uint32)}

    def layout(self, case: Case) -> Layout:
        layout = super().layout(case)
        if self.masking is Masking.NONE:
            return layout
        return replace(layout, operands={**layout.operands, "mask": words(1, MASK_BITS)})

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        answer = super().evaluate(case, operands)
        if self.masking is Masking.NONE:
            return answer
        is_clear = unpack(operands["mask"], 1, case.layout.elements) == 0
        merges = self.masking is Masking.MERGE
        masked = old_elements(case, operands) if merges else np.zeros_like(answer.bits)
        return choose(is_clear & ~case.layout.kept_mask, exactly(masked), answer)


def _with_masks(plain: X86Convert) -> list[X86Convert]:
    effects = {Masking.MERGE: "keep their old value", Masking.ZERO: "are zeroed"}
    masked = (
        replace(
            plain,
            name=f"{plain.name}.{masking.value}",
            summary=f"{plain.summary}; elements outside the mask {effect}",
            masking=masking,
        )
        for masking, effect in effects.items()
    )
    return [plain, *masked]


_ONE_SOURCE = X86Convert(
    name="x86.cvtph",
    summary="a register of f16 to FP8",
    mnemonic="vcvtph2{}",
    sources=(F16,),
    targets=tuple(FP8_NAMES),
)
_TWO_SOURCES = replace(
    _ONE_SOURCE,
    name="x86.cvt2ph",
    summary="two registers of f16 to FP8",
    mnemonic="vcvt2ph2{}",
    registers=2,
)
_BIASED = replace(
    _ONE_SOURCE,
    name="x86.cvtbiasph",
    summary="a register of f16 to FP8, with a bias for each element",
    mnemonic="vcvtbiasph2{}",
    roundings=(Rounding.STOCHASTIC,),
)
_WIDENING = X86Convert(
    name="x86.cvthf8",
    summary="f8E4M3FN to a register of f16",
    mnemonic="vcvt{}2ph",
    sources=(F8E4M3FN,),
    targets=(F16,),
)
X86_OPERATIONS = tuple(
    form for plain in (_ONE_SOURCE, _TWO_SOURCES, _BIASED, _WIDENING) for form in _with_masks(plain)
)
