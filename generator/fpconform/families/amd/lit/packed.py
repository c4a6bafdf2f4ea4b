"""The tests of an amdgpu.* case: its syntax, its lowering, and what must be refused."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from fpconform.families.amd.chips import CHIPS, OCP_FAMILY, chip_name
from fpconform.families.amd.lit.checks import CheckLine
from fpconform.families.amd.lit.features import feature_pieces
from fpconform.families.amd.lit.lowered import Assembly, assembly_checks, rocdl_checks
from fpconform.families.amd.lit.modes import mode_pieces
from fpconform.families.amd.lit.names import function_name, indexed_name, operation_stem
from fpconform.families.amd.mlir_ops import (
    AmdgpuOp,
    MatrixAttributes,
    direct_op,
    matrix_op,
    reads_other_lanes,
)
from fpconform.families.amd.packed import Packed
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case

_DRAFT_INDICES = range(8)
_INDEX_BEYOND_ANY_WORD = 8

# Blocks, lanes and bytes that no scale_sel can give.
_NO_SUCH_SCALE = ((8, 0, 0), (32, 8, 0), (32, 32, 0), (32, 0, 4))
_NO_SUCH_SCALE_UNDER_8_BITS = ((32, 0, 1), (32, 0, 3), (16, 0, 2), (16, 0, 3))


class Refused(NamedTuple):
    op: AmdgpuOp
    written_index: int
    """The index that the test writes, since a case cannot have one that is out of range."""


class _Lowered(NamedTuple):
    op: AmdgpuOp
    rocdl: list[CheckLine]
    assembly: Assembly


def packed_pieces(case: Case) -> Iterator[Piece]:
    op, matrix = direct_op(case), matrix_op(case)
    if not op.calls_intrinsic:
        yield from _syntax(op, matrix)
    yield from _lowering(op, matrix)
    yield from mode_pieces(case)
    yield from _missing_feature(op, matrix)
    yield from feature_pieces(case)
    if matrix:
        yield from _bad_attributes(matrix)
    elif not op.is_rocdl:
        yield from _wrong_family(op)
        yield from _bad_indices(op)


def printed_form(op: AmdgpuOp) -> str:
    """A FileCheck pattern for the operation, printed on one line with the function's arguments."""
    return op.on_one_line({name: f"%arg{number}" for number, name in enumerate(op.operands)})


def _syntax(op: AmdgpuOp, matrix: AmdgpuOp | None) -> Iterator[Piece]:
    case = op.case
    path, name = f"syntax/{operation_stem(case)}", indexed_name(case)
    settings = {"printed_form": printed_form}
    if not reads_other_lanes(case):
        # LLVM 20 has these operations for the FNUZ formats alone.
        is_unscaled = not case.conversion.is_scaled
        family = "-ocp" if is_unscaled and case.narrow_side in OCP_FAMILY else ""
        yield Piece(path + family, "amd/lit/syntax.mlir", settings, name, op)
        return
    yield Piece(f"{path}-rocdl", "amd/lit/syntax.mlir", settings, name, op)
    if matrix:
        yield Piece(f"{path}-matrix", "amd/lit/syntax.mlir", settings, name, matrix)
    if case.index in _DRAFT_INDICES:
        yield Piece(f"{path}-draft", "amd/lit/draft_syntax.mlir", {}, name, case)


def _lowering_piece(path: str, name: str, op: AmdgpuOp, *stages: str) -> Piece:
    rocdl = rocdl_checks(op) if "rocdl" in stages else []
    settings = {"chip": chip_name(op.case), "stages": stages}
    lowered = _Lowered(op, rocdl, assembly_checks(op.case))
    return Piece(path, "amd/lit/lowering.mlir", settings, name, lowered)


def _lowering(op: AmdgpuOp, matrix: AmdgpuOp | None) -> Iterator[Piece]:
    case = op.case
    for stage in ["assembly"] if op.is_rocdl else ["rocdl", "assembly"]:
        path = f"{stage}/{operation_stem(case)}-{chip_name(case)}"
        yield _lowering_piece(path, indexed_name(case), op, stage)
    if matrix and matrix.matrix:
        path = "matrix/{}bit-block{}-lane{}-byte{}".format(case.source.bits, *matrix.matrix)
        yield _lowering_piece(path, function_name(case), matrix, "rocdl", "assembly")


def _missing_feature(op: AmdgpuOp, matrix: AmdgpuOp | None) -> Iterator[Piece]:
    case = op.case
    feature = Packed.of(case).feature(case)
    chips = [chip.name for chip in CHIPS.values() if feature not in chip.features]
    settings = {"chips": chips, "why": "These chips lack the instruction."}
    path, name = f"refusals/{operation_stem(case)}-chips", function_name(case)
    if op.is_rocdl:  # llc stops at its first error, so one function is all that it can show.
        yield Piece(f"{path}-llc", "amd/lit/llc_refusal.mlir", settings, "convert", op)
    refused = matrix if op.is_rocdl else op
    if refused:
        yield Piece(path, "amd/lit/refusal.mlir", settings, name, Refused(refused, case.index))


def _wrong_family(op: AmdgpuOp) -> Iterator[Piece]:
    case, narrow = op.case, op.case.narrow_side
    feature = Packed.of(case).feature(case)
    for chip in CHIPS.values():
        if feature in chip.features and chip.unsupported_reason(op.name, feature, [narrow]):
            family = " and ".join(kind.name for kind in chip.fp8_family)
            settings = {"chips": [chip.name], "why": f"The FP8 of {chip.name} is {family}."}
            path = f"refusals/{operation_stem(case)}-family-{chip.name}"
            refused = Refused(op, case.index)
            yield Piece(path, "amd/lit/refusal.mlir", settings, function_name(case), refused)


def _bad_indices(op: AmdgpuOp) -> Iterator[Piece]:
    case = op.case
    indices = case.operation.indices(case.source, case.target)
    stem = f"refusals/{operation_stem(case)}-{case.narrow_side.bits}bit"
    for index in (indices.stop, _INDEX_BEYOND_ANY_WORD):
        path = f"{stem}-index{index}-{chip_name(case)}"
        why = f"A word has only the indices 0 to {indices[-1]}."
        settings = {"chips": [chip_name(case)], "why": why}
        yield Piece(path, "amd/lit/refusal.mlir", settings, function_name(case), Refused(op, index))


def _bad_attributes(matrix: AmdgpuOp) -> Iterator[Piece]:
    case = matrix.case
    settings = {"chips": [chip_name(case)], "why": "No scale_sel reads these scales."}
    path = f"refusals/{operation_stem(case)}-attributes"
    impossible = list(_NO_SUCH_SCALE)
    if case.source.bits < 8:
        impossible += _NO_SUCH_SCALE_UNDER_8_BITS
    for values in impossible:
        name = "{}_block{}_lane{}_byte{}".format(case.source.name, *values)
        refused = Refused(replace(matrix, matrix=MatrixAttributes(*values)), case.index)
        yield Piece(path, "amd/lit/refusal.mlir", settings, name, refused)
