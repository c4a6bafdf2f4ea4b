"""Tests of the way from MLIR's `nvvm.convert.*` through llc to `cvt`. See docs/families/ptx.md."""

from collections.abc import Sequence

from fpconform.base.templates import Files, render
from fpconform.families.ptx.instructions import Instruction, instructions
from fpconform.families.ptx.nvvm import NvvmOp, nvvm_ops
from fpconform.families.ptx.operations import PtxConvert
from fpconform.model.cases import Case
from fpconform.model.profiles.libraries import CUDA, CUDA_SAT

TARGETS = {
    "sm_86": 86,
    "sm_89": 89,
    "sm_90a": 90,
    "sm_100": 90,
    "sm_100a": 100,
    "sm_100f": 100,
    "sm_120a": 100,
}
"""The capability whose instructions each target has. Without its suffix, sm_100 gains none."""

# Every target has this version of PTX, so a refusal can only be the target's.
_PTX = "ptx88"
# These came after LLVM 22, with a later PTX. llvm-project's configuration has no feature for them.
_LATER = {"nvvm.convert.f16x2.to.f4x2": "ptx91"}

_UPSTREAM = "mlir/test/Target/LLVMIR/nvvm/convert_to_ptx"


def has_lit_tests(case: Case) -> bool:
    """Only cases under CUDA's profiles have tests, since the instructions give those answers."""
    return isinstance(case.operation, PtxConvert) and case.profile in (CUDA, CUDA_SAT)


def lit_files(cases: Sequence[Case], command: str) -> Files:
    by_formats: dict[str, list[NvvmOp]] = {}
    files = {}
    for instruction in _instructions(cases):
        ops = list(nvvm_ops(instruction))
        by_formats.setdefault(f"{instruction.src}-{instruction.dst}", []).extend(ops)
        # llc stops at its first error, so one function is all that a file can show.
        path = f"nvvm/refusals/{instruction.name}"
        files[f"mlir/{path}.mlir"] = _test("refusal", path, command, ops[:1], _lacking(instruction))
    for formats, ops in by_formats.items():
        path, targets = f"nvvm/assembly/{formats}", _having(ops[0].instruction)
        files[f"mlir/{path}.mlir"] = _test("assembly", path, command, ops, targets)
    return files


def upstream_files(cases: Sequence[Case], command: str) -> Files:
    """For each generation, its instructions on the first target that has them, and one before."""
    by_capability: dict[int, list[NvvmOp]] = {}
    for instruction in _instructions(cases):
        if NvvmOp(instruction).name not in _LATER:
            by_capability.setdefault(instruction.capability, []).extend(nvvm_ops(instruction))
    files = {}
    for ops in by_capability.values():
        first, before = _having(ops[0].instruction)[0], _lacking(ops[0].instruction)[-1]
        stem = f"{_UPSTREAM}_{first.replace('_', '')}"
        one_of_each = {op.name: op for op in ops if not op.as_integer}
        for path, template, chosen, target in (
            (f"{stem}.mlir", "assembly", ops, first),
            (f"{stem}_invalid.mlir", "refusal", list(one_of_each.values()), before),
        ):
            files[path] = render(
                f"ptx/upstream/{template}.mlir",
                command=command,
                ops=chosen,
                target=target,
                ptx=_PTX,
            )
    return files


def _instructions(cases: Sequence[Case]) -> list[Instruction]:
    """The cases' instructions, both with and without `.satfinite`: llc must tell them apart."""
    names = [case.names for case in cases]
    wanted = {(name.op, name.src, name.dst, name.rounding) for name in names}
    return [row for row in instructions() if (row.op, row.src, row.dst, row.rounding) in wanted]


def _having(instruction: Instruction) -> list[str]:
    return [name for name, capability in TARGETS.items() if capability >= instruction.capability]


def _lacking(instruction: Instruction) -> list[str]:
    return [name for name, capability in TARGETS.items() if capability < instruction.capability]


def _test(template: str, path: str, command: str, ops: list[NvvmOp], targets: list[str]) -> bytes:
    """One test file. All of `ops` have the same name."""
    ptx = _LATER.get(ops[0].name, _PTX)
    return render(
        f"ptx/lit/{template}.mlir", path=path, command=command, ops=ops, targets=targets, ptx=ptx
    )
