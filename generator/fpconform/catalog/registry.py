"""Every family, and its operations and profiles by name."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace

from fpconform.base.origin import Origin
from fpconform.base.toml_file import is_toml
from fpconform.families import Family
from fpconform.families.amd import AMD
from fpconform.families.arithmetic import ARITHMETIC
from fpconform.families.arm import ARM
from fpconform.families.blocks import BLOCKS
from fpconform.families.blocks.tensors import TENSORS
from fpconform.families.casts import CAST_FLAGS, CASTS, INTEGER_FLAGS, INTEGERS
from fpconform.families.dot import DOT
from fpconform.families.dot.accumulate import ACCUMULATE
from fpconform.families.own import OWN
from fpconform.families.own.file import instruction_from_table as instruction_from_table
from fpconform.families.own.file import instruction_table as instruction_table
from fpconform.families.own.file import read_instruction
from fpconform.families.ptx import PTX
from fpconform.families.riscv import RISCV
from fpconform.families.x86 import X86
from fpconform.harness.arrays import Operands
from fpconform.harness.errors import InputError, look_up
from fpconform.model.cases import Case, Operation
from fpconform.model.format_file import find_format
from fpconform.model.formats import FORMATS, Format
from fpconform.model.policy import add_switches
from fpconform.model.profiles.file import read_profile
from fpconform.model.profiles.profile import OCP, Profile
from fpconform.model.rounding import find_rounding
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.groups import default_profiles
from fpconform.vectors.table import Table

FAMILIES: list[Family] = []
OPERATIONS: dict[str, Operation] = {}
PROFILES: dict[str, Profile] = {}


def register(family: Family) -> None:
    if family.switches:
        add_switches(family.switches)
    FAMILIES.append(family)
    OPERATIONS.update({operation.name: operation for operation in family.operations})
    PROFILES.update({profile.name: profile for profile in family.profiles})


for _family in (CASTS, AMD, PTX, BLOCKS, ARM, RISCV, X86):
    register(_family)
for _family in (DOT, ACCUMULATE, TENSORS, CAST_FLAGS, INTEGERS, ARITHMETIC, INTEGER_FLAGS):
    register(_family)


def family_of(case: Case) -> Family:
    return family_with(case.operation)


def family_with(operation: Operation) -> Family:
    return next((family for family in FAMILIES if operation in family.operations), OWN)


def brought_by(profiles: Collection[Profile], formats: Collection[Format]) -> set[Operation]:
    """The operations outside the default suite that naming these profiles or formats selects."""
    names = {name for profile in profiles for name in (profile.name, profile.base)}
    unlisted = set(formats) - set(FORMATS.values())
    return {
        operation
        for family in FAMILIES
        for operation in family.operations
        if not operation.by_default
        and (
            any(profile.name in names for profile in family.profiles)
            or any(profile.chip and profile.chip.has(operation.name) for profile in profiles)
            or operation.alone_has(unlisted)
        )
    }


def table_inputs(case: Case, coverage: Coverage) -> list[list[Operands]]:
    """The operands of the calls that each release has added to the case's table."""
    as_released = replace(case, profile=case.profile.released) if case.profile.released else case
    family = family_of(case)
    added = (inputs(as_released, coverage) for inputs in (family.inputs, *family.later_inputs))
    return [calls if isinstance(calls, list) else [calls] for calls in added if calls]


def build_table(case: Case, coverage: Coverage) -> Table:
    return Table.of(case, coverage, table_inputs(case, coverage))


def earlier_tables(table: Table) -> Iterator[Table]:
    """The table as earlier releases had it, the latest first."""
    for count in range(len(table.earlier_editions), 0, -1):
        yield Table.of(table.case, table.coverage, table_inputs(table.case, table.coverage)[:count])


def find_operation(name: object) -> Operation:
    """A built-in operation, or the instruction in a TOML file."""
    if is_toml(name):
        return read_instruction(str(name), OPERATIONS)
    plain = str(name).removeprefix("arith.").removeprefix("math.")
    return look_up("operation", plain, OPERATIONS, "ops")


def find_profile(name: str | os.PathLike[str]) -> Profile:
    """A built-in profile, or the one in a TOML file."""
    if is_toml(name):
        return replace(read_profile(name, PROFILES), origin=Origin.of(name))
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
    named = find_rounding(rounding) if rounding else None
    scale = find_format(scale_format) if scale_format else operation.scale_formats[0]
    profiles = (
        [find_profile(profile)] if profile else default_profiles(operation, source, target, [OCP])
    )
    second = source if operation.second_sources(source) else None
    if src2:
        second = find_format(src2)

    def case_under(chosen: Profile) -> Case:
        mode = named or operation.default_rounding(source, target, chosen)
        return Case(operation, source, target, chosen, mode, scale, index, second)

    return operation.choose(list(map(case_under, profiles)))
