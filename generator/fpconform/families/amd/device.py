"""The C form's backend for AMD GPUs: a kernel for each instruction and index, and their host."""

from typing import NamedTuple

from fpconform.base.templates import Files, render
from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.packed import packed_operation
from fpconform.families.amd.profiles import BASE_CHIP_PROFILES, CHIP_PROFILES
from fpconform.harness.calling import CaseNames
from fpconform.model.cases import Case
from fpconform.model.formats import F32
from fpconform.vectors.groups import Group

_SOURCES = ("amdgpu_backend.c", "amdgpu_kernels.hip")


class _Kernel(NamedTuple):
    name: str
    names: CaseNames
    wave: int
    out_words: int

    loads: dict[str, str]
    """For each operand, its type and, if it has several, its words."""

    call: str
    chips: list[str]


def hip_backend(command: str) -> Files:
    context = {"command": command, "kernels": _kernels(), "profiles": CHIP_PROFILES}
    return {f"c/{name}": render(f"amd/{name}", **context) for name in _SOURCES}


def _kernels() -> list[_Kernel]:
    kernels: dict[str, _Kernel] = {}
    for case in Group(AMDGPU).cases(BASE_CHIP_PROFILES):
        if case.obstacle:
            continue
        names, layout = case.names, case.layout
        operation = names.op.removeprefix("amdgpu.").replace(".", "_")
        name = f"{operation}_{names.src}_{names.dst}_i{names.index}"
        kernel = _Kernel(
            name, names, layout.wave, layout.output.per_row, _loads(case), _call(case), []
        )
        kernels.setdefault(name, kernel).chips.append(names.profile)
    return list(kernels.values())


def _loads(case: Case) -> dict[str, str]:
    operation, words = packed_operation(case), case.layout.operands["x"].per_row
    element, count = (
        ("u32", words) if case.source.is_narrow else (case.source.name, operation.group)
    )
    x_type = f"{element}x{count}" if count > 1 else {"f32": "float"}.get(element, element)
    types = {
        "x": f"{x_type}, {words}" if words > 1 else x_type,
        "scale": "float" if case.scale_format == F32 else "u32",
        "seed": "u32",
        "old": operation.instruction(case).old_type,
    }
    return {name: types[name] for name in case.layout.operands}


def _call(case: Case) -> str:
    operation = packed_operation(case)
    instruction = operation.instruction(case)
    arguments = [str(case.index) if role == "index" else role for role in instruction.operands]
    if arguments.count("x") == 2:
        first = arguments.index("x")
        arguments[first : first + 2] = (
            ("x[0]", "x[1]") if operation.group == 2 else ("x.lo", "x.hi")
        )
    return f"{instruction.names(case.source, case.target).builtin}({', '.join(arguments)})"
