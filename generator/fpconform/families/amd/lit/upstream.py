"""The tests for llvm-project: fewer types, and one file for each pass and chip.

What LLVM 24 gets wrong has files of its own, so that the others can be committed as they are.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter

from fpconform.families.amd.chips import CHIPS, Feature, chip_name
from fpconform.families.amd.kernels import SHAPES
from fpconform.families.amd.lit.arith import UNSCALED_SHAPES, flow_piece, has_tests, saturates
from fpconform.families.amd.lit.features import assembly_forms, switches
from fpconform.families.amd.lit.lowered import assembly_checks
from fpconform.families.amd.lit.names import function_name, operation_stem
from fpconform.families.amd.lit.packed import indexed_name, lowering_piece
from fpconform.families.amd.lit.products import WRONG_WHEN_CANONICALIZED, product_pieces
from fpconform.families.amd.mlir_ops import direct_op, matrix_op
from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.packed import Packed
from fpconform.families.amd.signature import signature
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case

_ARITH = "mlir/test/Conversion/ArithToAMDGPU"
_ROCDL = "mlir/test/Conversion/AMDGPUToROCDL"
_CODEGEN = "llvm/test/CodeGen/AMDGPU"
_MC = "llvm/test/MC/AMDGPU"

_RIGHT_SHAPES = ("scalar", "2x2", "splat", "splat-4", "splat-32", "broadcast-2x1-to-2x8")
_FILE_OF_SHAPE = {
    **dict.fromkeys(_RIGHT_SHAPES, "scaling-operands"),
    "broadcast-2-to-2x2": "scaling-leading-broadcast",
    "broadcast-2-to-3x2-cast-to-6": "scaling-leading-broadcast",
    "shape-cast": "scaling-flattened-broadcast",
}
_IGNORED_BY_LLC = (Feature.FP8_SCALE, Feature.BF8_SCALE, Feature.FP4_SCALE)

Trait = Callable[[Case], Hashable]


def upstream_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    generic = [case for case in cases if case.operation not in AMDGPU]
    packed = [case for case in cases if case.operation in AMDGPU]
    yield from _arith(list(filter(has_tests, generic)))
    yield from _rocdl(packed)
    yield from _codegen(packed)
    yield from _features(packed)
    yield from _products(packed)


def _covering(cases: Sequence[Case], *traits: Trait) -> list[Case]:
    """The first case with each value of each trait."""
    firsts = {(trait, trait(case)): case for trait in traits for case in reversed(cases)}
    chosen = {case.id for case in firsts.values()}
    return [case for case in cases if case.id in chosen]


def _types(case: Case) -> Hashable:
    return case.operation.name, case.source, case.target


def _encoding(case: Case) -> Hashable:
    return Packed.of(case).instruction(case), CHIPS[chip_name(case)].encoding


def _index(case: Case) -> Hashable:
    return _encoding(case), case.narrow_side.bits, case.index


def _per_profile(attribute: str) -> Trait:
    return attrgetter("operation.name", "profile.name", attribute)


def _width(case: Case) -> Hashable:
    return case.operation.name, case.profile.name, case.narrow_side.bits


def _arith(cases: Sequence[Case]) -> Iterator[Piece]:
    # The chips of one FP8 family get the same operations.
    chips = {CHIPS[chip_name(case)].fp8_family: chip_name(case) for case in reversed(cases)}
    cases = [case for case in cases if chip_name(case) in chips.values()]
    in_every_shape = _covering(cases, _width)
    for case in _covering(cases, *map(_per_profile, ("source", "target", "scale_format"))):
        for piece in _shapes(case):
            if case in in_every_shape or not piece.subject.shape.lanes:
                yield piece


def _shapes(case: Case) -> Iterator[Piece]:
    if case.conversion.is_scaled:
        for label, stem in _FILE_OF_SHAPE.items():
            name = function_name(case, "by", case.scale_format.name, label)
            yield flow_piece(f"{_ARITH}/{stem}", name, case, SHAPES[label])
        return
    stem = "8-bit-float-saturation-operands" if saturates(case) else "8-bit-float-operands"
    for label, shape in UNSCALED_SHAPES.items():
        path = f"{_ARITH}/{stem}-{chip_name(case)}"
        yield flow_piece(path, function_name(case, label), case, shape)


def _rocdl(cases: Sequence[Case]) -> Iterator[Piece]:
    for case in _covering(cases, _types, _index):
        name = f"{operation_stem(case).replace('.', '_')}_{indexed_name(case)}"
        if matrix := matrix_op(case):
            yield lowering_piece(f"{_ROCDL}/scaled-ext-matrix-scale-sel", name, matrix, "rocdl")
        elif not direct_op(case).is_rocdl:
            path = f"{_ROCDL}/packed-conversion-operands-{chip_name(case)}"
            yield lowering_piece(path, name, direct_op(case), "rocdl")


def _codegen(cases: Sequence[Case]) -> Iterator[Piece]:
    for case in _covering(cases, _types, _index):
        chip, call = chip_name(case), signature(case)
        name = "_".join([call.names.stem, *map(str, call.immediates)])
        loses_old = Packed.of(case).instruction(case).loses_old
        stem = "cvt-scalef32-sr-pk-fp4-old" if loses_old else f"cvt-narrow-fp-operands-{chip}"
        subject = call, assembly_checks(case)
        yield Piece(f"{_CODEGEN}/{stem}", "amd/lit/intrinsics.ll", {"chip": chip}, name, subject)


def _features(cases: Sequence[Case]) -> Iterator[Piece]:
    for case in _covering(cases, lambda case: (_encoding(case), Packed.of(case).feature(case))):
        call = signature(case)
        for switch in switches(case):
            stem = "cvt-scalef32" if switch.feature in _IGNORED_BY_LLC else "cvt-narrow-fp"
            path, name = f"{_CODEGEN}/{stem}-features", f"{switch.name} {call.names.stem}"
            yield Piece(path, "amd/lit/features.ll", {}, name, (switch, call))
            for form in assembly_forms(case):
                path, name = f"{_MC}/cvt-narrow-fp-asm-features", f"{switch.name} {form}"
                yield Piece(path, "amd/lit/assembler_features.ll", {}, name, (switch, form))


def _products(cases: Sequence[Case]) -> Iterator[Piece]:
    for piece in product_pieces(cases):
        if piece.template == "amd/lit/mfma.mlir" and piece.settings["canonicalize"]:
            is_wrong = piece.subject.way in WRONG_WHEN_CANONICALIZED
            stem = "scaled-mfma-inserted-scales" if is_wrong else "scaled-mfma-scale-byte"
            if piece.subject.size == 16 and piece.subject.a.selector in (0, 2):
                yield piece._replace(path=f"{_ROCDL}/{stem}")
