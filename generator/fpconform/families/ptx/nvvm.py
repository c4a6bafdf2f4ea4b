"""The operation of MLIR's NVVM dialect, and LLVM's intrinsic, that ask for each `cvt`."""

from collections.abc import Iterator
from dataclasses import dataclass

from fpconform.families.ptx.instructions import SCALED, Instruction
from fpconform.model.formats import BF16, F8E4M3FN, F8E5M2, F8E8M0FNU, F16, F32
from fpconform.model.grid import UNIT_SCALE

_WIDE = (F16.name, BF16.name, F32.name)
_FP8 = (F8E5M2.name, F8E4M3FN.name)
_WITH_MODES = ("nvvm.convert.f32x2.to.f8x2", "nvvm.convert.bf16x2.to.f8x2")
"""The narrowings that must be told their rounding and saturation."""

_IR_TYPES = {"f32": "float", "vector<2xf16>": "<2 x half>", "vector<2xbf16>": "<2 x bfloat>"}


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
        return self.instruction.identifier + ("_as_i16" if self.as_integer else "")

    @property
    def widens(self) -> bool:
        return self.instruction.dst in _WIDE

    @property
    def narrow_format(self) -> str:
        return self.instruction.src if self.widens else self.instruction.dst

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
        scale = {"scale": "i16"} if self.instruction.scaled else {}
        return {"a": _pair_type(source, self.instruction.source_width), **scale}

    @property
    def result(self) -> str:
        if self.as_integer:
            return "i16"
        return _pair_type(self.instruction.dst, self.instruction.target_width)

    @property
    def modes(self) -> dict[str, str]:
        """Its attributes besides the narrow format, as the custom form spells and orders them."""
        _, rounding, *modifiers, _, _ = self.instruction.name.split(".")
        modes = {"rnd": f"<{rounding}>"} if self.name in _WITH_MODES else {}
        if "satfinite" in modifiers and (self.widens or self.name in _WITH_MODES):
            modes["sat"] = "<satfinite>"
        if "relu" in modifiers:
            modes["relu"] = "true"
        return modes

    @property
    def attributes(self) -> dict[str, str]:
        """All its attributes, as the generic form spells them."""
        kinds = {"rnd": "#nvvm.fp_rnd_mode", "sat": "#nvvm.sat_mode"}
        modes = {name: kinds.get(name, "") + value for name, value in self.modes.items()}
        return {"srcType" if self.widens else "dstTy": self.narrow_format, **modes}

    @property
    def has_unit_scale(self) -> bool:
        """Whether LLVM has only the scaled instruction for it, and so passes scales of 1."""
        source, target = self.instruction.src, self.instruction.dst
        return target == BF16.name and source != F8E8M0FNU.name and not self.instruction.scaled

    @property
    def selected(self) -> str:
        """The instruction that LLVM selects."""
        name = self.instruction.name
        return name.replace(".bf16x2", f".{SCALED}.bf16x2") if self.has_unit_scale else name

    @property
    def intrinsic(self) -> str:
        instruction = self.instruction
        _, rounding, *modifiers, target, source = self.selected.split(".")
        parts = ["llvm.nvvm", "ff" if instruction.src == F32.name else source, "to", target]
        if instruction.src != F8E8M0FNU.name:
            parts.append(rounding)
        if "relu" in modifiers:
            parts.append("relu")
        # The oldest intrinsics saturate without saying so.
        if instruction.satfinite and (instruction.dst not in _FP8 or instruction.src == BF16.name):
            parts.append("satfinite")
        if SCALED in modifiers:
            parts.append("scale.n2.ue8m0")
        return ".".join(parts)

    @property
    def intrinsic_operands(self) -> dict[str, str]:
        """The type in LLVM IR of each operand. Any narrow pair is an i16."""
        return {name: _IR_TYPES.get(kind, "i16") for name, kind in self.operands.items()}

    @property
    def intrinsic_constants(self) -> list[str]:
        """The arguments that follow the operands: two scales of 1, or no `.pzo`."""
        if self.has_unit_scale:
            return [f"i16 {UNIT_SCALE << 8 | UNIT_SCALE}"]
        return [] if self.widens or self.narrow_format == F8E8M0FNU.name else ["i1 false"]

    @property
    def intrinsic_result(self) -> str:
        return _IR_TYPES.get(self.result, "i16")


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
