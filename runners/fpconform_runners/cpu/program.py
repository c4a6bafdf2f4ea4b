"""Compiles a family's kernels into a program, and calls them while it runs."""

import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fpconform import cpu_kernels
from fpconform.kernels import Llvm
from fpconform_runners.common.cases import Case
from fpconform_runners.common.compilers import CompilerError, run_compiler
from fpconform_runners.common.templates import render
from fpconform_runners.cpu.targets import Target

_NAME_BYTES = 64
_ARRAY_BYTES = 1 << 20
_ROWS_AT_ONCE = _ARRAY_BYTES // 32  # No row is longer than two registers of 128 bits.
_OPERANDS = ("x", "fpmr", "old")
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
    """One process, under `emulator` or else natively. It starts at the first call."""

    def __init__(self, file: IO[bytes], emulator: Sequence[str] = ()) -> None:
        self._file, self._emulator = file, emulator
        self._process: subprocess.Popen[bytes] | None = None

    def __call__(
        self, case: Case, operands: Mapping[str, NDArray[Any]], out: NDArray[Any], modes: int = 0
    ) -> bool:
        """Fill `out`, with `modes` in the control register. False if the kernels decline."""
        names = (case.op, case.src, case.dst, case.profile, case.rounding, case.scale_format)
        # The kernels read no id. A name that is cut short is none that they know.
        text = b"".join(
            name.encode()[: _NAME_BYTES - 1].ljust(_NAME_BYTES, b"\0") for name in ("", *names)
        )
        for start in range(0, len(out), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            arrays = [
                operands[name][rows].tobytes() if name in operands else b"" for name in _OPERANDS
            ]
            if max(map(len, arrays)) > _ARRAY_BYTES:
                return False
            part = out[rows]
            head = [modes, case.index, case.saturates, len(part), *map(len, arrays), part.nbytes]
            self._send(b"".join([np.array(head, "<u8").tobytes(), text, *arrays]))
            if self._receive(1) != b"\0":
                return False
            part[:] = np.frombuffer(self._receive(part.nbytes), out.dtype).reshape(part.shape)
        return True

    def _send(self, request: bytes) -> None:
        if not self._process:
            self._start()
        assert self._process
        assert self._process.stdin
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
        except BrokenPipeError:
            raise self._ended() from None

    def _receive(self, length: int) -> bytes:
        assert self._process
        assert self._process.stdout
        answer = self._process.stdout.read(length)
        if len(answer) < length:
            raise self._ended()
        return answer

    def _start(self) -> None:
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        number = self._file.fileno()
        self._process = subprocess.Popen(
            [*self._emulator, f"/dev/fd/{number}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            pass_fds=[number],
        )
        self._stop = weakref.finalize(self, _stop, self._process, self._errors)

    def _ended(self) -> CompilerError:
        """Why the process ended. The next call starts another."""
        assert self._process
        status = self._process.wait()
        self._errors.seek(0)
        name = Path(self._emulator[0]).name if self._emulator else "the kernel"
        error = CompilerError(name, status, self._errors.read())
        self._stop()
        self._process = None
        return error


def _stop(process: "subprocess.Popen[bytes]", errors: IO[str]) -> None:
    process.kill()
    process.communicate()
    errors.close()


def find_emulator(name: str, install: str) -> str:
    if path := shutil.which(name):
        return path
    raise ImportError(f"no such instructions here, and no {name} on PATH: {install}")
