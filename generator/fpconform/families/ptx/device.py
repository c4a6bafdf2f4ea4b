"""The C form's backend for NVIDIA GPUs: a kernel for each `cvt` instruction, and their host."""

from fpconform.base.templates import Files, render
from fpconform.families.ptx.instructions import instructions

_SOURCES = ("cuda_backend.c", "cuda_kernels.cu")


def cuda_backend(command: str) -> Files:
    context = {"command": command, "instructions": instructions()}
    return {f"c/{name}": render(f"ptx/{name}", **context) for name in _SOURCES}


def kernels_source() -> str:
    """CUDA C++ with a kernel for each instruction, and `fpconform_cuda_run` to launch one."""
    return render("ptx/cuda_kernels.cu", command="", instructions=instructions()).decode()
