"""A backend in a shared library: the function of fpconform.h, called through ctypes."""

import ctypes
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import cycle
from pathlib import Path

import numpy as np

from fpconform.backends.calling import Adapter, as_returned
from fpconform.harness.arrays import Bits
from fpconform.harness.calls import Call, Part
from fpconform.harness.errors import BackendError, InputError, UnacceptableError
from fpconform.model.cases import Case

FIELD_OPERANDS = ("x", "scale", "seed", "old", "tensor_scale")
"""The operands that have a field of their own in fpconform_inputs. Any is also found by name."""

LIBRARY_NAME = re.compile(r".*\.(so(\.\d+)*|dylib)", re.DOTALL)

_SYMBOL = "fpconform_backend"
_UNSUPPORTED = 1
_GUARD_BYTES = 1024
# Finding the junk among the results costs a second call. These bytes are no narrow format's zero,
# maximum or NaN, which are the answers to most of a sweep.
_JUNK = range(0x90, 0xE0)
_NAN_JUNK = 0xFF  # It spoils the results of a kernel that adds to its output, even times zero.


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
        ("settings", ctypes.POINTER(ctypes.c_char_p)),
    )


class _Inputs(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_size_t) for name in ("struct_size", "count", "x_per_row", "out_per_row")),
        *((name, ctypes.c_void_p) for name in FIELD_OPERANDS),
        ("operand_count", ctypes.c_size_t),
        ("operand_names", ctypes.POINTER(ctypes.c_char_p)),
        ("operands", ctypes.POINTER(ctypes.c_void_p)),
        ("result_count", ctypes.c_size_t),
        ("result_names", ctypes.POINTER(ctypes.c_char_p)),
        ("results", ctypes.POINTER(ctypes.c_void_p)),
    )


def setting_texts(case: Case) -> tuple[str, ...]:
    """Each setting's name and then its value, as a profile file spells it. None is left out."""
    texts: list[str] = []
    for name, value in case.for_backend.settings.items():
        if value is not None:
            texts += [name, str(value).lower() if isinstance(value, bool) else str(value)]
    return tuple(texts)


@lru_cache(maxsize=16)
def _case_struct(case: Case) -> _Case:
    fields = {
        name: value.encode() if isinstance(value, str) else value
        for name, value in vars(case.names).items()
    }
    texts = [text.encode() for text in setting_texts(case)]
    settings = (ctypes.c_char_p * (len(texts) + 1))(*texts)
    saturates = case.for_backend.saturates
    return _Case(ctypes.sizeof(_Case), **fields, saturates=saturates, settings=settings)


class _Output:
    """The memory for one result: junk, between guard bytes."""

    def __init__(self, part: Part, junk: int) -> None:
        size = part.rows * part.layout.per_row * part.layout.dtype.itemsize
        self._junk, self._stop = junk, _GUARD_BYTES + size
        self._buffer = bytearray([junk]) * (self._stop + _GUARD_BYTES)
        self.rows = np.frombuffer(self._buffer, np.uint8, size, _GUARD_BYTES).reshape(part.rows, -1)
        self.address = self.rows.ctypes.data

    @property
    def holds_junk(self) -> bool:
        return self._buffer.find(self._junk, _GUARD_BYTES, self._stop) >= 0

    def refuse_overrun(self, rows: int) -> None:
        guard = bytes([self._junk]) * _GUARD_BYTES
        if not self._buffer.startswith(guard) or not self._buffer.endswith(guard):
            raise overrun(rows, before=not self._buffer.startswith(guard))


def _inputs_struct(call: Call, outputs: Sequence[_Output]) -> _Inputs:
    x = call.operands["x"]
    operands = {name: values.ctypes.data for name, values in call.operands.items()}
    results = {part.name: out.address for part, out in zip(call.parts, outputs, strict=True)}
    return _Inputs(
        ctypes.sizeof(_Inputs),
        len(x),
        x[0].size,
        call.parts[0].layout.per_row,
        *map(operands.get, FIELD_OPERANDS),
        *_by_name(operands),
        *_by_name(results),
    )


def _by_name(addresses: Mapping[str, int]) -> tuple[int, object, object]:
    count = len(addresses)
    names = (ctypes.c_char_p * count)(*map(str.encode, addresses))
    return count, names, (ctypes.c_void_p * count)(*addresses.values())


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


def local_path(path: str) -> str:
    """The path, such that it is taken for neither an option nor a system library."""
    return path if Path(path).is_absolute() else f"./{Path(path)}"


def open_library(path: Path) -> ctypes.CDLL:
    if not path.is_file():
        raise InputError(f"shared library {path} does not exist")
    try:
        # A bare name would be looked for on the system's library path.
        return ctypes.CDLL(str(path.absolute()))
    except OSError as error:
        raise InputError(f"cannot load shared library: {error}") from None


class SharedLibrary(Adapter):
    def __init__(self, path: Path, source: str = "") -> None:
        """`source` is the user's file, if the library was made from one."""
        library, name = open_library(path), source or path
        if not hasattr(library, _SYMBOL):
            raise InputError(
                f"{name} does not export {_SYMBOL}; it must not be static or hidden, "
                f'and in C++ it needs fpconform.h or extern "C". For a scalar function, '
                f"give {name}:FUNCTION"
            )
        self._function = getattr(library, _SYMBOL)
        self._function.argtypes = (ctypes.POINTER(_Case), ctypes.POINTER(_Inputs), ctypes.c_void_p)
        self._junk = cycle(_JUNK)
        self.files = [path]

    def __call__(self, case: Case, x: Bits, **others: Bits) -> object:
        arrays = {name: np.ascontiguousarray(bits) for name, bits in {"x": x, **others}.items()}
        call = case.layout.calls.call(arrays)
        struct = _case_struct(case)
        junk = _NAN_JUNK if case.layout.matrices else next(self._junk)
        outputs = self._run(struct, call, junk)
        if any(output.holds_junk for output in outputs):
            # Junk may be an answer. A byte that also keeps the opposite junk was never written.
            for first, second in zip(outputs, self._run(struct, call, junk ^ 0xFF), strict=True):
                kept = (first.rows == junk) & (second.rows == junk ^ 0xFF)
                if kept.any():
                    raise unwritten(int(kept.argmax()) // kept.shape[1], len(x))
        pairs = zip(outputs, call.parts, strict=True)
        return as_returned(output.rows.view(part.layout.dtype) for output, part in pairs)

    def _run(self, case: _Case, call: Call, junk: int) -> list[_Output]:
        outputs = [_Output(part, junk) for part in call.parts]
        status = self._function(case, _inputs_struct(call, outputs), outputs[0].address)
        for output in outputs:
            output.refuse_overrun(len(call.operands["x"]))
        refuse_status(status)
        return outputs
