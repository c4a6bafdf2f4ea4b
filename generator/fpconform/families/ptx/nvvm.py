"""The operation of MLIR's NVVM dialect that asks for each `cvt` instruction."""

from collections.abc import Iterator
from dataclasses import dataclass

from fpconform.families.ptx.instructions import Instruction
from fpconform.model.formats import BF16, F16, F32

_WIDE = (F16.name, BF16.name, F32.name)
_WITH_MODES = ("nvvm.convert.f32x2.to.f8x2", "nvvm.convert.bf16x2.to.f8x2")
"""The operations with attributes for rounding and saturation. The others have no choice."""


@dataclass(frozen=True)
class NvvmOp:
    instruction: Instruction

    as_integer: bool = False
    """Whether it gives a pair of bytes as an i16, and not as a vector."""

    @property
    def name(self) -> str:
        return f"nvvm.convert.{_pair(self.instruction.src)}.to.{_pair(self.instruction.dst)}"

    @property
    def function(self) -> str:
        return self.instruction.name.replace(".", "_") + ("_as_i16" if self.as_integer else "")

    @property
    def widens(self) -> bool:
        return self.instruction.dst in _WIDE

    @property
    def narrow_type(self) -> str:
        """The type of the narrow pair, as PTX and LLVM's intrinsics spell it."""
        *_, target, source = self.instruction.name.split(".")
        return source if self.widens else target

    @property
    def operands(self) -> dict[str, str]:
        """The type of each operand, by its name."""
        source = self.instruction.src
        if source == F32.name:
            return {"a": source, "b": source}
        return {"a": _pair_type(source, self.instruction.source_width)}

    @property
    def result(self) -> str:
        if self.as_integer:
            return "i16"
        return _pair_type(self.instruction.dst, self.instruction.target_width)

    @property
    def attributes(self) -> dict[str, str]:
        instruction = self.instruction
        _, rounding, *modifiers, _, _ = instruction.name.split(".")
        attributes = {"srcType": instruction.src} if self.widens else {"dstTy": instruction.dst}
        if self.name in _WITH_MODES:
            attributes["rnd"] = f"#nvvm.fp_rnd_mode<{rounding}>"
            if instruction.satfinite:
                attributes["sat"] = "#nvvm.sat_mode<satfinite>"
        if "relu" in modifiers:
            attributes["relu"] = "true"
        return attributes


def nvvm_ops(instruction: Instruction) -> Iterator[NvvmOp]:
    """An operation for each type that the result may have."""
    yield NvvmOp(instruction)
    if instruction.target_width == 8:
        yield NvvmOp(instruction, as_integer=True)


def _pair(format_name: str) -> str:
    """f8x2 for f8E5M2, and f16x2 for f16."""
    return f"{format_name.partition('E')[0]}x2"


def _pair_type(format_name: str, width: int) -> str:
    if format_name in _WIDE:
        return f"vector<2x{format_name}>"
    return "vector<2xi8>" if width == 8 else "i8"
