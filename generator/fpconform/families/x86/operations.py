"""AVX10.2's conversions between f16 and FP8, on whole registers. See docs/families/x86.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from fpconform.families.x86.profiles import AVX10_2, FP8_NAMES, UNSATURATED, X86_PROFILES
from fpconform.harness.answers import Expected, choose
from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.harness.words import pack, unpack
from fpconform.model.cases import Case
from fpconform.model.converter import Converter
from fpconform.model.formats import F8E4M3FN, F16, Format
from fpconform.model.layout import Layout, words
from fpconform.model.profiles.profile import Profile
from fpconform.model.registers import (
    convert_elements,
    exactly,
    old_elements,
    written_into,
)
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
class VectorConvert(Converter):
    mnemonic: str
    """With `{}` for the FP8 format, and without the suffix that saturates."""

    registers: int = 1
    """The source registers whose elements it converts."""

    masking: Masking = Masking.NONE
    by_default: bool = False

    def indices(self, source: Format, target: Format) -> range:
        return range(len(VECTOR_BITS))

    def default_profiles(self, preferred: Sequence[Profile]) -> Sequence[Profile]:
        own = [each for each in preferred if each.chip == AVX10_2]
        return own or ([UNSATURATED] if self.widens else X86_PROFILES)

    def unsupported_reason(self, case: Case) -> str | None:
        if case.profile.chip == AVX10_2:
            return None
        names = " or ".join(each.name for each in X86_PROFILES)
        return f"{self.name} needs the profile {names}, not {case.profile.name}"

    def count(self, case: Case) -> int:
        """The elements that one row converts. The rest of the register is zeroed."""
        return self.registers * VECTOR_BITS[case.index] // F16.bits

    def layout(self, case: Case) -> Layout:
        count, elements = self.count(case), REGISTER_BITS // case.target.bits
        operands = {"x": words(case.source.bits, count)}
        if case.conversion.is_stochastic:
            operands["seed"] = words(F16.bits, count)
        operands["old"] = words(case.target.bits, elements)
        if self.masking is not Masking.NONE:
            operands["mask"] = words(1, MASK_BITS)
        above = tuple(range(count, elements))
        return Layout(operands, case.target, elements, case.target.bits, kept=above)

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        results = convert_elements(case, self._converted_operands(case, operands))
        old, written = old_elements(case, operands), slice(self.count(case))
        zeros = np.zeros_like(old)
        masked = old if self.masking is Masking.MERGE else zeros
        results = choose(self.active(case, operands), results, exactly(masked[:, written]))
        return written_into(zeros, written, results)

    def active(self, case: Case, operands: Operands) -> Mask:
        """Which of the `count` elements of each row the mask lets through."""
        if self.masking is Masking.NONE:
            return np.ones((len(operands["x"]), self.count(case)), np.bool_)
        return unpack(operands["mask"], 1, self.count(case)).astype(np.bool_)

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        # An element above the result is shown with the input that a wrapped index would give it.
        copies = (1, case.layout.elements // self.count(case))
        inputs = self._converted_operands(case, operands)
        return {name: np.tile(values, copies) for name, values in inputs.items()}

    def words_for(self, case: Case, elements: Bits) -> Bits:
        """The `x` whose results are made from `elements`."""
        return pack(self._in_operand_order(elements), case.source.bits)

    def _converted_operands(self, case: Case, operands: Operands) -> dict[str, Bits]:
        """The operands of each converted element, as (rows, count)."""
        count = self.count(case)
        inputs = {"x": self._in_operand_order(unpack(operands["x"], case.source.bits, count))}
        if "seed" in operands:
            # Each bias is the low byte of a 16-bit lane.
            inputs["seed"] = unpack(operands["seed"], 8, 2 * count)[:, ::2].astype(np.uint32)
        return inputs

    def _in_operand_order(self, elements: Bits) -> Bits:
        # The last source register goes to the low end of the result.
        return np.hstack(np.hsplit(elements, self.registers)[::-1])


def vector_operation(case: Case) -> VectorConvert:
    """The operation of a case that is known to be x86's."""
    assert isinstance(case.operation, VectorConvert)
    return case.operation


def _with_masks(plain: VectorConvert) -> list[VectorConvert]:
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


_ONE_SOURCE = VectorConvert(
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
_WIDENING = VectorConvert(
    name="x86.cvthf8",
    summary="f8E4M3FN to a register of f16",
    mnemonic="vcvt{}2ph",
    sources=(F8E4M3FN,),
    targets=(F16,),
)
X86_OPERATIONS = tuple(
    each for plain in (_ONE_SOURCE, _TWO_SOURCES, _BIASED, _WIDENING) for each in _with_masks(plain)
)
