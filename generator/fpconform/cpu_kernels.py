"""The kernels of Arm's and RISC-V's FP8 instructions, for backends that run them.

They are the generated C suite's. See docs/families/arm.md and riscv.md.
"""

from pathlib import PurePosixPath

from fpconform.base.templates import render
from fpconform.families.arm import device as arm
from fpconform.families.riscv import device as riscv
from fpconform.harness.errors import look_up

__all__ = ["backend_sources"]

_FILES = {"arm": arm.backend_files, "riscv": riscv.backend_files}


def backend_sources(family: str) -> dict[str, str]:
    """The files that define `fpconform_backend` for `arm` or `riscv`. They need no C library."""
    files = {"c/fpconform.h": render("c/fpconform.h", command="")}
    files |= look_up("family", family, _FILES)("")
    return {PurePosixPath(path).name: content.decode() for path, content in files.items()}
