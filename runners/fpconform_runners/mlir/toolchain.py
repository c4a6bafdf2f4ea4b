"""Finds one installation of LLVM, and takes MLIR through it to a library in this process.

Each step is cached, so kernels that lower to the same text are compiled once.
"""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

_TOOLS = ("mlir-opt", "mlir-translate", "llc")
_HOW_TO_GET = (
    "install LLVM with MLIR (Debian: mlir-22-tools and llvm-22; conda-forge: mlir and llvm-tools), "
    "or set FPCONFORM_LLVM_BIN to its bin folder"
)
_DIAGNOSTIC = re.compile(r"(?:error|LLVM ERROR): (.*)|(Assertion .*)")
_UNKNOWN_OP = re.compile(r"custom op '([\w.]+)' is unknown")
_NARROW_TYPE = re.compile(r"f\d+E\d+M\d+[A-Z0-9]*")
_LONGEST_REASON = 160
_CACHED_TEXTS = 4096


class CompilerError(Exception):
    """A tool crashed, or refused its input."""


def _version(path: Path) -> int:
    found = re.search(r"-(\d+)(/bin/mlir-opt)?$", str(path))
    return int(found[1]) if found else 0


def _candidates(chosen: str | None) -> list[Path]:
    """Each mlir-opt, the best first: a plain name, then the highest version, then Debian's."""
    folders = [Path(each) for each in ([chosen] if chosen else os.get_exec_path())]
    numbered = [path for folder in folders for path in folder.glob("mlir-opt-[0-9]*")]
    debian = [] if chosen else list(Path("/usr/lib").glob("llvm-*/bin/mlir-opt"))
    return [
        *(folder / "mlir-opt" for folder in folders),
        *sorted(numbered, key=_version, reverse=True),
        *sorted(debian, key=_version, reverse=True),
    ]


@cache
def tools() -> dict[str, str]:
    """The path of each program. Raises ImportError, since no MLIR runner loads without them."""
    chosen = os.environ.get("FPCONFORM_LLVM_BIN")
    for mlir_opt in _candidates(chosen):
        # Links such as /usr/bin/mlir-opt-22 lead to the installation itself.
        for each in (mlir_opt, mlir_opt.resolve()):
            suffix = each.name.removeprefix("mlir-opt")
            found = {name: str(each.absolute().parent / (name + suffix)) for name in _TOOLS}
            if all(map(shutil.which, found.values())):
                return found | {"cc": _linker()}
    place = chosen or "PATH or /usr/lib/llvm-*"
    raise ImportError(f"cannot find {', '.join(_TOOLS)} in {place}: {_HOW_TO_GET}")


def _linker() -> str:
    for name in ("cc", "gcc", "clang"):
        if path := shutil.which(name):
            return path
    raise ImportError("cannot find cc, gcc or clang in PATH: install one, to link the kernels")


def _run(tool: str, arguments: Sequence[str], source: str = "") -> str:
    # Symbolising the stack trace of a crash takes seconds.
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run(
        [tools().get(tool, tool), *arguments],
        input=source,
        capture_output=True,
        text=True,
        errors="replace",
        env=environment,
    )
    if not done.returncode:
        return done.stdout
    if unknown := _UNKNOWN_OP.search(done.stderr):
        raise NotImplementedError(f"this mlir-opt has no {unknown[1]}")
    if done.returncode > 0 and (name := _unknown_type(tool, source)):
        raise NotImplementedError(f"this mlir-opt has no type {name}")
    found = _DIAGNOSTIC.search(done.stderr)
    said = f": {(found[1] or found[2])[:_LONGEST_REASON]}" if found else ""
    if done.returncode < 0:
        raise CompilerError(f"{tool} crashed ({signal.strsignal(-done.returncode)}){said}")
    raise CompilerError(f"{tool} failed{said or f' with status {done.returncode}'}")


def _unknown_type(tool: str, source: str) -> str | None:
    names = sorted(set(_NARROW_TYPE.findall(source))) if tool == "mlir-opt" else []
    return next((name for name in names if not _has_type(name)), None)


@cache
def _has_type(name: str) -> bool:
    probe = f"func.func private @probe({name})".encode()
    return not subprocess.run([tools()["mlir-opt"]], input=probe, capture_output=True).returncode


@cache
def pass_options(name: str) -> list[str]:
    """The options that `mlir-opt --help` lists under a pass. Empty, if it has no such pass."""
    pattern = rf"^( +)--{name} .*\n((?:\1 .*\n| +=.*\n)*)"
    listing = re.search(pattern, _run("mlir-opt", ["--help"]), re.MULTILINE)
    return re.findall(r"^ +--([\w-]+)", listing[2], re.MULTILINE) if listing else []


@lru_cache(_CACHED_TEXTS)
def optimize(module: str, passes: tuple[str, ...]) -> str:
    """What mlir-opt makes of `module`. It leaves behind, unremarked, what it cannot convert."""
    return _run("mlir-opt", passes, module)


@lru_cache(_CACHED_TEXTS)
def translate(module: str) -> str:
    """From the LLVM dialect to LLVM IR."""
    return _run("mlir-translate", ["-mlir-to-llvmir"], module)


@cache
def find_library(name: str) -> Path | None:
    """One of the installation's run-time libraries. Debian may have only lib*.so.22.1."""
    root = Path(tools()["llc"]).resolve().parent.parent
    patterns = (f"lib*/lib{name}.so*", f"lib*/lib{name}.dylib")
    return next((path for each in patterns for path in sorted(root.glob(each))), None)


def _vectorize(llvm_ir: str) -> str:
    """Through `opt`, if the installation has it. Without a target it would vectorise nothing."""
    llc = Path(tools()["llc"])
    opt = shutil.which(llc.with_name(llc.name.replace("llc", "opt")))
    return _run(opt, ["-O2", "-S", f"-mtriple={_host()}"], llvm_ir) if opt else llvm_ir


@cache
def _host() -> str:
    return _run("llc", ["--version"]).partition("Default target:")[2].split()[0]


@cache
def load(llvm_ir: str, libraries: tuple[Path, ...] = (), *, fast: bool = False) -> ctypes.CDLL:
    """Compile for the host's baseline CPU: newer ones have bf16 instructions that flush.

    `fast` takes longer to compile, for code that is quick enough to sweep.
    """
    level, llvm_ir = ("-O2", _vectorize(llvm_ir)) if fast else ("-O0", llvm_ir)
    # Before GCC 13, libgcc cannot round to bf16.
    found = filter(None, [*libraries, find_library("mlir_float16_utils")])
    link_arguments = [each for path in found for each in (str(path), f"-Wl,-rpath,{path.parent}")]
    with tempfile.TemporaryDirectory(prefix="fpconform-") as folder:
        compiled, library = f"{folder}/kernel.o", f"{folder}/kernel.so"
        _run("llc", [level, "-relocation-model=pic", "-filetype=obj", "-o", compiled], llvm_ir)
        _run("cc", ["-shared", "-o", library, compiled, *link_arguments])
        return ctypes.CDLL(library)


def call(library: ctypes.CDLL, count: int, arrays: Sequence[NDArray[Any]]) -> None:
    """Call a kernel's @run on contiguous arrays: the operands in order, then the output."""
    library.run(ctypes.c_int64(count), *(ctypes.c_void_p(each.ctypes.data) for each in arrays))
