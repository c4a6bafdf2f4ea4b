"""The CPU time of the backends that run compilers, against that of the compilers themselves.

This file also gives those backends, which then record their compilers' time at exit.
"""

import atexit
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from measure import FPCONFORM, Figure, childrens_cpu_seconds, run

COMPILERS = ("mlir_expand", "mlir_apfloat", "mlir_amdgpu")
ERRORS = 3  # The exit status. LLVM 22 crashes on some cases, or makes invalid IR.

_LOG = "COMPILERS_SECONDS"


def __getattr__(name: str) -> Any:
    if name not in COMPILERS:
        raise AttributeError(name)
    atexit.unregister(_record)
    atexit.register(_record)
    return import_module(f"fpconform_runners.{name}").backend


def _record() -> None:
    with Path(os.environ[_LOG]).open("a") as log:
        print(childrens_cpu_seconds(), file=log)


def _figures(title: str, scratch: Path, arguments: list[str], status: int) -> Iterator[Figure]:
    log = scratch / "seconds.txt"
    log.write_text("")
    cost = run(["env", f"{_LOG}={log}", *FPCONFORM, *arguments], status)
    compilers = sum(map(float, log.read_text().split()))
    yield Figure(f"{title}, over its compilers' CPU time", cost.cpu_seconds / compilers, "x")
    yield Figure("  CPU time", cost.cpu_seconds, "s")


def compile_amdgpu(scratch: Path) -> Iterator[Figure]:
    check = ["check", f"{__file__}:mlir_amdgpu", "-j1"]
    one = ["--op=amdgpu.scaled_ext_packed", "--src=e2m1"]
    yield from _figures("mlir-amdgpu, one operation", scratch, [*check, *one], 0)
    yield from _figures("mlir-amdgpu, smoke", scratch, [*check, "--suite=smoke"], ERRORS)


def compile_audit(scratch: Path) -> Iterator[Figure]:
    backends = [f"{__file__}:{name}" for name in COMPILERS]
    yield from _figures("audit of three mlir-*", scratch, ["audit", *backends], ERRORS)
