"""The kernels of Arm's and RISC-V's FP8 instructions, for backends that run them.

They are the generated C suite's. See docs/families/arm.md and riscv.md.
"""

from importlib.resources import files
from pathlib import PurePosixPath

from fpconform.families.arm import ARM
from fpconform.families.riscv import RISCV
from fpconform.harness.errors import look_up

__all__ = ["backend_sources"]


def backend_sources(family: str) -> dict[str, str]:
    """The files that define `fpconform_backend` for `arm` or `riscv`. They need no C library."""
    device = look_up("family", family, {"arm": ARM, "riscv": RISCV}).device
    assert device
    header = files("fpconform.templates") / "c/fpconform.h"
    sources = {header.name: header.read_bytes(), **device.sources("")}
    return {PurePosixPath(path).name: content.decode() for path, content in sources.items()}
