"""The tests of -convert-arith-to-amdgpu, for an arith case under a chip's profile."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from fpconform.families.amd.chips import CHIPS, SCALE_FEATURES, chip_name
from fpconform.families.amd.kernels import SHAPES
from fpconform.families.amd.lit.checks import CheckLine
from fpconform.families.amd.lit.flow import expected_flow
from fpconform.families.amd.lit.names import function_name
from fpconform.families.amd.profiles import BASE_CHIP_PROFILES, CHIP_PROFILES
from fpconform.mlir.lit_files import Piece
from fpconform.mlir.loop import Shape
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value
from fpconform.model.elementwise import TRUNCF
from fpconform.model.formats import BF16, F16, F32, Format
from fpconform.model.rounding import Rounding

UNSCALED_SHAPES = {"scalar": Shape(), "vector": Shape((7,)), "2d": Shape((2, 4))}

CHIPS_WITHOUT_CONVERSIONS = [chip.name for chip in CHIPS.values() if not chip.features]
_SATURATING_PROFILES = tuple(
    profile
    for profile in CHIP_PROFILES
    if profile.policy.clamp_truncf and profile.chip in CHIPS.values()
)

# f16 and bf16 hold these exactly, and seven digits print them.
_BEYOND_EVERY_FP8 = 61440.0
_BETWEEN_TWO_CODES = 1.0625


class Probe(NamedTuple):
    """A constant for truncf, and the f32 that must reach the instruction, both as MLIR text."""

    given: str
    passed_on: str


class _Traced(NamedTuple):
    case: Case
    shape: Shape
    checks: list[CheckLine]


def chip_cases(case: Case) -> list[Case]:
    """The case under each chip's profile for which it has tests."""
    saturating = _SATURATING_PROFILES if case.operation == TRUNCF else ()
    cases = [replace(case, profile=profile) for profile in BASE_CHIP_PROFILES + saturating]
    return [other for other in cases if not other.unsupported_reason and has_tests(other)]


def arith_pieces(case: Case) -> Iterator[Piece]:
    if not has_tests(case):
        reason = "no one amdgpu operation does this; try `fpconform check mlir-amdgpu`"
        yield Piece(f"arith/{case.id}", "mlir/unsupported.mlir", {"reason": reason}, case.id, case)
        return
    chip, stem, name = chip_name(case), f"arith/{case.operation.name}", function_name(case)
    if case.conversion.is_scaled:
        name = function_name(case, "by", case.scale_format.name)
        for label, shape in SHAPES.items():
            yield _flow_piece(f"{stem}-{label}", name, case, shape, route=label)
    else:
        path = f"{stem}-{chip}-saturate" if saturates(case) else f"{stem}-{chip}"
        if not case.conversion.widens:
            options = {"chip": chip, "saturate": saturates(case)}
            yield Piece(path, "amd/lit/truncf.mlir", options, name, (case, _probes(case)))
            path += "-operands"
        for label, shape in UNSCALED_SHAPES.items():
            yield _flow_piece(path, f"{name}_{label}", case, shape)
    settings = {"chips": CHIPS_WITHOUT_CONVERSIONS}
    yield Piece(f"{stem}-left-alone", "amd/lit/left_alone.mlir", settings, name, case)


def _flow_piece(path: str, name: str, case: Case, shape: Shape, route: str = "") -> Piece:
    settings = {"chip": chip_name(case), "saturate": saturates(case), "route": route}
    traced = _Traced(case, shape, expected_flow(case, shape))
    return Piece(path, "amd/lit/flow.mlir", settings, name, traced)


def saturates(case: Case) -> bool:
    return case.operation == TRUNCF and case.policy.clamp_truncf


def has_tests(case: Case) -> bool:
    """Whether one operation of the amdgpu dialect does the case on its chip."""
    chip, widens = CHIPS[chip_name(case)], case.conversion.widens
    narrow, wide = (case.source, case.target) if widens else (case.target, case.source)
    if wide not in (F16, BF16, F32) or case.rounding is not Rounding.NEAREST_EVEN:
        return False
    if case.conversion.is_scaled:
        return narrow.bits != 6 and SCALE_FEATURES.get(narrow) in chip.features
    return narrow in chip.fp8_family


def _probes(case: Case) -> list[Probe]:
    largest = float_value(case.target, case.target.largest)
    limit = largest if saturates(case) else math.inf
    finite = [
        Probe(f"{sign * value:e}", f"{sign * min(value, limit):e}")
        for value in (largest * _BETWEEN_TWO_CODES, _BEYOND_EVERY_FP8, _BETWEEN_TWO_CODES)
        for sign in (1, -1)
    ]
    return finite + list(map(Probe, _not_finite(case.source), _not_finite(F32)))


def _not_finite(wide: Format) -> list[str]:
    codes = (wide.largest + 1, wide.canonical_nan)
    return [f"0x{code | sign:X}" for code in codes for sign in (0, wide.sign_mask)]
