"""Tests that llc turns each intrinsic into its instruction. See docs/families/riscv.md."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from fpconform.families.riscv.instructions import INSTRUCTIONS, ROUNDINGS, Instruction
from fpconform.families.riscv.profiles import FP8
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case
from fpconform.model.formats import Format

_UPSTREAM = "llvm/test/CodeGen/RISCV/rvv/zvfofp8min-operands"


class _Function(NamedTuple):
    instruction: Instruction
    narrow: Format
    masked: bool

    frm: int | None
    """The rounding's code, or None if the instruction is exact."""

    @property
    def is_alternative(self) -> bool:
        return self.narrow == FP8[1]

    @property
    def name(self) -> str:
        words = [self.instruction.name, self.narrow.name]
        if self.frm is not None:
            words.append(ROUNDINGS[self.frm].value)
        if self.masked:
            words.append("masked")
        return "_".join(words)


def lit_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    for function in _functions(cases):
        instruction = function.instruction
        path, mnemonic = f"riscv/{instruction.op}", instruction.mnemonic
        if instruction.intrinsic:
            yield Piece(path, "riscv/assembly.ll", {}, function.name, function)
        else:
            reason = f"LLVM, up to 24, has neither an intrinsic nor a mnemonic for {mnemonic}"
            yield Piece(path, "mlir/unsupported.mlir", {"reason": reason}, function.name, function)


def upstream_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    for piece in lit_pieces(cases):
        if piece.subject.instruction.intrinsic:
            yield piece._replace(path=_UPSTREAM)


def _functions(cases: Sequence[Case]) -> Iterator[_Function]:
    """Functions for every rounding and for `.sat`, selected or not: llc must tell them apart."""
    for case, instruction in product(cases, INSTRUCTIONS):
        if instruction.op == case.operation.name:
            codes = range(len(ROUNDINGS)) if instruction.rounds else [None]
            for frm in codes:
                yield _Function(instruction, case.narrow_side, case.index != 0, frm)
