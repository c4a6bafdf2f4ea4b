"""Tests of the way from LLVM's intrinsics through llc to AVX10.2. See docs/families/x86.md."""

from collections.abc import Iterator, Sequence
from itertools import chain

from fpconform.families.x86.instructions import Instruction
from fpconform.families.x86.operations import X86Convert
from fpconform.families.x86.profiles import X86_PROFILES
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case

_UPSTREAM = "llvm/test/CodeGen/X86/avx10_2-fp8-convert"


def has_lit_tests(case: Case) -> bool:
    """Only cases under x86's profiles have tests, since the instructions give those answers."""
    return isinstance(case.operation, X86Convert) and case.profile in X86_PROFILES


def lit_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    for instruction in map(Instruction, cases):
        mnemonic, name = instruction.mnemonic, instruction.name
        yield Piece(f"x86/assembly/{mnemonic}", "x86/lit/assembly.ll", {}, name, instruction)
        yield Piece(f"x86/refusals/{mnemonic}", "x86/lit/refusal.ll", {}, name, instruction)


def upstream_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    """The functions of one mnemonic stay together."""
    by_mnemonic: dict[str, list[Instruction]] = {}
    for instruction in map(Instruction, cases):
        by_mnemonic.setdefault(instruction.mnemonic, []).append(instruction)
    for instruction in chain.from_iterable(by_mnemonic.values()):
        name = instruction.name
        yield Piece(_UPSTREAM, "x86/upstream/assembly.ll", {}, name, instruction)
        yield Piece(f"{_UPSTREAM}-invalid", "x86/upstream/refusal.ll", {}, name, instruction)
