"""Chooses the PTX `cvt` instruction for a case, and runs it on raw registers."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform.cuda_kernels import Instruction, instructions, kernels_source
from fpconform_runners.common.cases import Case, require_cast
from fpconform_runners.cuda import toolchain

OPERATIONS = {form.op for form in instructions()}
_FORMATS = {"f64", *(name for form in instructions() for name in (form.src, form.dst))}


def find_instruction(case: Case, capability: int) -> Instruction:
    """The one instruction that does what the case asks, on a GPU of this compute capability."""
    packed = case.op in OPERATIONS
    if not packed:
        require_cast("PTX's cvt", case, _FORMATS)
    wanted = (case.op if packed else "ptx.cvt", case.src, case.dst, case.rounding)
    forms = [
        form for form in instructions() if (form.op, form.src, form.dst, form.rounding) == wanted
    ]
    if not forms:
        raise NotImplementedError(f"no cvt from {case.src} to {case.dst} rounds {case.rounding}")
    instruction = next((form for form in forms if form.satfinite == case.saturates), forms[0])
    # FP6 and FP4 saturate under every profile. A packed case already has a fitting profile.
    may_saturate = case.saturates or packed or case.dst.startswith(("f4", "f6"))
    if instruction.satfinite and not may_saturate:
        raise NotImplementedError(f"cvt always saturates into {case.dst}: use profile cuda-sat")
    if capability < instruction.capability:
        raise NotImplementedError(
            f"{instruction.name} needs sm_{instruction.capability}, and the GPU is sm_{capability}"
        )
    return instruction


@cache
def library(capability: int) -> ctypes.CDLL:
    return toolchain.load(toolchain.device_compiler(capability), kernels_source())


def execute(instruction: Instruction, capability: int, words: NDArray[Any]) -> NDArray[Any]:
    """Run an instruction, one thread a row. A row of `words` has its operands in PTX's order."""
    built_with = library(capability).fpconform_cuda_toolkit()
    if built_with < instruction.toolkit:
        raise NotImplementedError(
            f"{instruction.name} needs CUDA {toolchain.dotted(instruction.toolkit)}, "
            f"and nvcc is {toolchain.dotted(built_with)}"
        )
    words = np.ascontiguousarray(words, np.uint32)
    result = np.zeros(len(words), np.uint32)
    function = library(capability).fpconform_cuda_run
    function.restype = ctypes.c_char_p
    x_per_row = 2 if instruction.source_width == 32 or instruction.scaled else 1
    error = function(
        ctypes.c_size_t(instructions().index(instruction)),
        ctypes.c_size_t(len(words)),
        ctypes.c_size_t(x_per_row),
        ctypes.c_void_p(words.ctypes.data),
        ctypes.c_void_p(result.ctypes.data),
    )
    if error:
        raise RuntimeError(error.decode())
    return result


def convert(instruction: Instruction, capability: int, x: NDArray[Any]) -> NDArray[Any]:
    """One code for each of `x`. Even rows go through the low half, odd rows the high one."""
    pairs = np.resize(x, ((len(x) + 1) // 2, 2)).astype(np.uint32, copy=False)
    low, high = pairs[:, :1], pairs[:, 1:]
    operands: NDArray[Any]
    if instruction.source_width == 32:
        operands = np.hstack([high, low])
    else:
        operands = low | (high << instruction.source_width)
    words = execute(instruction, capability, operands)
    width = instruction.target_width
    codes = np.column_stack([words & ((1 << width) - 1), words >> width])
    return codes.ravel()[: len(x)].astype(np.uint16 if width == 16 else np.uint8)


def answer(
    case: Case, capability: int, x: NDArray[Any], scale: NDArray[Any] | None = None
) -> NDArray[Any]:
    """What a backend returns for the case."""
    instruction = find_instruction(case, capability)
    if case.op not in OPERATIONS:
        return convert(instruction, capability, x)
    return execute(instruction, capability, x if scale is None else np.column_stack([x, scale]))
