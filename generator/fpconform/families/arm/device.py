"""The C form's backend for Arm processors: a kernel for each instruction, and their caller."""

from fpconform.base.templates import Files, render
from fpconform.families.arm.fpmr import OSC
from fpconform.families.arm.instructions import INSTRUCTIONS

_SOURCES = ("arm_backend.c", "arm_kernels.S")


def backend_files(command: str) -> Files:
    context = {"command": command, "instructions": INSTRUCTIONS, "osc": OSC}
    return {f"c/{name}": render(f"arm/{name}", **context) for name in _SOURCES}
