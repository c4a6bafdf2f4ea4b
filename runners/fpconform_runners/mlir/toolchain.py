"""Takes MLIR through one installation of LLVM to a library in this process.

Each step is cached, so kernels that lower to the same text are compiled once.
"""

from collections.abc import Sequence
from functools import cache, partial

from fpconform.kernels import Llvm, MissingToolError
from fpconform_runners.common.batches import Step
from fpconform_runners.common.compilers import declining, run_compiler
from fpconform_runners.llvm import loading, native
from fpconform_runners.llvm.loading import Runnable
from fpconform_runners.llvm.native import Build, Library
from fpconform_runners.mlir.splitting import run_split

_HOW_TO_GET = (
    "install LLVM with MLIR (Debian: mlir-22-tools and llvm-22; conda-forge: mlir and llvm-tools), "
    "or set FPCONFORM_LLVM_BIN to its bin folder"
)

APFLOAT_LIBRARY = "mlir_apfloat_wrappers"
_LIBRARIES = {APFLOAT_LIBRARY: "@_mlir_apfloat", "mlir_c_runner_utils": "@memrefCopy"}
"""MLIR's run-time libraries, each with a symbol that shows that a module needs it."""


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


def require_apfloat() -> None:
    if not llvm().library(APFLOAT_LIBRARY):
        raise ImportError(
            f"the LLVM of {llvm().program} has no lib{APFLOAT_LIBRARY}: install MLIR 22 or later "
            "(Debian: libmlir-22), or set FPCONFORM_LLVM_BIN to its bin folder"
        )


def run_passes(module: str, passes: Sequence[str], tool: Llvm | None = None) -> str:
    """What mlir-opt, or `tool`, makes of `module`. It leaves behind what it cannot convert."""
    tool = tool or llvm()
    with declining(partial(tool.unknown_name, module)):
        return _run(module, str(tool.program), *passes)


def optimize(module: str, passes: tuple[str, ...], tool: Llvm | None = None) -> str:
    """`run_passes`, for small modules that come again, or in batches."""
    tool = tool or llvm()
    with declining(partial(tool.unknown_name, module)):
        return _MLIR_TOOL(module, str(tool.program), *passes)


def translate(module: str) -> str:
    """The LLVM IR for a module in the LLVM dialect."""
    return _MLIR_TOOL(module, _translator(), "-mlir-to-llvmir")


def load(llvm_ir: str) -> Library:
    return loading.load(llvm_ir, llvm(), Build())


def runnable(llvm_ir: str, build: Build) -> Runnable:
    """The kernel's @run, with those of MLIR's run-time libraries that it calls."""
    names = [name for name, symbol in _LIBRARIES.items() if symbol in llvm_ir]
    libraries = tuple(filter(None, map(_library, names)))
    return loading.runnable(llvm(), llvm_ir, build._replace(libraries=libraries))


@cache
def _translator() -> str:
    return llvm().required_tool("mlir-translate")


@cache
def _library(name: str) -> str | None:
    return llvm().library(name)


def _run(module: str, *command: str) -> str:
    return run_compiler(command, module).decode(errors="replace")


_MLIR_TOOL = Step(_run, run_split)
