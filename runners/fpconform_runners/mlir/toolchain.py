"""Takes MLIR through one installation of LLVM to a library in this process.

Each step is cached, so kernels that lower to the same text are compiled once.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

from numpy.typing import NDArray

from fpconform.kernels import Llvm, MissingToolError
from fpconform_runners.common.batches import Step
from fpconform_runners.common.compilers import declining, run_compiler
from fpconform_runners.llvm import native
from fpconform_runners.llvm.merging import merge, prefix
from fpconform_runners.llvm.native import Library
from fpconform_runners.llvm.server import Server, loads_here
from fpconform_runners.mlir.splitting import run_split

_HOW_TO_GET = (
    "install LLVM with MLIR (Debian: mlir-22-tools and llvm-22; conda-forge: mlir and llvm-tools), "
    "or set FPCONFORM_LLVM_BIN to its bin folder"
)
_CACHED_TEXTS = 4096

APFLOAT_LIBRARY = "mlir_apfloat_wrappers"

Runnable = Callable[[int, Sequence[NDArray[Any]]], None]


@cache
def llvm() -> Llvm:
    """The installation. Raises ImportError without it or a linker, since no runner then loads."""
    try:
        found = Llvm.find("mlir-translate", "llc")
    except MissingToolError as error:
        raise ImportError(f"{error}: {_HOW_TO_GET}") from None
    native.linker()
    return found


@cache
def versions() -> dict[str, str]:
    """The `tools` of a backend that runs this installation. Raises ImportError without it."""
    return {"LLVM": llvm().version()}


def run_passes(module: str, passes: Sequence[str], tool: Llvm | None = None) -> str:
    """What mlir-opt, or `tool`, makes of `module`. It leaves behind what it cannot convert."""
    tool = tool or llvm()
    with declining(partial(tool.unknown_name, module)):
        return _run(module, str(tool.program), *passes)


def optimize(module: str, passes: tuple[str, ...]) -> str:
    """`run_passes`, for small modules that come again, or in batches."""
    with declining(partial(llvm().unknown_name, module)):
        return _MLIR_TOOL(module, str(llvm().program), *passes)


optimize_with = lru_cache(_CACHED_TEXTS)(run_passes)
"""The same for a user's tool, which need not take a batch."""


def translate(module: str) -> str:
    """The LLVM IR for a module in the LLVM dialect."""
    return _MLIR_TOOL(module, _translator(), "-mlir-to-llvmir")


def load(llvm_ir: str, libraries: tuple[str, ...] = (), *, fast: bool = False) -> Library:
    return _LOAD(llvm_ir, libraries, fast)


def runnable(llvm_ir: str, arrays: int, *, fast: bool) -> Runnable:
    """The kernel's @run, with MLIR's APFloat library if it calls that."""
    library = _apfloat_library() if "@_mlir_apfloat" in llvm_ir else None
    if library and not loads_here(library):
        return Server(llvm(), llvm_ir, [library], arrays)
    return partial(native.call, load(llvm_ir, (library,) if library else (), fast=fast))


@cache
def _translator() -> str:
    return llvm().required_tool("mlir-translate")


@cache
def _apfloat_library() -> str | None:
    return llvm().library(APFLOAT_LIBRARY)


def _run(module: str, *command: str) -> str:
    return run_compiler(command, module).decode(errors="replace")


def _load_alone(llvm_ir: str, libraries: Sequence[str], fast: bool) -> Library:
    return native.load(llvm(), llvm_ir, libraries, fast=fast)


def _load_together(
    modules: Sequence[str], libraries: Sequence[str], fast: bool
) -> dict[str, Library]:
    whole, _ = _load_alone(merge(modules), libraries, fast)
    return {each: Library(whole, prefix(number)) for number, each in enumerate(modules)}


_MLIR_TOOL = Step(_run, run_split)
_LOAD = Step(_load_alone, _load_together)
