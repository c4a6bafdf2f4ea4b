"""RISC-V's Zvfofp8min and Zvfofp4min, on this processor or else under the spike on PATH."""

import platform
import re
import subprocess
from dataclasses import replace
from typing import Any

import numpy as np

from fpconform_runners.common.compilers import CompilerError
from fpconform_runners.cpu.answers import Route, converts, processor_features, route
from fpconform_runners.cpu.program import Program, clang, compiled, find_emulator
from fpconform_runners.cpu.targets import RISCV_LINUX, SPIKE

_INSTALL = "build riscv-isa-sim, which needs dtc too"
_FURTHER_LENGTHS = (512, 4096)


def _route(program: Program) -> Route:
    return route(program, "riscv", lambda case: 4 if case.dst == "bf16" else 2)


def _spike_version(spike: str) -> str:
    done = subprocess.run([spike, "--help"], capture_output=True, text=True, errors="replace")
    found = re.search(r"Simulator (\S+)", done.stdout + done.stderr)
    return found[1] if found else "unknown"


_FEATURES = processor_features()
if platform.machine() == "riscv64" and "zvfofp8min" in _FEATURES:
    _DEFINES = () if "zvfofp4min" in _FEATURES else ("-DNO_ZVFOFP4MIN",)
    _PROGRAM = Program(compiled(replace(RISCV_LINUX, options=RISCV_LINUX.options + _DEFINES)))
    _ROUTES, _TOOLS = {}, {}
    _NOTE = "The instructions ran on this processor, at its own vector length."
else:
    _SPIKE = find_emulator("spike", _INSTALL)
    _VERSION = _spike_version(_SPIKE)
    _FILE = compiled(SPIKE)

    def _under_spike(bits: int) -> Program:
        isa = f"rv64gcv_zvl{bits}b_zvfbfmin_zvfofp8min_zvfofp4min"
        return Program(_FILE, [_SPIKE, f"--isa={isa}", "-m64"])

    try:
        converts(_under_spike(128))
    except CompilerError as error:
        _LAST_WORDS = error.stderr.strip().rpartition("\n")[2] or error
        raise ImportError(
            f"spike {_VERSION} does not run Zvfofp8min and Zvfofp4min ({_LAST_WORDS}): {_INSTALL}"
        ) from None
    _PROGRAM = _under_spike(128)
    _ROUTES = {f"vlen{bits}": _route(_under_spike(bits)) for bits in _FURTHER_LENGTHS}
    _NOTE = f"The instructions ran on Spike {_VERSION}, an emulator, and not on silicon."
    _TOOLS = {"Spike": _VERSION}
_MAIN = _route(_PROGRAM)


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    return _MAIN(case, x, **operands)


backend.profile = ["riscv", "riscv-sat"]  # type: ignore[attr-defined]
backend.note = f"{_NOTE} Their specifications are drafts."  # type: ignore[attr-defined]
backend.tools = {**_TOOLS, "clang": clang().version()}  # type: ignore[attr-defined]
backend.routes = _ROUTES  # type: ignore[attr-defined]
