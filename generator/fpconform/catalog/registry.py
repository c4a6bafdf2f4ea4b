"""Every family, and its operations and profiles by name."""

import os
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from fpconform.base.toml_file import is_toml
from fpconform.diagnosis.flags import flag_faults
from fpconform.diagnosis.integers import integer_faults
from fpconform.families import Family
from fpconform.families.amd import AMD
from fpconform.families.arm import ARM
from fpconform.families.blocks import BLOCKS
from fpconform.families.dot import DOT
from fpconform.families.own import OWN
from fpconform.families.own.file import instruction_from_table as instruction_from_table
from fpconform.families.own.file import instruction_table as instruction_table
from fpconform.families.own.file import read_instruction
from fpconform.families.ptx import PTX
from fpconform.families.riscv import RISCV
from fpconform.families.x86 import X86
from fpconform.harness.errors import InputError, look_up
from fpconform.model.cases import Case, Operation
from fpconform.model.elementwise import ELEMENTWISE, FLAGS_OF, INTEGER_CASTS
from fpconform.model.format_file import find_format
from fpconform.model.formats import FORMATS, Format
from fpconform.model.profiles.file import read_profile
from fpconform.model.profiles.libraries import LIBRARY_PROFILES
from fpconform.model.profiles.p3109 import P3109_PROFILES
from fpconform.model.profiles.profile import MLIR, OCP, OCP_SAT, Profile
from fpconform.model.rounding import find_rounding
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.groups import Group, default_profiles
from fpconform.vectors.inputs import element_inputs
from fpconform.vectors.table import ProductTable, Table

FAMILIES: list[Family] = []
OPERATIONS: dict[str, Operation] = {}
PROFILES: dict[str, Profile] = {}


def register(family: Family) -> None:
    FAMILIES.append(family)
    OPERATIONS.update({each.name: each for each in family.operations})
    PROFILES.update({each.name: each for each in family.profiles})


_GENERIC = Family(
    operations=ELEMENTWISE,
    profiles=(OCP, OCP_SAT, MLIR, *LIBRARY_PROFILES, *P3109_PROFILES),
    inputs=lambda case, coverage: element_inputs(case.conversion, coverage),
)
for _family in (_GENERIC, AMD, PTX, BLOCKS, ARM, RISCV, X86, DOT):
    register(_family)
register(Family(operations=tuple(FLAGS_OF.values()), inputs=_GENERIC.inputs, faults=flag_faults))
register(Family(operations=INTEGER_CASTS, inputs=_GENERIC.inputs, faults=integer_faults))


def family_of(case: Case) -> Family:
    return next((each for each in FAMILIES if case.operation in each.operations), OWN)


def brought_by(profiles: Collection[Profile], formats: Collection[Format]) -> set[Operation]:
    """The operations outside the default suite that alone have one of these profiles or formats."""
    names = {name for each in profiles for name in (each.name, each.base)}
    unlisted = set(formats) - set(FORMATS.values())
    return {
        operation
        for family in FAMILIES
        for operation in family.operations
        if not operation.by_default
        and (
            any(each.name in names for each in family.profiles)
            or any(each.chip and each.chip.has(operation.name) for each in profiles)
            or not unlisted.isdisjoint(operation.sources + operation.targets)
        )
    }


def build_table(case: Case, coverage: Coverage) -> Table:
    as_released = replace(case, profile=case.profile.released) if case.profile.released else case
    operands = family_of(case).inputs(as_released, coverage)
    if case.layout.is_product:
        return ProductTable.of(case, coverage, operands)
    ordered = {name: operands[name] for name in case.layout.operands}
    return Table(case, coverage, ordered, case.evaluate(ordered))


def operand_names() -> list[str]:
    """The names of the operands that any operation has. A file of rows may have its own `y`."""
    groups = (
        Group((each,), roundings=(rounding,))
        for each in OPERATIONS.values()
        for rounding in each.roundings
    )
    cases = (case for group in groups for case in islice(group.cases([OCP]), 1))
    layouts = (case.layout for case in cases if not case.layout.is_product)
    return list(dict.fromkeys(name for layout in layouts for name in layout.operands))


def find_operation(name: object) -> Operation:
    """A built-in operation, or the instruction in a TOML file."""
    if is_toml(name):
        return read_instruction(str(name), OPERATIONS)
    return look_up("operation", str(name).removeprefix("arith."), OPERATIONS, "ops")


def find_profile(name: str | os.PathLike[str]) -> Profile:
    """A built-in profile, or the one in a TOML file."""
    if is_toml(name):
        return read_profile(name, PROFILES)
    for family in FAMILIES:
        if reason := family.absent_profiles.get(str(name).lower()):
            raise InputError(reason)
    return look_up("profile", name, PROFILES, "profiles")


def find_case(
    op: str,
    src: str,
    dst: str,
    profile: str | os.PathLike[str] | None = None,
    rounding: str | None = None,
    scale_format: str | None = None,
    index: int = 0,
    src2: str | None = None,
) -> Case:
    """The case with these names. What is left out takes the operation's default."""
    operation = find_operation(op)
    source, target = find_format(src), find_format(dst)
    mode = find_rounding(rounding) if rounding else operation.roundings_into(target)[0]
    scale = find_format(scale_format) if scale_format else operation.scale_formats[0]
    profiles = (
        [find_profile(profile)] if profile else default_profiles(operation, source, target, [OCP])
    )
    second = source if operation.second_sources(source) else None
    if src2:
        second = find_format(src2)
    cases = [Case(operation, source, target, each, mode, scale, index, second) for each in profiles]
    if operation.is_elementwise:
        # A profile's rules extend to every format, even one that its hardware lacks.
        return cases[0]
    usable = [case for case in cases if not case.obstacle]
    if not usable:
        raise InputError(cases[0].obstacle)
    if len(usable) > 1:
        names = ", ".join(case.profile.name for case in usable)
        raise InputError(f"{operation.name} needs a profile: choose from {names}")
    return usable[0]
