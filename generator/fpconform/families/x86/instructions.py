"""The instruction that each x86.* case stands for, as assembly and as LLVM's intrinsic."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from fpconform.families.x86.operations import (
    VECTOR_BITS,
    X86_OPERATIONS,
    Masking,
    X86Convert,
)
from fpconform.families.x86.profiles import FP8_NAMES
from fpconform.model.cases import Case
from fpconform.model.formats import F16
from fpconform.vectors.groups import Group

_REGISTER_NAMES = dict(zip(VECTOR_BITS, ("xmm", "ymm", "zmm"), strict=True))
_MASK_SUFFIXES = {Masking.NONE: "", Masking.MERGE: " {%k1}", Masking.ZERO: " {%k1} {z}"}


class Register(NamedTuple):
    name: str
    """The name of its parameter in a test."""

    used_bits: int
    holds_f16: bool

    @property
    def bits(self) -> int:
        return max(self.used_bits, VECTOR_BITS[0])

    @property
    def type(self) -> str:
        """Its type in LLVM IR."""
        return f"<{self.bits // F16.bits} x half>" if self.holds_f16 else f"<{self.bits // 8} x i8>"


@dataclass(frozen=True)
class Instruction:
    case: Case

    @property
    def masking(self) -> Masking:
        return X86Convert.of(self.case).masking

    @property
    def count(self) -> int:
        return X86Convert.of(self.case).count(self.case)

    @property
    def vector_bits(self) -> int:
        return VECTOR_BITS[self.case.index]

    @property
    def saturates(self) -> bool:
        return self.case.target.is_narrow and self.case.for_backend.saturates

    @property
    def mnemonic(self) -> str:
        plain = X86Convert.of(self.case).mnemonic.format(FP8_NAMES[self.case.narrow_side])
        return f"{plain}s" if self.saturates else plain

    @property
    def name(self) -> str:
        """The name of the generated function that runs the instruction."""
        return "_".join(filter(None, (self.mnemonic, str(self.vector_bits), self.masking.value)))

    @property
    def destination(self) -> Register:
        target = self.case.target
        return Register("old", self.count * target.bits, target == F16)

    @property
    def sources(self) -> list[Register]:
        """The source registers, in the order of Intel's syntax and of the intrinsic's arguments."""
        source = self.case.source
        if X86Convert.of(self.case).registers == 2:
            return [Register(name, self.vector_bits, holds_f16=True) for name in ("high", "low")]
        x = Register("x", self.count * source.bits, source == F16)
        if self.case.conversion.is_stochastic:
            return [Register("bias", self.vector_bits, holds_f16=False), x]
        return [x]

    @property
    def runs_generic_cases(self) -> bool:
        """Whether the device backend uses it for extf or truncf: the widest, of one source."""
        is_widest = self.vector_bits == VECTOR_BITS[-1]
        return is_widest and self.masking is Masking.NONE and self.sources[-1].name == "x"

    @property
    def assembly(self) -> str:
        """The instruction in AT&T syntax, with destination 0, sources from 1, and the mask k1."""
        registers = enumerate([self.destination, *self.sources])
        operands = [f"%{_REGISTER_NAMES[register.bits]}{number}" for number, register in registers]
        return f"{self.mnemonic} {', '.join(reversed(operands))}{_MASK_SUFFIXES[self.masking]}"

    @property
    def intrinsic_takes_mask(self) -> bool:
        """Whether the intrinsic takes the mask. If it does not, a `select` follows it."""
        return X86Convert.of(self.case).registers == 1

    @property
    def intrinsic(self) -> str:
        prefix = "llvm.x86.avx10.mask" if self.intrinsic_takes_mask else "llvm.x86.avx10"
        return f"{prefix}.{self.mnemonic}{self.vector_bits}"


@cache
def instructions() -> tuple[Instruction, ...]:
    return tuple(map(Instruction, Group(X86_OPERATIONS).cases(())))
