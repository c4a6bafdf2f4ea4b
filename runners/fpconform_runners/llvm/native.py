"""Compiles LLVM IR into a shared library, and calls it in this process."""

import ctypes
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from fpconform.kernels import Llvm
from fpconform_runners.common.compilers import run_compiler
from fpconform_runners.common.templates import render


class Build(NamedTuple):
    """How to compile."""

    fast: bool = False
    """Whether to take longer, for code that is quick enough to sweep."""

    cpu: str = ""
    """Empty: the host's baseline processor."""

    libraries: tuple[str, ...] = ()
    """The paths of the shared libraries to link with."""

    @property
    def target(self) -> list[str]:
        return [f"-mcpu={self.cpu}"] if self.cpu else []

    @property
    def for_llc(self) -> list[str]:
        return ["-O2" if self.fast else "-O0", *self.target]


@dataclass(eq=False)
class SharedObject:
    content: bytes

    @cached_property
    def loaded(self) -> ctypes.CDLL:
        with tempfile.TemporaryDirectory(prefix="fpconform-") as folder:
            path = Path(folder, "kernel.so")
            path.write_bytes(self.content)
            return ctypes.CDLL(str(path))


class Library(NamedTuple):
    """One module's part of a shared library."""

    shared: SharedObject

    prefix: str = ""
    """The prefix of the module's names in that library."""

    @property
    def whole(self) -> ctypes.CDLL:
        return self.shared.loaded


class Host(NamedTuple):
    triple: str
    processor: str


@cache
def linker() -> str:
    for name in ("cc", "gcc", "clang"):
        if path := shutil.which(name):
            return path
    raise ImportError("cannot find cc, gcc or clang in PATH: install one, to link the kernels")


def run_tool(llvm: Llvm, tool: str, arguments: Sequence[str], source: str = "") -> str:
    return run_compiler([llvm.required_tool(tool), *arguments], source).decode(errors="replace")


@cache
def about_host(llvm: Llvm) -> Host:
    fields = dict(re.findall(r"(\w+): +(\S+)", run_tool(llvm, "llc", ["--version"])))
    return Host(fields["target"], fields.get("CPU", ""))


def compile_library(llvm: Llvm, llvm_ir: str, build: Build) -> SharedObject:
    if build.fast and llvm.tool("opt"):  # Without a target it would vectorise nothing.
        options = ["-O2", "-S", f"-mtriple={about_host(llvm).triple}", *build.target]
        llvm_ir = run_tool(llvm, "opt", options, llvm_ir)
    if "bfloat" in llvm_ir:
        llvm_ir += render("llvm/bfloat.ll")
    linked = []
    for path in build.libraries:
        linked += [path, f"-Wl,-rpath,{Path(path).parent}"]
    with tempfile.TemporaryDirectory(prefix="fpconform-") as folder:
        compiled, library = f"{folder}/kernel.o", f"{folder}/kernel.so"
        options = [*build.for_llc, "-relocation-model=pic", "-filetype=obj"]
        run_tool(llvm, "llc", [*options, "-o", compiled], llvm_ir)
        run_compiler([linker(), "-shared", "-o", library, compiled, *linked, "-lm"])
        return SharedObject(Path(library).read_bytes())


def call(library: Library, count: int, arrays: Sequence[NDArray[Any]]) -> None:
    """Call a kernel's @run on contiguous arrays: the operands in order, then the output."""
    run = getattr(library.whole, f"{library.prefix}run")
    run(ctypes.c_int64(count), *(ctypes.c_void_p(array.ctypes.data) for array in arrays))
