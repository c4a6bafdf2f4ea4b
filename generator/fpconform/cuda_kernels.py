"""PTX's `cvt` instructions and their CUDA kernels, for backends that run them on a GPU.

They come from the same template as the generated C suite's. See docs/families/ptx.md.
"""

from fpconform.families.ptx.device import kernels_source
from fpconform.families.ptx.instructions import Instruction, instructions

__all__ = ["Instruction", "instructions", "kernels_source"]
