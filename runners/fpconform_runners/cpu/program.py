"""Compiles a family's kernels into a program, and calls them while it runs."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fpconform import cpu_kernels
from fpconform.kernels import Llvm
from fpconform_runners.common.cases import Case
from fpconform_runners.common.compilers import run_compiler
from fpconform_runners.common.processes import Process
from fpconform_runners.common.templates import render
from fpconform_runners.cpu.targets import Target

_NAME_BYTES = 64
_ARRAY_BYTES = 1 << 20
_ROWS_AT_ONCE = _ARRAY_BYTES // 32  # No row is longer than two registers of 128 bits.
_OPERANDS = ("fpmr", "y", "addend", "x", "old")
_OPTIONS = ("-O2", "-ffreestanding", "-fno-stack-protector", "-nostdlib", "-static")


@cache
def clang() -> Llvm:
    try:
        return Llvm.find("ld.lld", by="clang")
    except ImportError as error:
        raise ImportError(f"{error}: install clang and lld, such as version 22") from None


def compiled(target: Target) -> IO[bytes]:
    """The program, in a file with no name, so that a worker that is killed leaves nothing."""
    sources = cpu_kernels.backend_sources(target.family)
    sources["server.c"] = render("cpu/server.c", name_bytes=_NAME_BYTES, array_bytes=_ARRAY_BYTES)
    sources["start.S"] = render(f"cpu/{target.start}.S")
    with tempfile.TemporaryDirectory(prefix="fpconform-") as name:
        folder = Path(name)
        for file, text in sources.items():
            (folder / file).write_text(text, encoding="utf-8")
        inputs = [str(folder / file) for file in sources if not file.endswith(".h")]
        linker = ["-fuse-ld=lld", f"--ld-path={clang().required_tool('ld.lld')}"]
        program = folder / "program"
        options = [*_OPTIONS, *target.options, *target.link_options, *linker]
        run_compiler([str(clang().program), *options, "-o", str(program), *inputs])
        return program.open("rb")


class Program:
    """One process, under `emulator` or else natively.

    It starts at the first call, and again at the call after it has ended.
    """

    def __init__(self, file: IO[bytes], emulator: Sequence[str] = ()) -> None:
        self._file, self._emulator = file, emulator
        self._name = Path(emulator[0]).name if emulator else "the kernel"
        self._process: Process | None = None

    def __call__(
        self, case: Case, operands: Mapping[str, NDArray[Any]], out: NDArray[Any], modes: int = 0
    ) -> bool:
        """Fill `out`, with `modes` in the control register. False if the kernels decline."""
        if not self._process or self._process.has_ended:
            self._process = Process(self._name, self._emulator, self._file)
        names = (case.op, case.src, case.dst, case.profile, case.rounding, case.scale_format)
        # The kernels read no id. A name that is cut short is unknown to them, and declined.
        text = b"".join(
            name.encode()[: _NAME_BYTES - 1].ljust(_NAME_BYTES, b"\0")
            for name in ("", *names, case.src2)
        )
        x_per_row = math.prod(operands["x"].shape[1:])
        for start in range(0, len(out), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            arrays = [
                operands[name][rows].tobytes() if name in operands else b"" for name in _OPERANDS
            ]
            if max(map(len, arrays)) > _ARRAY_BYTES:
                return False
            part = out[rows]
            sizes = [len(part), x_per_row, *map(len, arrays), part.nbytes]
            head = [modes, case.index, case.saturates, *sizes]
            self._process.send(b"".join([np.array(head, "<u8").tobytes(), text, *arrays]))
            if self._process.receive(1) != b"\0":
                return False
            results = self._process.receive(part.nbytes)
            part[:] = np.frombuffer(results, out.dtype).reshape(part.shape)
        return True
