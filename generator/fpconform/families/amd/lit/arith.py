"""The tests of -convert-arith-to-amdgpu, for an arith case under a chip's profile."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fpconform.families.amd.chips import CHIPS, SCALE_FEATURES, chip_name
from fpconform.families.amd.kernels import SHAPES
from fpconform.families.amd.lit.files import Piece, function_name
from fpconform.families.amd.profiles import BASE_CHIP_PROFILES, CHIP_PROFILES
from fpconform.mlir.loop import Shape
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value
from fpconform.model.elementwise import TRUNCF
from fpconform.model.formats import BF16, F16, F32, Format
from fpconform.model.rounding import Rounding

_CHIPS_WITHOUT_CONVERSIONS = [chip.name for chip in CHIPS.values() if not chip.features]
_SATURATING_PROFILES = tuple(each for each in CHIP_PROFILES if each.policy.clamp_truncf)

# f16 and bf16 hold these exactly, and seven digits print them.
_BEYOND_EVERY_FP8 = 61440.0
_BETWEEN_TWO_CODES = 1.0625


class Probe(NamedTuple):
    """A constant for truncf, and the f32 that must reach the instruction. Both as MLIR text."""

    given: str
    passed_on: str


def chip_cases(case: Case) -> list[Case]:
    """The same conversion under each chip's profile that has tests for it."""
    saturating = _SATURATING_PROFILES if case.operation == TRUNCF else ()
    cases = [replace(case, profile=each) for each in BASE_CHIP_PROFILES + saturating]
    return [each for each in cases if not each.obstacle and _has_tests(each)]


def arith_pieces(case: Case) -> Iterator[Piece]:
    if not _has_tests(case):
        yield Piece(f"arith/{case.id}", "untested", {}, case.id, case)
        return
    chip, stem = chip_name(case), f"arith/{case.operation.name}"
    if case.conversion.is_scaled:
        name = function_name(case, "by", case.scale_format.name)
        for label, shape in SHAPES.items():
            settings = {"chip": chip, "shape": shape, "scale_places": _scale_places(shape)}
            yield Piece(f"{stem}-{label}", "scaling", settings, name, case)
    elif case.operation.widens:
        name = function_name(case)
        yield Piece(f"{stem}-{chip}", "extf", {"chip": chip}, name, case)
    else:
        name, saturate = function_name(case), case.conversion.policy.clamp_truncf
        path = f"{stem}-{chip}-saturate" if saturate else f"{stem}-{chip}"
        options = {"chip": chip, "saturate": saturate}
        yield Piece(path, "truncf", options, name, (case, _probes(case, saturate)))
    yield Piece(
        f"{stem}-left-alone", "left_alone", {"chips": _CHIPS_WITHOUT_CONVERSIONS}, name, case
    )


def _has_tests(case: Case) -> bool:
    """Whether one operation of the amdgpu dialect does the case on its chip."""
    chip, widens = CHIPS[chip_name(case)], case.operation.widens
    narrow, wide = (case.source, case.target) if widens else (case.target, case.source)
    if wide not in (F16, BF16, F32) or case.rounding is not Rounding.NEAREST_EVEN:
        return False
    if case.conversion.is_scaled:
        return narrow.bits != 6 and SCALE_FEATURES.get(narrow) in chip.features
    return narrow in chip.fp8_family


def _scale_places(shape: Shape) -> list[list[str]]:
    """For each scale, the positions that hold it: before the broadcast, after it, or flattened."""
    dimensions = shape.lanes if shape.scales is None else shape.scales
    numbers = np.arange(math.prod(dimensions)).reshape(dimensions)
    spread = np.broadcast_to(numbers, shape.lanes)
    places: list[list[str]] = [[] for _ in numbers.flat]
    for array in (numbers, spread, *([spread.ravel()] if shape.flattened else [])):
        for position, number in np.ndenumerate(array):
            if (text := ", ".join(map(str, position))) not in places[number]:
                places[number].append(text)
    return places


def _probes(case: Case, saturate: bool) -> list[Probe]:
    """The first two lie just past the upper bound and the lower one."""
    largest = float_value(case.target, case.target.largest)
    limit = largest if saturate else math.inf
    finite = [
        Probe(f"{sign * value:e}", f"{sign * min(value, limit):e}")
        for value in (largest * _BETWEEN_TWO_CODES, _BEYOND_EVERY_FP8, _BETWEEN_TWO_CODES)
        for sign in (1, -1)
    ]
    return finite + list(map(Probe, _not_finite(case.source), _not_finite(F32)))


def _not_finite(wide: Format) -> list[str]:
    codes = (wide.largest + 1, wide.canonical_nan)
    return [f"0x{code | sign:X}" for code in codes for sign in (0, wide.sign_mask)]
