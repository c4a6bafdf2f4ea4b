"""The arm.* operations. See docs/families/arm.md."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from fpconform.families.arm.fpmr import powers_of_two
from fpconform.families.arm.instructions import INSTRUCTIONS, Instruction
from fpconform.families.arm.profiles import ARM_PROFILES, FP8
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F32, Format
from fpconform.model.layout import Column
from fpconform.model.policy.choices import ScaleUse
from fpconform.model.profiles.profile import Profile
from fpconform.model.registers import Placement, VectorOperation


@dataclass(frozen=True, kw_only=True)
class ArmConvert(VectorOperation):
    profiles: ClassVar[tuple[Profile, ...]] = ARM_PROFILES

    instructions: tuple[Instruction, ...]

    def instruction(self, case: Case) -> Instruction:
        wide = case.target if self.widens else case.source
        return next(
            instruction
            for instruction in self.instructions
            if instruction.wide == wide and instruction.index == case.index
        )

    def indices(self, source: Format, target: Format) -> range:
        return range(2 if self.widens else 0)

    def placement(self, case: Case) -> Placement:
        return self.instruction(case).placement

    def controls(self, case: Case) -> Mapping[str, Column]:
        return {"fpmr": Column(64)}

    def read_controls(self, case: Case, operands: Operands) -> Operands:
        instruction = self.instruction(case)
        exponents = instruction.selector.exponents(operands["fpmr"], instruction.scale_bits)
        return {"scale": powers_of_two(exponents)[:, None]}

    def conversion(self, case: Case) -> Conversion:
        return replace(super().conversion(case), any_power=True)


def _operation(name: str, summary: str) -> ArmConvert:
    instructions = tuple(instruction for instruction in INSTRUCTIONS if instruction.op == name)
    wide = tuple(dict.fromkeys(instruction.wide for instruction in instructions))
    sources, targets = (FP8, wide) if instructions[0].widens else (wide, FP8)
    return ArmConvert(
        name=name,
        summary=summary,
        sources=sources,
        targets=targets,
        scale_use=ScaleUse.MULTIPLY,
        scale_formats=(F32,),
        instructions=instructions,
    )


CONVERSIONS = (
    _operation("arm.fcvtn", "two registers of f16 or f32 to FP8, one after the other"),
    _operation("arm.fcvtn.4h", "the low halves of two registers of f16 to FP8"),
    _operation("arm.fcvtn2", "two registers of f32 to FP8, in the upper half"),
    _operation("arm.f1cvtl", "half a register of FP8 to f16 or bf16, by F8S1 and LSCALE"),
    _operation("arm.f2cvtl", "half a register of FP8 to f16 or bf16, by F8S2 and LSCALE2"),
    _operation("arm.sve.fcvtn", "two registers of f16 or bf16 to FP8, interleaved"),
    _operation("arm.sve.fcvtnb", "two registers of f32 to FP8, in the even bytes"),
    _operation("arm.sve.fcvtnt", "two registers of f32 to FP8, in the odd bytes"),
    _operation("arm.sve.f1cvt", "every other byte of FP8 to f16 or bf16, by F8S1 and LSCALE"),
    _operation("arm.sve.f2cvt", "every other byte of FP8 to f16 or bf16, by F8S2 and LSCALE2"),
)
