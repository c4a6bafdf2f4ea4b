"""The C form's backend for RISC-V processors: a kernel for each instruction, and their caller."""

from fpconform.base.templates import Files, render
from fpconform.families.riscv.instructions import INSTRUCTIONS, MASKS, ROUNDINGS, ROW_ELEMENTS

_SOURCES = ("riscv_backend.c", "riscv_kernels.S")


def backend_files(command: str) -> Files:
    context = {
        "command": command,
        "instructions": INSTRUCTIONS,
        "roundings": ROUNDINGS,
        "masks": MASKS,
        "row_elements": ROW_ELEMENTS,
    }
    return {f"c/{name}": render(f"riscv/{name}", **context) for name in _SOURCES}
