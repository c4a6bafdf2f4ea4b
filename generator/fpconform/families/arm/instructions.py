"""The table of Arm's instructions, which the model, the kernels and the lit tests all read."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from fpconform.families.arm.fpmr import DESTINATION, FIRST_SOURCE, SECOND_SOURCE, Selector
from fpconform.model.formats import BF16, F16, F32, Format
from fpconform.model.registers import KEPT, ZEROED, Placement

REGISTER_BITS = 128
"""The bits of each register that a row holds. A longer SVE register holds several rows."""


@dataclass(frozen=True)
class Instruction:
    op: str
    wide: Format

    assembly: str
    """The instruction, which writes register 0 and reads register 2 and, to narrow, register 3."""

    intrinsic: str
    """The name of LLVM's intrinsic, after `llvm.aarch64.`."""

    reads: tuple[int, ...]
    """What each element of the destination is made from, as in `Placement`."""

    selector: Selector = DESTINATION
    index: int = 0

    @property
    def widens(self) -> bool:
        return self.selector != DESTINATION

    @property
    def keeps(self) -> bool:
        return KEPT in self.reads

    @property
    def is_sve(self) -> bool:
        return self.op.startswith("arm.sve.")

    @property
    def mnemonic(self) -> str:
        return self.assembly.split()[0]

    @property
    def name(self) -> str:
        """The name of the generated function that runs the instruction."""
        name = f"{self.op.replace('.', '_')}_{self.wide.name}"
        return f"{name}_i{self.index}" if self.widens else name

    @property
    def placement(self) -> Placement:
        inputs = REGISTER_BITS // 8 if self.widens else 2 * REGISTER_BITS // self.wide.bits
        return Placement(inputs, self.reads, has_old=self.keeps or ZEROED in self.reads)

    @property
    def scale_bits(self) -> int:
        return self.selector.bits_for_f16 if self.wide == F16 else self.selector.bits_otherwise


def _interleaved(*parts: tuple[int, ...] | range) -> tuple[int, ...]:
    return tuple(element for group in zip(*parts, strict=True) for element in group)


def _narrowing() -> Iterator[Instruction]:
    upper = (ZEROED,) * 8
    for op, wide, assembly, reads in (
        ("arm.fcvtn", F16, "fcvtn v0.16b, v2.8h, v3.8h", range(16)),
        ("arm.fcvtn", F32, "fcvtn v0.8b, v2.4s, v3.4s", (*range(8), *upper)),
        ("arm.fcvtn.4h", F16, "fcvtn v0.8b, v2.4h, v3.4h", (*range(4), *range(8, 12), *upper)),
        ("arm.fcvtn2", F32, "fcvtn2 v0.16b, v2.4s, v3.4s", (*(KEPT,) * 8, *range(8))),
    ):
        yield Instruction(op, wide, assembly, f"neon.fp8.{assembly.split()[0]}", tuple(reads))

    halves = _interleaved(range(8), range(8, 16))
    bottom = _interleaved(range(4), (ZEROED,) * 4, range(4, 8), (ZEROED,) * 4)
    top = _interleaved((KEPT,) * 4, range(4), (KEPT,) * 4, range(4, 8))
    for name, wide, assembly, reads in (
        ("cvtn", F16, "fcvtn z0.b, { z2.h, z3.h }", halves),
        ("cvtn", BF16, "bfcvtn z0.b, { z2.h, z3.h }", halves),
        ("cvtnb", F32, "fcvtnb z0.b, { z2.s, z3.s }", bottom),
        ("cvtnt", F32, "fcvtnt z0.b, { z2.s, z3.s }", top),
    ):
        yield Instruction(f"arm.sve.f{name}", wide, assembly, f"sve.fp8.{name}", reads)


def _widening() -> Iterator[Instruction]:
    selectors = {1: FIRST_SOURCE, 2: SECOND_SOURCE}
    prefixes = {F16: "f", BF16: "bf"}
    for number, wide in product(selectors, prefixes):
        stem, selector = f"{prefixes[wide]}{number}cvt", selectors[number]
        simd, sve = f"arm.f{number}cvtl", f"arm.sve.f{number}cvt"
        for op, index, assembly, intrinsic, reads in (
            (simd, 0, f"{stem}l v0.8h, v2.8b", "neon.fp8.cvtl", range(8)),
            (simd, 1, f"{stem}l2 v0.8h, v2.16b", "neon.fp8.cvtl", range(8, 16)),
            (sve, 0, f"{stem} z0.h, z2.b", "sve.fp8.cvt", range(0, 16, 2)),
            (sve, 1, f"{stem}lt z0.h, z2.b", "sve.fp8.cvtlt", range(1, 16, 2)),
        ):
            name = f"{intrinsic}{number}"
            yield Instruction(op, wide, assembly, name, tuple(reads), selector, index)


INSTRUCTIONS = (*_narrowing(), *_widening())
