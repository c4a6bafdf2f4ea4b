"""The table of RISC-V's instructions, which the model, the kernels and the lit tests all read."""

from dataclasses import dataclass

from fpconform.families.riscv.profiles import FP8
from fpconform.model.formats import BF16, F4E2M1FN, F8E4M3FN, F32, Format
from fpconform.model.rounding import Rounding

ROUNDINGS = (
    Rounding.NEAREST_EVEN,
    Rounding.TOWARD_ZERO,
    Rounding.DOWNWARD,
    Rounding.UPWARD,
    Rounding.NEAREST_AWAY,
)
"""The roundings, in the order of their codes in `frm`."""

ROW_ELEMENTS = 8
MASKS = (0xFF, 0x69, 0x96)
"""A row's active elements, by index. Index 0 is the unmasked instruction."""

_OP_V = 0x57
_OPFVV, _OPMVV = 1, 2


@dataclass(frozen=True)
class Instruction:
    op: str
    mnemonic: str
    sources: tuple[Format, ...]
    targets: tuple[Format, ...]

    vs1: int
    """The encoding's vs1 field, which tells apart the instructions that share a funct6."""

    intrinsic: str
    """The name of LLVM's intrinsic, after `llvm.riscv.`. Empty if LLVM has none."""

    funct3: int = _OPFVV

    @property
    def name(self) -> str:
        """The name of the generated function that runs the instruction."""
        return self.mnemonic.replace(".", "_")

    @property
    def saturates(self) -> bool:
        return ".sat." in self.mnemonic

    @property
    def rounds(self) -> bool:
        return not self.sources[0].is_narrow

    def word(self, *, masked: bool) -> int:
        """The encoding that reads v8 and writes v16, since few assemblers know the mnemonic."""
        funct6, vm, vs2, vd = 0x12, int(not masked), 8, 16
        operands = vs2 << 20 | self.vs1 << 15 | vd << 7
        return funct6 << 26 | vm << 25 | operands | self.funct3 << 12 | _OP_V


INSTRUCTIONS = (
    Instruction("riscv.vfncvtbf16", "vfncvtbf16.f.f.w", (BF16,), FP8, 29, "vfncvt.f.f.w"),
    Instruction("riscv.vfncvtbf16", "vfncvtbf16.sat.f.f.w", (BF16,), FP8, 31, "vfncvt.sat.f.f.w"),
    Instruction("riscv.vfncvt", "vfncvt.f.f.q", (F32,), FP8, 25, "vfncvt.f.f.q"),
    Instruction("riscv.vfncvt", "vfncvt.sat.f.f.q", (F32,), FP8, 27, "vfncvt.sat.f.f.q"),
    Instruction("riscv.vfwcvtbf16", "vfwcvtbf16.f.f.v", FP8, (BF16,), 13, "vfwcvt.f.f.v"),
    Instruction("riscv.vfext", "vfext.vf2", (F4E2M1FN,), (F8E4M3FN,), 22, "", _OPMVV),
)
