"""Tests of the way from MLIR's `nvvm.convert.*` through llc to `cvt`. See docs/families/ptx.md."""

from collections.abc import Iterator, Sequence

from fpconform.families.ptx.instructions import Instruction, instructions
from fpconform.families.ptx.nvvm import NvvmOp, nvvm_ops
from fpconform.families.ptx.operations import PtxConvert
from fpconform.mlir.lit_files import Piece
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


def lit_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    rows = _instructions(cases)
    for row in rows:
        # llc stops at its first error, so one function is all that a file can show.
        yield _piece("refusal", f"refusals/{row.name}", NvvmOp(row), _lacking(row))
    for row in rows:
        for op in nvvm_ops(row):
            yield _piece("assembly", f"assembly/{row.src}-{row.dst}", op, _having(row))


def _piece(template: str, path: str, op: NvvmOp, targets: list[str]) -> Piece:
    settings = {"targets": targets, "ptx": _LATER.get(op.name, _PTX)}
    return Piece(f"nvvm/{path}", f"ptx/lit/{template}.mlir", settings, op.function, op)


def upstream_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    """For each generation, its instructions on the first target that has them, and one before."""
    for row in _instructions(cases):
        first, target = NvvmOp(row), _having(row)[0]
        if first.name in _LATER:
            continue
        path, settings = f"{_UPSTREAM}_{target.replace('_', '')}", {"target": target, "ptx": _PTX}
        for op in nvvm_ops(row):
            yield Piece(path, "ptx/upstream/assembly.mlir", settings, op.function, op)
        settings = {"target": _lacking(row)[-1], "ptx": _PTX}
        yield Piece(f"{path}_invalid", "ptx/upstream/refusal.mlir", settings, first.name, first)


def _instructions(cases: Sequence[Case]) -> list[Instruction]:
    """The cases' instructions, both with and without `.satfinite`: llc must tell them apart."""
    names = [case.names for case in cases]
    wanted = {(name.op, name.src, name.dst, name.rounding) for name in names}
    return [row for row in instructions() if (row.op, row.src, row.dst, row.rounding) in wanted]


def _having(instruction: Instruction) -> list[str]:
    return [name for name, capability in TARGETS.items() if capability >= instruction.capability]


def _lacking(instruction: Instruction) -> list[str]:
    return [name for name, capability in TARGETS.items() if capability < instruction.capability]
