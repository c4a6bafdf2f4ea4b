"""Finds a CUDA toolkit, and builds sources into libraries that are kept between runs."""

import ctypes
import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from fpconform_runners.common.compilers import run_compiler
from fpconform_runners.common.extras import how_to_get

_HOW_TO_GET = f"{how_to_get('cuda')}, or set CUDA_HOME to a toolkit of version 12.8 or later"
_NEEDED_HEADERS = ("cuda_fp4.h", "crt/host_defines.h")  # They are in different wheels.


def _candidates() -> list[Path]:
    """The toolkits to try: $CUDA_HOME alone, or that on PATH, PyPI's, then the usual places."""
    if chosen := os.environ.get("CUDA_HOME"):
        return [Path(chosen)]
    roots = []
    if nvcc := shutil.which("nvcc"):
        roots.append(Path(nvcc).resolve().parent.parent)
    for folder in sys.path:
        roots += Path(folder).glob("nvidia/cu[0-9]*")
    roots.append(Path("/usr/local/cuda"))
    return roots + sorted(Path("/usr/local").glob("cuda-*"), reverse=True)


def _installations() -> Iterator[tuple[str | None, Path]]:
    """Each toolkit's nvcc, and the folder that holds its include/ and lib/.

    The wheels that a framework brings along have only headers and libraries, and no nvcc.
    """
    for root in map(Path.absolute, _candidates()):
        for files in (root, *sorted(root.glob("targets/*"))):  # conda has only the latter.
            if all((files / "include" / name).is_file() for name in _NEEDED_HEADERS):
                yield shutil.which("nvcc", path=root / "bin"), files


@cache
def toolkit() -> Path:
    """The folder that holds include/. Raises ImportError, since no CUDA runner loads without."""
    for _, files in _installations():
        return files
    raise ImportError(f"cannot find CUDA's cuda_fp4.h: {_HOW_TO_GET}")


def host_compiler() -> list[str]:
    """The command that compiles CUDA's headers for the CPU."""
    for name in ("c++", "g++", "clang++"):
        if path := shutil.which(name):
            return [path, "-O2", "-fPIC", f"-I{toolkit() / 'include'}"]
    raise ImportError("cannot find c++, g++ or clang++ in PATH: install a C++ compiler")


def device_compiler(capability: int) -> list[str]:
    """The command that compiles for a GPU; 90 means compute capability 9.0."""
    # The FP6, FP4 and E8M0 instructions exist only in the architecture-specific targets.
    target = f"{capability}a" if capability >= 100 else str(capability)
    architecture = f"-gencode=arch=compute_{target},code=sm_{target}"
    for nvcc, files in _installations():
        if nvcc:
            # nvcc looks in lib64/, which the wheels lack.
            return [nvcc, architecture, "-x=cu", "-Xcompiler=-fPIC", f"-L{files / 'lib'}"]
    raise ImportError(f"cannot find nvcc, only CUDA's headers in {toolkit()}: {_HOW_TO_GET}")


def headers_version() -> str:
    header = toolkit() / "include" / "cuda_runtime_api.h"
    text = header.read_text(errors="replace") if header.is_file() else ""
    found = re.search(r"#define CUDART_VERSION +(\d+)", text)
    return dotted(int(found[1])) if found else "unknown"


@cache
def declares(function: str) -> bool:
    """Whether the headers of the narrow formats have a function."""
    headers = (toolkit() / "include").glob("cuda_fp[468].h")
    return any(function.encode() in header.read_bytes() for header in headers)


def dotted(version: int) -> str:
    """CUDA numbers its version 12.8 as 12080."""
    return f"{version // 1000}.{version % 1000 // 10}"


def compiler_version(compiler: Sequence[str]) -> dict[str, str]:
    """The compiler's name and version, for a backend's `tools`."""
    printed = run_compiler([compiler[0], "--version"]).decode(errors="replace")
    found = re.search(r"\d+\.\d+\.\d+", printed)
    return {Path(compiler[0]).name: found[0] if found else "unknown"}


def load(compiler: Sequence[str], source: str) -> ctypes.CDLL:
    """Build a shared library, unless the same tools have built the same source before."""
    headers = sorted((toolkit() / "include").glob("cuda_[bf][fp]*.h*"))
    version = run_compiler([compiler[0], "--version"])
    identity = [compiler, version, source, *map(Path.read_bytes, headers)]
    name = f"cuda-{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}.so"
    cache_folder = _cache_folder()
    if cache_folder and (cache_folder / name).is_file():
        try:
            return ctypes.CDLL(str(cache_folder / name))
        except OSError:
            pass  # Damaged, or built for another system: build it again.
    with tempfile.TemporaryDirectory(prefix="fpconform-", dir=cache_folder) as folder:
        source_file, library = Path(folder, "source.cpp"), Path(folder, name)
        source_file.write_text(source, encoding="utf-8")
        run_compiler([*compiler, "-shared", "-o", str(library), str(source_file)])
        # Renamed when whole, since other workers may be building it too.
        return ctypes.CDLL(str(library.replace(cache_folder / name) if cache_folder else library))


def _cache_folder() -> Path | None:
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fpconform")
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder.absolute() if os.access(folder, os.W_OK) else None
