"""The riscv.* operations. See docs/families/riscv.md."""

from dataclasses import dataclass
from typing import ClassVar

from fpconform.families.riscv.instructions import INSTRUCTIONS, MASKS, ROUNDINGS, ROW_ELEMENTS
from fpconform.families.riscv.profiles import RISCV_PROFILES
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.model.profiles.profile import Profile
from fpconform.model.registers import KEPT, Placement, VectorOperation


@dataclass(frozen=True, kw_only=True)
class RiscvConvert(VectorOperation):
    profiles: ClassVar[tuple[Profile, ...]] = RISCV_PROFILES

    def indices(self, source: Format, target: Format) -> range:
        return range(len(MASKS))

    def placement(self, case: Case) -> Placement:
        mask = MASKS[case.index]
        reads = tuple(place if mask >> place & 1 else KEPT for place in range(ROW_ELEMENTS))
        return Placement(ROW_ELEMENTS, reads, has_old=KEPT in reads)


def _operation(name: str, summary: str) -> RiscvConvert:
    instruction = next(instruction for instruction in INSTRUCTIONS if instruction.op == name)
    return RiscvConvert(
        name=name,
        summary=summary,
        sources=instruction.sources,
        targets=instruction.targets,
        roundings=ROUNDINGS if instruction.rounds else ROUNDINGS[:1],
    )


CONVERSIONS = (
    _operation("riscv.vfncvtbf16", "a vector of bf16 to FP8, in the draft Zvfofp8min"),
    _operation("riscv.vfncvt", "a vector of f32 to FP8, in the draft Zvfofp8min"),
    _operation("riscv.vfwcvtbf16", "a vector of FP8 to bf16, in the draft Zvfofp8min"),
    _operation("riscv.vfext", "a vector of FP4 to f8E4M3FN, in the draft Zvfofp4min"),
)
