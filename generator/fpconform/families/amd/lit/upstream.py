"""The tests for llvm-project: fewer types, and one file for each pass and chip.

What LLVM 24 gets wrong has files of its own, so that the others can be committed as they are.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence

from fpconform.families.amd.chips import CHIPS, chip_name
from fpconform.families.amd.kernels import SHAPES
from fpconform.families.amd.lit.arith import UNSCALED_SHAPES, flow_piece, has_tests, saturates
from fpconform.families.amd.lit.features import assembly_forms, switches
from fpconform.families.amd.lit.files import Piece, function_name, narrow_side, operation_stem
from fpconform.families.amd.lit.lowered import assembly_checks
from fpconform.families.amd.lit.packed import indexed_name, lowering_piece
from fpconform.families.amd.mlir_ops import direct_op, matrix_op
from fpconform.families.amd.packed import packed_operation
from fpconform.families.amd.signature import signature
from fpconform.model.cases import Case

_ARITH = "mlir/test/Conversion/ArithToAMDGPU"
_ROCDL = "mlir/test/Conversion/AMDGPUToROCDL"
_CODEGEN = "llvm/test/CodeGen/AMDGPU"
_MC = "llvm/test/MC/AMDGPU"

_FILE_OF_SHAPE = {
    "scalar": "scaling-operands",
    "odd": "scaling-operands",
    "2x2": "scaling-operands",
    "splat": "scaling-operands",
    "splat-4": "scaling-operands",
    "splat-32": "scaling-operands",
    "broadcast-2x1-to-2x8": "scaling-operands",
    "broadcast-2-to-2x2": "scaling-leading-broadcast",
    "broadcast-2-to-3x2-cast-to-6": "scaling-leading-broadcast",
    "shape-cast": "scaling-flattened-broadcast",
}


def upstream_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    yield from _arith([case for case in cases if case.operation.is_elementwise and has_tests(case)])
    packed = [case for case in cases if not case.operation.is_elementwise]
    for case in _covering(packed, _each_intrinsic, _each_index):
        yield from _lowering(case)
    yield from _features(packed)


def _covering(cases: Sequence[Case], *traits: Callable[[Case], Hashable]) -> list[Case]:
    """The first case with each value of each trait."""
    firsts = {(trait, trait(case)): case for trait in traits for case in reversed(cases)}
    chosen = {case.id for case in firsts.values()}
    return [case for case in cases if case.id in chosen]


def _each_intrinsic(case: Case) -> Hashable:
    return chip_name(case), signature(case).names.intrinsic


def _each_row(case: Case) -> Hashable:
    return chip_name(case), packed_operation(case).instruction(case)


def _each_index(case: Case) -> Hashable:
    return _each_row(case), narrow_side(case).bits, case.index


def _each_side(side: str) -> Callable[[Case], Hashable]:
    return lambda case: (case.operation.name, case.profile.name, getattr(case, side))


def _arith(cases: Sequence[Case]) -> Iterator[Piece]:
    # The chips of one FP8 family get the same operations.
    chips = {CHIPS[chip_name(case)].fp8_family: chip_name(case) for case in reversed(cases)}
    cases = [case for case in cases if chip_name(case) in chips.values()]
    by_width = _covering(
        cases, lambda case: (case.operation.name, case.profile.name, narrow_side(case).bits)
    )
    for case in _covering(cases, *map(_each_side, ("source", "target", "scale_format"))):
        scaled = case.conversion.is_scaled
        shapes = {label: SHAPES[label] for label in _FILE_OF_SHAPE} if scaled else UNSCALED_SHAPES
        for label, shape in shapes.items():
            if label != "scalar" and case not in by_width:
                continue
            stem = f"8-bit-float-{'saturation-' if saturates(case) else ''}operands-{chip_name(case)}"
            path = f"{_ARITH}/{_FILE_OF_SHAPE[label] if scaled else stem}"
            name = function_name(case, *(["by", case.scale_format.name] if scaled else []), label)
            yield flow_piece(path, name, case, shape)


def _lowering(case: Case) -> Iterator[Piece]:
    chip, op, call = chip_name(case), direct_op(case), signature(case)
    name = f"{operation_stem(case).replace('.', '_')}_{indexed_name(case)}"
    if not op.is_rocdl:
        yield lowering_piece(f"{_ROCDL}/packed-conversion-operands-{chip}", name, op, "rocdl")
    if matrix := matrix_op(case):
        yield lowering_piece(f"{_ROCDL}/scaled-ext-packed-matrix-scale-sel", name, matrix, "rocdl")
    name = call.names.mnemonic.removeprefix("v_") + "".join(f"_{each}" for each in call.immediates)
    path = f"{_CODEGEN}/cvt-narrow-fp-operands-{chip}"
    yield Piece(path, "intrinsics.ll", {"chip": chip}, name, (call, assembly_checks(case)))


def _features(cases: Sequence[Case]) -> Iterator[Piece]:
    for case in _covering(cases, lambda case: (_each_row(case), packed_operation(case).feature(case))):
        call = signature(case)
        for switch in switches(case):
            name = f"{switch.name} {call.names.mnemonic}"
            yield Piece(f"{_CODEGEN}/cvt-narrow-fp-features", "features.ll", {}, name, (switch, call))
            for form in assembly_forms(case):
                path, name = f"{_MC}/cvt-narrow-fp-features", f"{switch.name} {form}"
                yield Piece(path, "assembler_features.ll", {}, name, (switch, form))
