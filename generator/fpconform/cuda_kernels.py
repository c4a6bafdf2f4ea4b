"""PTX's `cvt` instructions and their CUDA kernels, for backends that run them on a GPU.

They come from the same template as the generated C suite's. See docs/families/ptx.md.
"""

from fpconform.base.templates import render
from fpconform.families.ptx.instructions import Instruction, instructions

__all__ = ["Instruction", "instructions", "kernels_source"]


def kernels_source() -> str:
    """CUDA C++ with a kernel for each instruction, and `fpconform_cuda_run` to launch one."""
    return render("ptx/cuda_kernels.cu", command="", instructions=instructions()).decode()
