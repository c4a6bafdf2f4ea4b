"""The kernels of the C form's backend for AMD GPUs: one for each instruction and index."""

from dataclasses import replace
from typing import NamedTuple

from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.packed import Packed
from fpconform.families.amd.profiles import BASE_CHIP_PROFILES, GFX1250_A0_PROFILE
from fpconform.families.amd.signature import signature, source_type
from fpconform.model.cases import Case
from fpconform.vectors.groups import Group


class _Kernel(NamedTuple):
    name: str
    case: Case

    loads: dict[str, str]
    """For each operand, its C type, and then its number of words if that is more than one."""

    call: str

    assembly: str
    """Inline assembly to use in place of a builtin that loses `old`. Otherwise empty."""

    in_a0: bool
    """Whether gfx1250's stepping A0 has the instruction."""

    chips: list[str]


def hip_kernels() -> list[_Kernel]:
    kernels: dict[str, _Kernel] = {}
    for case in Group(AMDGPU).cases(BASE_CHIP_PROFILES):
        if case.unsupported_reason:
            continue
        names = case.names
        operation = names.op.removeprefix("amdgpu.").replace(".", "_")
        name = f"{operation}_{names.src}_{names.dst}_i{names.index}"
        in_a0 = not replace(case, profile=GFX1250_A0_PROFILE).unsupported_reason
        kernel = _Kernel(name, case, _loads(case), _call(case), _assembly(case), in_a0, [])
        kernels.setdefault(name, kernel).chips.append(names.profile)
    return list(kernels.values())


def _loads(case: Case) -> dict[str, str]:
    types = {**signature(case).operands, "x": source_type(case).in_llvm}
    return {
        name: f"{types[name].c}, {column.per_row}" if column.per_row > 1 else types[name].c
        for name, column in case.layout.operands.items()
    }


def _call(case: Case) -> str:
    call = signature(case)
    halves = ("x[0]", "x[1]") if source_type(case).lanes == 2 else ("x.lo", "x.hi")
    parts = dict(zip("ab", halves, strict=True))
    arguments = [*(parts.get(name, name) for name in call.operands), *map(str, call.immediates)]
    return f"{call.names.builtin}({', '.join(arguments)})"


def _assembly(case: Case) -> str:
    operation, call = Packed.of(case), signature(case)
    if not operation.instruction(case).loses_old:
        return ""
    registers = ", ".join(f"%{number}" for number in range(len(call.sources) + 1))
    return f"{call.names.mnemonic} {registers} {operation.modifier(case)}".rstrip()
