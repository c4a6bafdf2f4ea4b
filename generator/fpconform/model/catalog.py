"""Every built-in operation and profile, by name."""

import os

from fpconform.model.amdgpu import AMDGPU
from fpconform.model.cases import Case, Operation
from fpconform.model.chip_profiles import CHIP_PROFILES
from fpconform.model.chips import CHIPS, Feature
from fpconform.model.elementwise import ELEMENTWISE, Elementwise
from fpconform.model.errors import InputError, look_up
from fpconform.model.formats import find_format
from fpconform.model.library_profiles import LIBRARY_PROFILES
from fpconform.model.profile_file import read_profile
from fpconform.model.profiles import MLIR, OCP, OCP_SAT, Profile
from fpconform.model.rounding import find_rounding

OPERATIONS: dict[str, Operation] = {each.name: each for each in (*ELEMENTWISE, *AMDGPU)}
PROFILES: dict[str, Profile] = {
    each.name: each for each in (OCP, OCP_SAT, MLIR, *LIBRARY_PROFILES, *CHIP_PROFILES)
}


def find_operation(name: object) -> Operation:
    return look_up("operation", str(name).removeprefix("arith."), OPERATIONS, "ops")


def find_profile(name: str | os.PathLike[str]) -> Profile:
    """A built-in profile, or the one in a TOML file."""
    if str(name).lower().endswith(".toml"):
        return read_profile(name, PROFILES)
    chip = CHIPS.get(str(name).lower())
    if chip and not chip.features:
        raise InputError(chip.obstacle("any conversion", Feature.FP8_CONVERSION, ()))
    return look_up("profile", name, PROFILES, "profiles")


def find_case(
    op: str,
    src: str,
    dst: str,
    profile: str | os.PathLike[str] | None = None,
    rounding: str | None = None,
    scale_format: str | None = None,
    index: int = 0,
) -> Case:
    """The case with these names. What is left out is the operation's own."""
    operation = find_operation(op)
    source, target = find_format(src), find_format(dst)
    mode = find_rounding(rounding) if rounding else operation.roundings[0]
    scale = find_format(scale_format) if scale_format else operation.scale_formats[0]
    profiles = [find_profile(profile)] if profile else operation.default_profiles([OCP])
    cases = [Case(operation, source, target, each, mode, scale, index) for each in profiles]
    if isinstance(operation, Elementwise):
        # A profile's rules extend to every format, even one that its hardware lacks.
        return cases[0]
    usable = [case for case in cases if not operation.obstacle(case)]
    if not usable:
        raise InputError(operation.obstacle(cases[0]))
    if len(usable) > 1:
        names = ", ".join(case.profile.name for case in usable)
        raise InputError(f"{operation.name} needs a profile: choose from {names}")
    return usable[0]
