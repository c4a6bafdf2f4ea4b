"""PTX's `cvt` instructions for narrow floats, and a library that runs each on raw registers."""

import ctypes
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpconform_runners import cuda_toolchain
from fpconform_runners.frameworks import require_cast


class Pair(NamedTuple):
    """The PTX type of two elements."""

    name: str
    width: int
    """The bits that one element takes. An FP6 code takes a byte."""

    capability: int = 0


PAIRS = {
    "f4E2M1FN": Pair("e2m1x2", 4, 100),
    "f6E2M3FN": Pair("e2m3x2", 8, 100),
    "f6E3M2FN": Pair("e3m2x2", 8, 100),
    "f8E5M2": Pair("e5m2x2", 8, 89),
    "f8E4M3FN": Pair("e4m3x2", 8, 89),
    "f8E8M0FNU": Pair("ue8m0x2", 8, 100),
    "f16": Pair("f16x2", 16),
    "bf16": Pair("bf16x2", 16),
    "f32": Pair("f32", 32),  # Two operands. The first goes to the result's high half.
}
_ROUNDINGS = {"nearest_even": "rn", "toward_zero": "rz", "upward": "rp"}


class Instruction(NamedTuple):
    src: str
    dst: str
    rounding: str = "nearest_even"
    satfinite: bool = False

    @property
    def source(self) -> Pair:
        return PAIRS[self.src]

    @property
    def target(self) -> Pair:
        return PAIRS[self.dst]

    @property
    def name(self) -> str:
        modifiers = [_ROUNDINGS[self.rounding], *["satfinite"] * self.satfinite]
        return ".".join(["cvt", *modifiers, self.target.name, self.source.name])

    @property
    def symbol(self) -> str:
        return self.name.replace(".", "_")

    @property
    def capability(self) -> int:
        """The least compute capability that has it."""
        return max(self.source.capability, self.target.capability)


def _instructions() -> Iterator[Instruction]:
    for narrow in ("f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E5M2", "f8E4M3FN"):
        yield Instruction("f32", narrow, satfinite=True)
        yield Instruction(narrow, "f16")
    for narrow in ("f8E5M2", "f8E4M3FN"):
        yield Instruction("f16", narrow, satfinite=True)
    for wide in ("f32", "bf16"):
        for rounding in ("toward_zero", "upward"):
            yield Instruction(wide, "f8E8M0FNU", rounding)
            yield Instruction(wide, "f8E8M0FNU", rounding, satfinite=True)
    yield Instruction("f8E8M0FNU", "bf16")


INSTRUCTIONS = tuple(_instructions())


def find_instruction(case: Any, capability: int) -> Instruction:
    """The one instruction that does what the case asks, on a GPU of this compute capability."""
    require_cast("PTX's cvt", case, {*PAIRS, "f64"})
    # FP6 and FP4 saturate under every profile.
    satfinite = case.op == "truncf" and (
        case.profile.endswith("-sat") or case.dst.startswith(("f4", "f6"))
    )
    instruction = Instruction(case.src, case.dst, case.rounding, satfinite)
    if instruction not in INSTRUCTIONS:
        if instruction._replace(satfinite=True) in INSTRUCTIONS:
            raise NotImplementedError(f"cvt always saturates into {case.dst}: use profile cuda-sat")
        raise NotImplementedError(f"no cvt from {case.src} to {case.dst} rounds {case.rounding}")
    if capability < instruction.capability:
        raise NotImplementedError(
            f"{instruction.name} needs sm_{instruction.capability}, and the GPU is sm_{capability}"
        )
    return instruction


def source(capability: int) -> str:
    available = [each for each in INSTRUCTIONS if each.capability <= capability]
    return cuda_toolchain.render("cuda_instructions.cu.j2", instructions=available)


@cache
def library(capability: int) -> ctypes.CDLL:
    return cuda_toolchain.load(cuda_toolchain.device_compiler(capability), source(capability))


def execute(instruction: Instruction, capability: int, words: NDArray[Any]) -> NDArray[Any]:
    """Run it on the GPU, one thread a row. A row of `words` holds its operands in PTX's order."""
    words = np.ascontiguousarray(words, np.uint32)
    result = np.empty(len(words), np.uint32)
    function = getattr(library(capability), instruction.symbol)
    function.restype = ctypes.c_char_p
    pointers = (ctypes.c_void_p(each.ctypes.data) for each in (words, result))
    if error := function(ctypes.c_size_t(len(words)), *pointers):
        raise RuntimeError(f"CUDA: {error.decode()}")
    return result


def convert(instruction: Instruction, capability: int, x: NDArray[Any]) -> NDArray[Any]:
    """One code for each of `x`. Even rows go through the low half, odd rows the high one."""
    pairs = np.resize(x, (-(-len(x) // 2), 2)).astype(np.uint32, copy=False)
    low, high, width = pairs[:, :1], pairs[:, 1:], instruction.source.width
    operands = np.hstack([high, low]) if width == 32 else low | high << width
    words, width = execute(instruction, capability, operands), instruction.target.width
    codes = np.column_stack([words & (1 << width) - 1, words >> width])
    return codes.ravel()[: len(x)].astype(np.uint16 if width == 16 else np.uint8)
