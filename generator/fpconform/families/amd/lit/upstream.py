"""The tests for llvm-project's trunk: fewer types, and as few files as their RUN lines allow."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from fpconform.families.amd.chips import CHIPS, FNUZ_FAMILY, chip_encoding, chip_name
from fpconform.families.amd.kernels import SHAPES
from fpconform.families.amd.lit.arith import (
    CHIPS_WITHOUT_CONVERSIONS,
    UNSCALED_SHAPES,
    has_tests,
    saturates,
)
from fpconform.families.amd.lit.checks import CheckLine
from fpconform.families.amd.lit.features import FeatureSwitch, Form, assembly_forms, switches
from fpconform.families.amd.lit.flow import expected_flow
from fpconform.families.amd.lit.lowered import assembly_checks, printed_checks, rocdl_checks
from fpconform.families.amd.lit.modes import modes
from fpconform.families.amd.lit.names import full_name, function_name
from fpconform.families.amd.lit.packed import Refused
from fpconform.families.amd.lit.products import product_pieces
from fpconform.families.amd.mlir_ops import AmdgpuOp, direct_op, matrix_op
from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.packed import Packed
from fpconform.families.amd.signature import Signature, signature
from fpconform.mlir.lit_files import Piece
from fpconform.mlir.loop import Shape
from fpconform.model.cases import Case

_DIALECT = "mlir/test/Dialect/AMDGPU"
_ARITH = "mlir/test/Conversion/ArithToAMDGPU"
_ROCDL = "mlir/test/Conversion/AMDGPUToROCDL"
_CODEGEN = "llvm/test/CodeGen/AMDGPU"
_MC = "llvm/test/MC/AMDGPU"

_SCALED_SHAPES = {
    label: SHAPES[label]
    for label in (
        *("scalar", "2x2", "splat", "splat-4", "splat-32", "broadcast-2x1-to-2x8"),
        *("broadcast-2-to-2x2", "broadcast-2-to-3x2-cast-to-6", "shape-cast"),
    )
}
# The second shape, from MLIR's own tests, takes hundreds of lines. So only one case of each
# operation gets these shapes.
_SHAPES_IN_3D = {
    "broadcast-2x2x1-to-2x2x4": Shape((2, 2, 4), scales=(2, 2, 1)),
    "broadcast-8x2-to-4x8x2-cast-to-8x2x4": SHAPES["broadcast-8x2-to-4x8x2-cast-to-8x2x4"],
}

# Chips that only trunk knows, listed under the chip whose conversions and assembly they share.
_SIBLINGS = {"gfx1200": ["gfx1170"]}

Trait = Callable[[Case], Hashable]


class _Traced(NamedTuple):
    """A function of arith. It is checked in the run for its own chip and options."""

    case: Case
    shape: Shape

    @property
    def chip(self) -> str:
        return chip_name(self.case)

    @property
    def saturates(self) -> bool:
        return saturates(self.case)

    @property
    def prefix(self) -> str:
        return self.chip.upper() + ("-SAT" if self.saturates else "")

    @property
    def checks(self) -> list[CheckLine]:
        return expected_flow(self.case, self.shape)


def upstream_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    generic = [case for case in cases if case.operation not in AMDGPU]
    packed = [case for case in cases if case.operation in AMDGPU]
    yield from _arith(list(filter(has_tests, generic)))
    yield from _dialect([case for case in packed if _dialect_op(case)])
    yield from _codegen(packed)
    yield from _features(packed)
    yield from _products(packed)


def _covering(cases: Sequence[Case], *traits: Trait) -> list[Case]:
    """The first case with each value of each trait."""
    firsts = {(trait, trait(case)): case for trait in traits for case in reversed(cases)}
    chosen = {case.id for case in firsts.values()}
    return [case for case in cases if case.id in chosen]


def _operation(case: Case) -> Hashable:
    return case.operation.name


def _types(case: Case) -> Hashable:
    return case.operation.name, case.source, case.target


def _index(case: Case) -> Hashable:
    return Packed.of(case).instruction(case), case.narrow_side.bits, case.index


def _encoded_index(case: Case) -> Hashable:
    return _index(case), chip_encoding(case)


def _encoded_feature(case: Case) -> Hashable:
    operation = Packed.of(case)
    return operation.instruction(case), chip_encoding(case), operation.feature(case)


def _per_profile(attribute: str) -> Trait:
    return attrgetter("operation.name", "profile.name", attribute)


def _arith(cases: Sequence[Case]) -> Iterator[Piece]:
    # The chips of one FP8 family get the same operations.
    chips = {CHIPS[chip_name(case)].fp8_family: chip_name(case) for case in reversed(cases)}
    cases = [case for case in cases if chip_name(case) in chips.values()]
    in_vectors = _covering(cases, _per_profile("narrow_side.bits"))
    in_3d = _covering(cases, _operation)
    settings = {"chips_without": CHIPS_WITHOUT_CONVERSIONS}
    for case in _covering(cases, *map(_per_profile, ("source", "target", "scale_format"))):
        if case.conversion.is_scaled:
            stem, words = "scaling", ["by", case.scale_format.name]
            shapes = _SCALED_SHAPES | (_SHAPES_IN_3D if case in in_3d else {})
        else:
            stem = "8-bit-float"
            words = ["saturating"] if saturates(case) else []
            shapes = UNSCALED_SHAPES
        for label, shape in shapes.items():
            if case in in_vectors or not shape.lanes:
                path, name = f"{_ARITH}/{stem}-operands", function_name(case, *words, label)
                yield Piece(path, "amd/upstream/arith.mlir", settings, name, _Traced(case, shape))


def _dialect_op(case: Case) -> AmdgpuOp | None:
    """The case's operation in the amdgpu dialect, or None if the dialect has none."""
    op = direct_op(case)
    return matrix_op(case) if op.is_rocdl else op


def _dialect(cases: Sequence[Case]) -> Iterator[Piece]:
    to_refuse = _covering(cases, _operation)
    for case in _covering(cases, _types, _index):
        op, name = _dialect_op(case), full_name(case)
        assert op
        path = f"{_DIALECT}/packed-conversion-ops"
        yield Piece(path, "amd/upstream/ops.mlir", {}, name, (op, printed_checks(op)))

        settings = {"chips": _chips_with(op), "rocdl_checks": rocdl_checks}
        yield Piece(f"{_ROCDL}/{_rocdl_stem(op)}", "amd/upstream/rocdl.mlir", settings, name, op)
        if case in to_refuse:
            path, refused = f"{_ROCDL}/packed-conversion-unsupported", Refused(op, case.index)
            why = "These chips have no conversion instructions."
            settings = {"chips": CHIPS_WITHOUT_CONVERSIONS, "why": why}
            yield Piece(path, "amd/lit/refusal.mlir", settings, name, refused)


def _chips_with(op: AmdgpuOp) -> list[str]:
    feature, formats = Packed.of(op.case).feature(op.case), [op.case.narrow_side]
    chips = CHIPS.values()
    return [chip.name for chip in chips if not chip.unsupported_reason(op.name, feature, formats)]


def _rocdl_stem(op: AmdgpuOp) -> str:
    """The operations of one file have the same chips."""
    if op.matrix:
        return "scaled-ext-matrix-scale-sel"
    if op.case.conversion.is_scaled:
        return "packed-scaled-operands"
    return f"packed-fp8-operands-{'fnuz' if op.case.narrow_side in FNUZ_FAMILY else 'ocp'}"


def _codegen(cases: Sequence[Case]) -> Iterator[Piece]:
    for case in _covering(cases, _types, _encoded_index):
        chip, call = chip_name(case), signature(case)
        path = f"{_CODEGEN}/cvt-narrow-fp-operands-{chip}"
        settings = {"chips": [chip, *_SIBLINGS.get(chip, [])], "modes": modes(chip)}
        name = "_".join([call.names.stem, *map(str, call.immediates)])
        yield Piece(path, "amd/upstream/codegen.ll", settings, name, (call, assembly_checks(case)))


def _features(cases: Sequence[Case]) -> Iterator[Piece]:
    calls: dict[str, tuple[Signature, list[FeatureSwitch]]] = {}
    forms: dict[FeatureSwitch, list[Form]] = {}
    for case in _covering(cases, _encoded_feature):
        call = signature(case)
        for switch in switches(case):
            calls.setdefault(call.names.stem, (call, []))[1].append(switch)
            forms.setdefault(switch, []).extend(assembly_forms(case))
    for name, subject in calls.items():
        path = f"{_CODEGEN}/cvt-narrow-fp-features"
        yield Piece(path, "amd/upstream/features.ll", {}, name, subject)
    for switch, lines in forms.items():
        path = f"{_MC}/cvt-narrow-fp-asm-features"
        yield Piece(path, "amd/upstream/features.s", {}, switch.name, (switch, lines))


def _products(cases: Sequence[Case]) -> Iterator[Piece]:
    for piece in product_pieces(cases):
        is_canonicalized = piece.template == "amd/lit/mfma.mlir" and piece.settings["canonicalize"]
        if is_canonicalized and piece.subject.size == 16 and piece.subject.a.selector in (0, 2):
            yield piece._replace(path=f"{_ROCDL}/scaled-mfma-scale-byte")
