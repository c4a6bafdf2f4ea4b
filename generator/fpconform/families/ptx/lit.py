"""Tests of the way from MLIR's `nvvm.convert.*` through llc to `cvt`. See docs/families/ptx.md."""

from collections.abc import Iterator, Sequence

from fpconform.families.ptx.forms import FORMS
from fpconform.families.ptx.instructions import SCALED, Instruction, instructions
from fpconform.families.ptx.nvvm import NvvmOp, nvvm_ops
from fpconform.families.ptx.operations import PtxConvert
from fpconform.harness.calling import CaseNames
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
_PTX = 88

_TRANSLATION = "mlir/test/Target/LLVMIR/nvvm/convert_narrow_fp"
_CODEGEN = "llvm/test/CodeGen/NVPTX/convert-narrow-fp"

# Modifiers that MLIR's operations can spell and PTX lacks, each with the verifier's words.
_INTO_FP8 = {"rn": "Only SATFINITE saturation mode", "rp.satfinite": "Only RN and RZ rounding"}
_INTO_E8M0 = {"rn": "Only RZ and RP rounding", "rz.relu": "relu not supported"}
_INVALID = {
    **dict.fromkeys(("e4m3x2.f32", "e4m3x2.bf16x2", "e5m2x2.f32", "e5m2x2.bf16x2"), _INTO_FP8),
    **dict.fromkeys(("ue8m0x2.f32", "ue8m0x2.bf16x2"), _INTO_E8M0),
    "bf16x2.ue8m0x2": {
        "rn.relu": "relu not supported",
        "rn.satfinite": "Only NONE saturation mode",
        f"rn.{SCALED}": "scaleFactor not supported",
    },
}


def has_lit_tests(case: Case) -> bool:
    """Only cases under CUDA's profiles have tests, since the instructions give those answers."""
    return isinstance(case.operation, PtxConvert) and case.profile in (CUDA, CUDA_SAT)


def lit_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    chosen = _instructions(cases)
    for instruction in chosen:
        name = instruction.name.replace("::", ".")
        # llc stops at its first error, so one function is all that a file can show.
        yield _piece("refusal", f"refusals/{name}", NvvmOp(instruction), _lacking(instruction))
    for instruction in chosen:
        path = f"assembly/{instruction.src}-{instruction.dst}"
        for op in nvvm_ops(instruction):
            yield _piece("assembly", path, op, _having(instruction))


def _piece(template: str, path: str, op: NvvmOp, targets: list[str]) -> Piece:
    needs = FORMS[op.instruction.src, op.instruction.dst]
    settings = {"targets": targets, "ptx": max(needs.ptx, _PTX)}
    return Piece(f"nvvm/{path}", f"ptx/lit/{template}.mlir", settings, op.function, op)


def upstream_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    """MLIR's tests stop at the intrinsic, and llc's start from it, on the first target."""
    for instruction in _instructions(cases):
        for op in nvvm_ops(instruction):
            yield Piece(_TRANSLATION, "ptx/upstream/translation.mlir", {}, op.function, op)
        types = ".".join(instruction.name.split(".")[-2:])
        for modifiers, error in _INVALID.get(types, {}).items():
            op = NvvmOp(instruction._replace(name=f"cvt.{modifiers}.{types}"))
            path = f"{_TRANSLATION}_invalid"
            yield Piece(path, "ptx/upstream/invalid.mlir", {}, op.function, (op, error))
        target, ptx = _having(instruction)[0], FORMS[instruction.src, instruction.dst].ptx
        path = f"{_CODEGEN}-{target.replace('_', '')}-ptx{ptx}"
        settings = {"target": target, "ptx": ptx}
        op = NvvmOp(instruction)
        yield Piece(path, "ptx/upstream/codegen.ll", settings, instruction.identifier, op)


def _instructions(cases: Sequence[Case]) -> list[Instruction]:
    """The cases' instructions, also with other saturation and scales, for llc to tell apart."""
    wanted = {_kind(case.names) for case in cases}
    return [instruction for instruction in instructions() if _kind(instruction) in wanted]


def _kind(names: Instruction | CaseNames) -> tuple[bool, str, str, str]:
    return "relu" in names.op, names.src, names.dst, names.rounding


def _having(instruction: Instruction) -> list[str]:
    return [name for name, capability in TARGETS.items() if capability >= instruction.capability]


def _lacking(instruction: Instruction) -> list[str]:
    return [name for name, capability in TARGETS.items() if capability < instruction.capability]
