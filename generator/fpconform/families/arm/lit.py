"""Tests that llc turns each intrinsic into its instruction. See docs/families/arm.md."""

from collections.abc import Iterator, Sequence

from fpconform.families.arm.operations import ArmConvert
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case

_UPSTREAM = "llvm/test/CodeGen/AArch64/fp8-cvt-operands"


def lit_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    """Formats and saturation are in FPMR, so many cases give the same function."""
    for case in cases:
        instruction = ArmConvert.of(case).instruction(case)
        path = f"aarch64/{instruction.op}"
        yield Piece(path, "arm/assembly.ll", {}, instruction.name, instruction)


def upstream_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    for piece in lit_pieces(cases):
        extension = "sve2" if piece.subject.is_sve else "neon"
        yield piece._replace(path=f"{_UPSTREAM}-{extension}")
