"""Finds what can run the instructions: this processor, or an emulator."""

import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np

from fpconform_runners.common.cases import Case
from fpconform_runners.common.compilers import CompilerError
from fpconform_runners.cpu.program import Program

# Every processor with either extension has this conversion.
_PROBE = Case(
    id="",
    op="truncf",
    src="f32",
    dst="f8E4M3FN",
    profile="",
    rounding="nearest_even",
    scale_format="",
    index=0,
    saturates=False,
    settings={},
)


def processor_features() -> set[str]:
    """The words of Linux's description of this processor. RISC-V's are joined by underscores."""
    with suppress(OSError):
        return set(Path("/proc/cpuinfo").read_text(errors="replace").replace("_", " ").split())
    return set()


def find_emulator(name: str, install: str) -> str:
    if path := shutil.which(name):
        return path
    raise ImportError(f"no such instructions here, and no {name} on PATH: {install}")


def emulator_version(emulator: str, option: str, after: str) -> str:
    """The word that follows `after` in what the emulator prints for `option`."""
    done = subprocess.run([emulator, option], capture_output=True, text=True, errors="replace")
    found = re.search(rf"{after} (\S+)", done.stdout + done.stderr)
    return found[1] if found else "unknown"


def require_conversions(program: Program, complaint: str, install: str) -> None:
    """Raise `ImportError` unless the program runs a conversion.

    Pass a spare program: one that has started cannot serve a process that is forked later.
    """
    try:
        if program(_PROBE, {"x": np.zeros(1, np.uint32)}, np.empty(1, np.uint8)):
            return
    except CompilerError as error:
        last_line = error.stderr.strip().rpartition("\n")[2] or error
        complaint += f" ({last_line})"
    raise ImportError(f"{complaint}: {install}")
