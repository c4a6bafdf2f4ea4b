"""Tests of the way from LLVM's intrinsics through llc to AVX10.2. See docs/families/x86.md."""

from collections.abc import Sequence

from fpconform.base.templates import Files, render
from fpconform.families.x86.instructions import Instruction
from fpconform.families.x86.operations import X86Convert
from fpconform.families.x86.profiles import X86_PROFILES
from fpconform.model.cases import Case

_UPSTREAM = "llvm/test/CodeGen/X86/avx10_2-fp8-convert"


def has_lit_tests(case: Case) -> bool:
    """Only cases under x86's profiles have tests, since the instructions give those answers."""
    return isinstance(case.operation, X86Convert) and case.profile in X86_PROFILES


def lit_files(cases: Sequence[Case], command: str) -> Files:
    files = {}
    for mnemonic, chosen in _by_mnemonic(cases).items():
        for folder, template in (("assembly", "assembly"), ("refusals", "refusal")):
            path = f"x86/{folder}/{mnemonic}"
            files[f"mlir/{path}.ll"] = render(
                f"x86/lit/{template}.ll", path=path, command=command, instructions=chosen
            )
    return files


def upstream_files(cases: Sequence[Case], command: str) -> Files:
    groups = _by_mnemonic(cases).values()
    every = [row for group in groups for row in group]
    return {
        f"{_UPSTREAM}.ll": render("x86/upstream/assembly.ll", command=command, instructions=every),
        f"{_UPSTREAM}-invalid.ll": render(
            "x86/upstream/refusal.ll", command=command, instructions=[group[0] for group in groups]
        ),
    }


def _by_mnemonic(cases: Sequence[Case]) -> dict[str, list[Instruction]]:
    # A widening is one instruction under both profiles.
    distinct = {row.name: row for row in map(Instruction, cases)}
    groups: dict[str, list[Instruction]] = {}
    for row in distinct.values():
        groups.setdefault(row.mnemonic, []).append(row)
    return groups
