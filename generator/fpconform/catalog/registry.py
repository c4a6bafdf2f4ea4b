"""Every built-in operation and profile, by name."""

import os
from collections.abc import Sequence

from fpconform.base.toml_file import is_toml
from fpconform.families.amd.chips import CHIPS, Feature
from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.profiles import CHIP_PROFILES
from fpconform.families.blocks.mx import MX
from fpconform.families.blocks.nvfp4 import NVFP4
from fpconform.families.ptx.operations import PTX
from fpconform.harness.errors import InputError, look_up
from fpconform.model.cases import Case, Operation
from fpconform.model.elementwise import ELEMENTWISE, Elementwise
from fpconform.model.formats import DRAFT, Format, find_format
from fpconform.model.profiles.file import read_profile
from fpconform.model.profiles.libraries import LIBRARY_PROFILES
from fpconform.model.profiles.p3109 import P3109, P3109_PROFILES
from fpconform.model.profiles.profile import MLIR, OCP, OCP_SAT, Profile
from fpconform.model.rounding import find_rounding

OPERATIONS: dict[str, Operation] = {
    each.name: each for each in (*ELEMENTWISE, *AMDGPU, *PTX, *MX, *NVFP4)
}
PROFILES: dict[str, Profile] = {
    each.name: each
    for each in (OCP, OCP_SAT, MLIR, *LIBRARY_PROFILES, *CHIP_PROFILES, *P3109_PROFILES)
}


def find_operation(name: object) -> Operation:
    return look_up("operation", str(name).removeprefix("arith."), OPERATIONS, "ops")


def find_profile(name: str | os.PathLike[str]) -> Profile:
    """A built-in profile, or the one in a TOML file."""
    if is_toml(name):
        return read_profile(name, PROFILES)
    chip = CHIPS.get(str(name).lower())
    if chip and not chip.features:
        raise InputError(chip.obstacle("any conversion", Feature.FP8_CONVERSION, ()))
    return look_up("profile", name, PROFILES, "profiles")


def default_profiles(
    operation: Operation, source: Format, target: Format, preferred: Sequence[Profile]
) -> Sequence[Profile]:
    """The profiles of a case when the user names none. A draft format's says so in its name."""
    if source.name in DRAFT or target.name in DRAFT:
        return [each for each in preferred if each in P3109_PROFILES] or [P3109]
    return operation.default_profiles(preferred)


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
    mode = find_rounding(rounding) if rounding else operation.roundings_into(target)[0]
    scale = find_format(scale_format) if scale_format else operation.scale_formats[0]
    profiles = (
        [find_profile(profile)] if profile else default_profiles(operation, source, target, [OCP])
    )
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
