"""A backend in a shared library: the function of fpconform.h, called through ctypes."""

import ctypes
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np

from fpconform.backends.calling import Adapter
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.calling import CaseNames
from fpconform.harness.errors import BackendError, InputError, UnacceptableError
from fpconform.model.cases import Case
from fpconform.model.layout import Layout

FIELD_OPERANDS = ("x", "scale", "seed", "old", "tensor_scale")
"""The operands that have a field of their own in fpconform_inputs. Any is also found by name."""

_SYMBOL = "fpconform_backend"
_UNSUPPORTED = 1
_GUARD_BYTES = 1024
# Finding the junk among the results costs a second call. These bytes are no narrow format's zero,
# maximum or NaN, which are the answers to most of a sweep.
_JUNK = range(0x90, 0xE0)


class _Case(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        *(
            (name, ctypes.c_char_p)
            for name in ("id", "op", "src", "dst", "profile", "rounding", "scale_format")
        ),
        ("index", ctypes.c_int),
        ("saturates", ctypes.c_int),
        ("src2", ctypes.c_char_p),
    )


class _Inputs(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_size_t) for name in ("struct_size", "count", "x_per_row", "out_per_row")),
        *((name, ctypes.c_void_p) for name in FIELD_OPERANDS),
        ("operand_count", ctypes.c_size_t),
        ("operand_names", ctypes.POINTER(ctypes.c_char_p)),
        ("operands", ctypes.POINTER(ctypes.c_void_p)),
    )


@cache
def _case_struct(names: CaseNames, saturates: bool) -> _Case:
    fields = {
        name: value.encode() if isinstance(value, str) else value
        for name, value in names._asdict().items()
    }
    return _Case(ctypes.sizeof(_Case), **fields, saturates=saturates, src2=names.src2.encode())


def _inputs_struct(layout: Layout, arrays: Operands) -> _Inputs:
    count = len(arrays)
    return _Inputs(
        ctypes.sizeof(_Inputs),
        len(arrays["x"]),
        layout.operands["x"].per_row,
        layout.output.per_row,
        **{name: arrays[name].ctypes.data for name in FIELD_OPERANDS if name in arrays},
        operand_count=count,
        operand_names=(ctypes.c_char_p * count)(*(name.encode() for name in arrays)),
        operands=(ctypes.c_void_p * count)(*(each.ctypes.data for each in arrays.values())),
    )


def refuse_status(status: int) -> None:
    if status == _UNSUPPORTED:
        raise NotImplementedError
    if status:
        raise BackendError(f"returned the error code {status}")


def unwritten(row: int, rows: int) -> BackendError:
    return BackendError(f"left output unwritten, first at row {row} of a call of {rows}")


def overrun(rows: int, *, before: bool) -> BackendError:
    side = "before the start" if before else "past the end"
    return UnacceptableError(f"wrote {side} of its output in a call of {rows} rows")


class SharedLibrary(Adapter):
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"shared library {path} does not exist")
        try:
            # A bare name would be looked for on the system's library path.
            library = ctypes.CDLL(str(path.absolute()))
        except OSError as error:
            raise InputError(f"cannot load shared library: {error}") from None
        if not hasattr(library, _SYMBOL):
            raise InputError(
                f"{path} does not export {_SYMBOL}; it must not be static or hidden, "
                f'and in C++ it needs fpconform.h or extern "C"'
            )
        self._function = getattr(library, _SYMBOL)
        self._function.argtypes = (ctypes.POINTER(_Case), ctypes.POINTER(_Inputs), ctypes.c_void_p)
        self._junk = cycle(_JUNK)
        self.files = [path]

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        arrays = {name: np.ascontiguousarray(each) for name, each in {"x": x, **others}.items()}
        layout, rows = case.layout.of_call(arrays), len(x)
        output = layout.output
        inputs = _inputs_struct(layout, arrays)
        names = _case_struct(case.names, case.for_backend.saturates)
        row_bytes = output.per_row * output.dtype.itemsize
        junk = next(self._junk)
        first, holds_junk = self._run(names, inputs, rows * row_bytes, junk)
        if holds_junk:
            # That may be the answer. A byte that also keeps the opposite junk was never written.
            second, _ = self._run(names, inputs, rows * row_bytes, junk ^ 0xFF)
            kept = (first == junk) & (second == junk ^ 0xFF)
            if kept.any():
                raise unwritten(int(kept.argmax()) // row_bytes, rows)
        return first.view(output.dtype).reshape(output.shape(rows))

    def _run(self, case: _Case, inputs: _Inputs, size: int, junk: int) -> tuple[Bits, bool]:
        """The output's bytes, and whether any of them equals the junk that it was filled with."""
        start, stop = _GUARD_BYTES, _GUARD_BYTES + size
        buffer = bytearray([junk]) * (stop + _GUARD_BYTES)
        out = ctypes.byref(ctypes.c_char.from_buffer(buffer), start)
        status = self._function(case, inputs, out)
        guard = bytes([junk]) * _GUARD_BYTES
        if not buffer.startswith(guard) or not buffer.endswith(guard):
            raise overrun(inputs.count, before=not buffer.startswith(guard))
        refuse_status(status)
        return np.frombuffer(buffer, np.uint8, size, start), buffer.find(junk, start, stop) >= 0
