"""Runs a kernel in `lli`, for an LLVM whose libraries cannot load into this process.

One that was unpacked from a newer system needs that system's C library.
"""

import ctypes
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from functools import cache, cached_property
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fpconform.kernels import Llvm
from fpconform_runners.common.compilers import CompilerError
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

    @cached_property
    def _process(self) -> "subprocess.Popen[bytes]":
        """It starts at the first call, since a batch builds many kernels ahead."""
        # Neither file has a name, so a worker that is killed leaves nothing behind.
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        with tempfile.TemporaryFile("w+") as source:
            source.write(self._source)
            source.seek(0)
            process = subprocess.Popen(
                [*self._command, f"/dev/fd/{source.fileno()}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                pass_fds=[source.fileno()],
            )
        weakref.finalize(self, _stop, process, self._errors)
        return process

    def __call__(self, count: int, arrays: Sequence[NDArray[Any]]) -> None:
        """As `native.call`."""
        process, (*operands, out) = self._process, arrays
        assert process.stdin
        assert process.stdout
        head = np.array([count, *(each.nbytes for each in arrays)], np.int64)
        try:
            process.stdin.write(b"".join(each.tobytes() for each in (head, *operands)))
            process.stdin.flush()
            answer = process.stdout.read(out.nbytes)
        except BrokenPipeError:
            answer = b""
        if len(answer) < out.nbytes:
            status = process.wait()
            self._errors.seek(0)
            raise CompilerError("lli", status, self._errors.read())
        out[:] = np.frombuffer(answer, out.dtype)


def _stop(process: "subprocess.Popen[bytes]", errors: IO[str]) -> None:
    process.kill()
    process.communicate()
    errors.close()
