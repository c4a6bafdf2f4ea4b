"""Runs a kernel in `lli`, for an LLVM whose libraries cannot load into this process.

One that was unpacked from a newer system needs that system's C library.
"""

import ctypes
import tempfile
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform.kernels import Llvm
from fpconform_runners.common.processes import Process
from fpconform_runners.common.templates import render


@cache
def loads_here(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


class Server:
    def __init__(self, llvm: Llvm, llvm_ir: str, libraries: Sequence[str], arrays: int) -> None:
        # MCJIT compiles for the baseline processor, as `native.load` does.
        options = ["-O0", "-jit-kind=mcjit", *(f"-dlopen={path}" for path in libraries)]
        self._command = [llvm.required_tool("lli"), *options]
        self._source = f"{llvm_ir}\n{render('llvm/server.ll', arrays=arrays, kernel=llvm_ir)}"
        self._process: Process | None = None

    def __call__(self, count: int, arrays: Sequence[NDArray[Any]]) -> None:
        """As `native.call`."""
        # It starts only now, since a batch builds many kernels ahead.
        if not self._process or self._process.has_ended:
            self._process = self._start()
        *operands, out = arrays
        head = np.array([count, *(array.nbytes for array in arrays)], np.int64)
        self._process.send(b"".join(array.tobytes() for array in (head, *operands)))
        out[:] = np.frombuffer(self._process.receive(out.nbytes), out.dtype)

    def _start(self) -> Process:
        with tempfile.TemporaryFile("w+") as source:
            source.write(self._source)
            source.seek(0)
            return Process("lli", self._command, source)
