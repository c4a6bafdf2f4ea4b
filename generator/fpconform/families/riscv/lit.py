"""Tests that llc turns each intrinsic into its instruction. See docs/families/riscv.md."""

from collections.abc import Sequence
from typing import NamedTuple

from fpconform.base.templates import Files, render
from fpconform.families.riscv.instructions import INSTRUCTIONS, ROUNDINGS, Instruction
from fpconform.families.riscv.profiles import FP8
from fpconform.model.cases import Case
from fpconform.model.formats import Format

_UPSTREAM = "llvm/test/CodeGen/RISCV/rvv/zvfofp8min-operands.ll"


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
        return "_".join([*words, "masked"] if self.masked else words)


def lit_files(cases: Sequence[Case], command: str) -> Files:
    by_operation: dict[str, list[_Function]] = {}
    for function in _functions(cases):
        by_operation.setdefault(f"riscv/{function.instruction.op}", []).append(function)
    files = {}
    for path, functions in by_operation.items():
        context = {"path": path, "command": command, "functions": functions}
        if functions[0].instruction.intrinsic:
            files[f"mlir/{path}.ll"] = render("riscv/assembly.ll", **context)
        else:
            files[f"mlir/{path}.mlir"] = render("riscv/untested.mlir", **context)
    return files


def upstream_files(cases: Sequence[Case], command: str) -> Files:
    functions = [function for function in _functions(cases) if function.instruction.intrinsic]
    if not functions:
        return {}
    return {_UPSTREAM: render("riscv/assembly.ll", path="", command=command, functions=functions)}


def _functions(cases: Sequence[Case]) -> list[_Function]:
    """Functions for every rounding and for `.sat`, selected or not: llc must tell them apart."""
    functions = (
        _Function(row, case.narrow_side, case.index != 0, frm)
        for case in cases
        for row in INSTRUCTIONS
        if row.op == case.operation.name
        for frm in (range(len(ROUNDINGS)) if row.rounds else [None])
    )
    return list(dict.fromkeys(functions))
