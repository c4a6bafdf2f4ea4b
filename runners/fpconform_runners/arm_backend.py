"""Arm's FEAT_FP8 instructions, on this processor or else under the qemu-aarch64 on PATH."""

import platform
from dataclasses import replace

from fpconform_runners import Runner
from fpconform_runners.common.cases import Case
from fpconform_runners.cpu.answers import route
from fpconform_runners.cpu.machines import (
    emulator_version,
    find_emulator,
    processor_features,
    require_conversions,
)
from fpconform_runners.cpu.program import Program, clang, compiled
from fpconform_runners.cpu.targets import ARM_LINUX

_INSTALL = "install QEMU 11.1 or later"
# FIZ, FZ16, rounding toward zero, FZ, DN and AHP.
_IGNORED_FPCR_BITS = 1 | 1 << 19 | 0b11111 << 22
_FURTHER_LENGTHS = (384, 2048)


def _profile(case: Case) -> str:
    return "arm-ah" if case.settings.get("fpcr_ah") else "arm"


def _route(program: Program, modes: int = 0) -> Runner:
    return route(program, "arm", lambda case: 4, modes, _profile)


if platform.machine() == "aarch64" and "f8cvt" in processor_features():
    _PROGRAM, _ROUTES = Program(compiled(ARM_LINUX)), {}
    _NOTE, _TOOLS = "The instructions ran on this processor, at its own vector length.", {}
else:
    _QEMU = find_emulator("qemu-aarch64", _INSTALL)
    _VERSION = emulator_version(_QEMU, "--version", after="version")
    _FILE = compiled(ARM_LINUX)

    def _under_qemu(bits: int) -> Program:
        return Program(_FILE, [_QEMU, "-cpu", f"max,sve-default-vector-length={bits // 8}"])

    require_conversions(_under_qemu(128), f"qemu-aarch64 {_VERSION} has no FEAT_FP8", _INSTALL)
    _PROGRAM = _under_qemu(128)
    _ROUTES = {f"vl{bits}": _route(_under_qemu(bits)) for bits in _FURTHER_LENGTHS}
    _NOTE = f"The instructions ran on QEMU {_VERSION}, an emulator, and not on silicon."
    _TOOLS = {"QEMU": _VERSION}

backend = replace(
    _route(_PROGRAM),
    profile=["arm", "arm-sat", "arm-ah", "arm-ah-sat"],
    routes={**_ROUTES, "fpcr": _route(_PROGRAM, _IGNORED_FPCR_BITS)},
    note=_NOTE,
    tools={**_TOOLS, "clang": clang().version()},
)
