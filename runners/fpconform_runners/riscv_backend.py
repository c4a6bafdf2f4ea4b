"""RISC-V's Zvfofp8min and Zvfofp4min, on this processor or else under the spike on PATH."""

import platform
from dataclasses import replace

from fpconform_runners import Runner
from fpconform_runners.cpu.answers import route
from fpconform_runners.cpu.machines import (
    emulator_version,
    find_emulator,
    processor_features,
    require_conversions,
)
from fpconform_runners.cpu.program import Program, clang, compiled
from fpconform_runners.cpu.targets import RISCV_LINUX, SPIKE

_INSTALL = "build riscv-isa-sim, which needs dtc too"
_FURTHER_LENGTHS = (512, 4096)


def _route(program: Program) -> Runner:
    return route(program, "riscv", lambda case: 4 if case.dst == "bf16" else 2)


_FEATURES = processor_features()
if platform.machine() == "riscv64" and "zvfofp8min" in _FEATURES:
    _DEFINES = () if "zvfofp4min" in _FEATURES else ("-DNO_ZVFOFP4MIN",)
    _PROGRAM = Program(compiled(replace(RISCV_LINUX, options=RISCV_LINUX.options + _DEFINES)))
    _ROUTES, _TOOLS = {}, {}
    _NOTE = "The instructions ran on this processor, at its own vector length."
else:
    _SPIKE = find_emulator("spike", _INSTALL)
    _VERSION = emulator_version(_SPIKE, "--help", after="Simulator")
    _FILE = compiled(SPIKE)

    def _under_spike(bits: int) -> Program:
        isa = f"rv64gcv_zvl{bits}b_zvfbfmin_zvfofp8min_zvfofp4min"
        return Program(_FILE, [_SPIKE, f"--isa={isa}", "-m64"])

    require_conversions(
        _under_spike(128), f"spike {_VERSION} does not run Zvfofp8min and Zvfofp4min", _INSTALL
    )
    _PROGRAM = _under_spike(128)
    _ROUTES = {f"vlen{bits}": _route(_under_spike(bits)) for bits in _FURTHER_LENGTHS}
    _NOTE = f"The instructions ran on Spike {_VERSION}, an emulator, and not on silicon."
    _TOOLS = {"Spike": _VERSION}

backend = replace(
    _route(_PROGRAM),
    profile=["riscv", "riscv-sat"],
    routes=_ROUTES,
    note=f"{_NOTE} Their specifications are drafts.",
    tools={**_TOOLS, "clang": clang().version()},
)
