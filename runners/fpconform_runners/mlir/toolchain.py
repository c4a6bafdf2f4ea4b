"""Takes MLIR through one installation of LLVM to a library in this process.

Each step is cached, so kernels that lower to the same text are compiled once.
"""

import ctypes
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from fpconform.kernels import Llvm, MissingToolError, pipeline_limit
from fpconform_runners.common.compilers import CompilerError, run_compiler

_HOW_TO_GET = (
    "install LLVM with MLIR (Debian: mlir-22-tools and llvm-22; conda-forge: mlir and llvm-tools), "
    "or set FPCONFORM_LLVM_BIN to its bin folder"
)
_CACHED_TEXTS = 4096


@cache
def llvm() -> Llvm:
    """The installation. Raises ImportError without it or a linker, since no runner then loads."""
    try:
        found = Llvm.find("mlir-translate", "llc")
    except MissingToolError as error:
        raise ImportError(f"{error}: {_HOW_TO_GET}") from None
    _linker()
    return found


@cache
def versions() -> dict[str, str]:
    """The `tools` of a backend that runs this installation."""
    found = re.search(r"LLVM version (\S+)", llvm().opt("--version").stdout)
    return {"LLVM": found[1] if found else "unknown"}


@cache
def _linker() -> str:
    for name in ("cc", "gcc", "clang"):
        if path := shutil.which(name):
            return path
    raise ImportError("cannot find cc, gcc or clang in PATH: install one, to link the kernels")


def _run(tool: str, arguments: Sequence[str], source: str = "") -> str:
    command = [llvm().required_tool(tool), *arguments]
    return run_compiler(command, source).decode(errors="replace")


@contextmanager
def limits_declined() -> Iterator[None]:
    """As in the lit tests, a pipeline's limit is unsupported. Any other failure is an error."""
    try:
        yield
    except CompilerError as error:
        if not error.crashed and (reason := pipeline_limit(error.stderr)):
            raise NotImplementedError(reason) from None
        raise


def run_passes(module: str, passes: Sequence[str]) -> str:
    """What mlir-opt makes of `module`. It leaves behind, unremarked, what it cannot convert."""
    try:
        return _run("mlir-opt", passes, module)
    except CompilerError as error:
        if not error.crashed and (reason := llvm().unknown_name(module, error.stderr)):
            raise NotImplementedError(reason) from None
        raise


optimize = lru_cache(_CACHED_TEXTS)(run_passes)
"""`run_passes`, for small modules that come again."""


@lru_cache(_CACHED_TEXTS)
def translate(module: str) -> str:
    """The LLVM IR for a module in the LLVM dialect."""
    return _run("mlir-translate", ["-mlir-to-llvmir"], module)


def _vectorize(llvm_ir: str) -> str:
    """Run `opt`, if the installation has it. Without a target it would vectorise nothing."""
    if not llvm().tool("opt"):
        return llvm_ir
    return _run("opt", ["-O2", "-S", f"-mtriple={_host()}"], llvm_ir)


@cache
def _host() -> str:
    return _run("llc", ["--version"]).partition("Default target:")[2].split()[0]


@cache
def _link_arguments(libraries: tuple[str, ...]) -> list[str]:
    arguments = []
    # Before GCC 13, libgcc cannot round to bf16.
    for name in (*libraries, "mlir_float16_utils"):
        if path := llvm().library(name):
            arguments += [path, f"-Wl,-rpath,{Path(path).parent}"]
    return arguments


@cache
def load(llvm_ir: str, libraries: tuple[str, ...] = (), *, fast: bool = False) -> ctypes.CDLL:
    """Compile for the host's baseline CPU: newer ones have bf16 instructions that flush.

    `libraries` names run-time libraries of MLIR's. `fast` takes longer to compile, for code that
    is quick enough to sweep.
    """
    if fast:
        llvm_ir = _vectorize(llvm_ir)
    level = "-O2" if fast else "-O0"
    with tempfile.TemporaryDirectory(prefix="fpconform-") as folder:
        compiled, library = f"{folder}/kernel.o", f"{folder}/kernel.so"
        _run("llc", [level, "-relocation-model=pic", "-filetype=obj", "-o", compiled], llvm_ir)
        run_compiler([_linker(), "-shared", "-o", library, compiled, *_link_arguments(libraries)])
        return ctypes.CDLL(library)


def call(library: ctypes.CDLL, count: int, arrays: Sequence[NDArray[Any]]) -> None:
    """Call a kernel's @run on contiguous arrays: the operands in order, then the output."""
    library.run(ctypes.c_int64(count), *(ctypes.c_void_p(each.ctypes.data) for each in arrays))
