"""Compiles LLVM IR into a library in this process."""

import ctypes
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from fpconform.kernels import Llvm
from fpconform_runners.common.compilers import run_compiler
from fpconform_runners.common.templates import render


class Library(NamedTuple):
    """One module's part of a shared library."""

    whole: ctypes.CDLL

    prefix: str = ""
    """What starts its names there."""


@cache
def linker() -> str:
    for name in ("cc", "gcc", "clang"):
        if path := shutil.which(name):
            return path
    raise ImportError("cannot find cc, gcc or clang in PATH: install one, to link the kernels")


def run_tool(llvm: Llvm, tool: str, arguments: Sequence[str], source: str = "") -> str:
    return run_compiler([llvm.required_tool(tool), *arguments], source).decode(errors="replace")


def _optimized(llvm: Llvm, llvm_ir: str) -> str:
    """Run `opt`, if the installation has it. Without a target it would vectorise nothing."""
    if not llvm.tool("opt"):
        return llvm_ir
    return run_tool(llvm, "opt", ["-O2", "-S", f"-mtriple={_host(llvm)}"], llvm_ir)


@cache
def _host(llvm: Llvm) -> str:
    return run_tool(llvm, "llc", ["--version"]).partition("Default target:")[2].split()[0]


def load(llvm: Llvm, llvm_ir: str, libraries: Sequence[str] = (), *, fast: bool) -> Library:
    """Compile for the host's baseline CPU: newer ones have bf16 instructions that flush.

    `libraries` are paths. `fast` takes longer to compile, for code that is quick enough to sweep.
    """
    if fast:
        llvm_ir = _optimized(llvm, llvm_ir)
    if "bfloat" in llvm_ir:
        llvm_ir += render("llvm/bfloat.ll")
    linked = [word for path in libraries for word in (path, f"-Wl,-rpath,{Path(path).parent}")]
    with tempfile.TemporaryDirectory(prefix="fpconform-") as folder:
        compiled, library = f"{folder}/kernel.o", f"{folder}/kernel.so"
        options = ["-O2" if fast else "-O0", "-relocation-model=pic", "-filetype=obj"]
        run_tool(llvm, "llc", [*options, "-o", compiled], llvm_ir)
        run_compiler([linker(), "-shared", "-o", library, compiled, *linked])
        return Library(ctypes.CDLL(library))


def call(library: Library, count: int, arrays: Sequence[NDArray[Any]]) -> None:
    """Call a kernel's @run on contiguous arrays: the operands in order, then the output."""
    run = getattr(library.whole, f"{library.prefix}run")
    run(ctypes.c_int64(count), *(ctypes.c_void_p(each.ctypes.data) for each in arrays))
