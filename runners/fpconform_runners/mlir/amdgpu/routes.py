"""What `mlir-amdgpu` shares with its reproducer, which must load without an LLVM."""

from collections.abc import Mapping
from typing import Any

import fpconform
from fpconform import kernels
from fpconform.kernels import Shape
from fpconform_runners.common.cases import Case
from fpconform_runners.mlir.arith import OPERATIONS

CHIPS = ("gfx942", "gfx950", "gfx1200", "gfx1250")
MAIN_SHAPE = Shape((4,))
SHAPES = {"main": MAIN_SHAPE, **kernels.SHAPES}
ROCDL = "rocdl"
WAVE = 32

OPERAND_ORDER = ("x", "scale", "seed", "old")
"""The order of a kernel's arguments."""


def has_shapes(case: Any) -> bool:
    """Whether fpconform's own case takes `SHAPES`. An amdgpu operation has one shape."""
    return case.operation.name in OPERATIONS


def has_rocdl_spelling(case: Any) -> bool:
    """Only the operations that read other lanes have a second spelling."""
    return bool(case.layout.wave > 1)


def hardware_profile(case: Case) -> str:
    """The built-in profile that models the case's chip, under its mode bit FP16_OVFL."""
    chip = case.settings.get("chip")
    if chip not in CHIPS:
        raise NotImplementedError(f"{case.profile} is no AMD chip's profile")
    return f"{chip}-fp16-ovfl" if case.settings["fp16_ovfl"] else str(chip)


def built_in_profile(case: Case) -> str:
    """The name under which fpconform has the passes and the model for the case's settings."""
    hardware = hardware_profile(case)
    return f"{case.settings['chip']}-saturate" if case.settings["clamp_truncf"] else hardware


def expected_on_chip(case: Case, operands: Mapping[str, Any]) -> fpconform.Expected:
    """The model's answers under the case's `built_in_profile`."""
    return fpconform.expected(
        case.op,
        case.src,
        case.dst,
        profile=built_in_profile(case),
        rounding=case.rounding,
        scale_format=case.scale_format,
        index=case.index,
        **operands,
    )
