"""The C form's backend for AMD GPUs: a kernel for each instruction and index, and their host."""

from collections.abc import Iterable
from typing import NamedTuple

from fpconform.base.templates import render
from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.profiles import BASE_CHIP_PROFILES
from fpconform.model.cases import CaseNames
from fpconform.render.forms import Files
from fpconform.vectors.groups import Group

_SOURCES = ("amdgpu_backend.c", "amdgpu_kernels.hip")


class _Kernel(NamedTuple):
    name: str
    names: CaseNames
    x_words: int
    out_words: int
    operands: tuple[str, ...]
    wave: int
    chips: list[str]


def needs_device_backend(cases: Iterable[CaseNames]) -> bool:
    return not {operation.name for operation in AMDGPU}.isdisjoint(case.op for case in cases)


def device_backend(command: str) -> Files:
    """Its sources. They hold every instruction, whichever cases are selected."""
    context = {"command": command, "kernels": _kernels()}
    return {f"c/{name}": render(f"amd/{name}", **context) for name in _SOURCES}


def _kernels() -> list[_Kernel]:
    kernels: dict[str, _Kernel] = {}
    for case in Group(AMDGPU).cases(BASE_CHIP_PROFILES):
        if case.operation.obstacle(case):
            continue
        names, layout = case.names, case.layout
        operation = names.op.removeprefix("amdgpu.").replace(".", "_")
        name = f"{operation}_{names.src}_{names.dst}_i{names.index}"
        words = layout.operands["x"].per_row, layout.output.per_row
        kernel = _Kernel(name, names, *words, tuple(layout.operands), layout.wave, [])
        kernels.setdefault(name, kernel).chips.append(names.profile)
    return list(kernels.values())
