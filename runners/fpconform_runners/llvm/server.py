"""Calls a kernel in `lli`, for an LLVM whose libraries cannot load into this process.

One that was unpacked from a newer system needs that system's C library.
"""

import ctypes
import tempfile
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform.kernels import Llvm
from fpconform_runners.common.processes import Process
from fpconform_runners.common.templates import render
from fpconform_runners.llvm.native import Library, SharedObject

_MOST_ARRAYS = 6
_LONGEST_NAME = 64
_MOST_SERVERS = 12  # A batch has a library for each processor and level of optimisation.


@cache
def loads_here(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def call(llvm: Llvm, library: Library, count: int, arrays: Sequence[NDArray[Any]]) -> None:
    """Does what `native.call` does, in the library's server."""
    if _server(llvm, library.shared).has_ended:
        _server.cache_clear()
    process = _server(llvm, library.shared)
    *operands, out = arrays
    name = f"{library.prefix}run".encode().ljust(_LONGEST_NAME, b"\0")
    sizes = [array.nbytes for array in arrays] + [0] * (_MOST_ARRAYS - len(arrays))
    head = np.array([count, len(operands), *sizes], np.int64)
    process.send(b"".join([name, *(array.tobytes() for array in (head, *operands))]))
    out[:] = np.frombuffer(process.receive(out.nbytes), out.dtype)


@lru_cache(_MOST_SERVERS)
def _server(llvm: Llvm, shared: SharedObject) -> Process:
    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile() as library:
        source.write(render("llvm/server.ll", arrays=_MOST_ARRAYS, name_length=_LONGEST_NAME))
        source.seek(0)
        library.write(shared.content)
        library.flush()
        command = [llvm.required_tool("lli"), "-O0", f"-dlopen=/dev/fd/{library.fileno()}"]
        return Process("lli", command, source, library)
