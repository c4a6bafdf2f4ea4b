"""Tests that llc turns each intrinsic into its instruction. See docs/families/arm.md."""

from collections.abc import Sequence

from fpconform.base.templates import Files, render
from fpconform.families.arm.instructions import Instruction
from fpconform.families.arm.operations import ArmConvert
from fpconform.model.cases import Case

_UPSTREAM = "llvm/test/CodeGen/AArch64/fp8-cvt-operands"


def lit_files(cases: Sequence[Case], command: str) -> Files:
    by_operation: dict[str, list[Instruction]] = {}
    for row in _instructions(cases):
        by_operation.setdefault(f"aarch64/{row.op}", []).append(row)
    return {
        f"mlir/{path}.ll": render("arm/assembly.ll", path=path, command=command, instructions=rows)
        for path, rows in by_operation.items()
    }


def upstream_files(cases: Sequence[Case], command: str) -> Files:
    by_extension: dict[str, list[Instruction]] = {}
    for row in _instructions(cases):
        by_extension.setdefault("sve2" if row.is_sve else "neon", []).append(row)
    return {
        f"{_UPSTREAM}-{name}.ll": render(
            "arm/assembly.ll", path="", command=command, instructions=rows
        )
        for name, rows in by_extension.items()
    }


def _instructions(cases: Sequence[Case]) -> list[Instruction]:
    """Formats and saturation are in FPMR, so many cases have one instruction."""
    return list(dict.fromkeys(ArmConvert.of(case).instruction(case) for case in cases))
