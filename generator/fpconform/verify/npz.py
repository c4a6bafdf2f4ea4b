"""Reads npz results. No more of an array is inflated than the rows that are wanted next."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError
from fpconform.model.layout import Column
from fpconform.verify.records import (
    LONG_FILES,
    MOST_ROWS,
    RESERVED,
    SIZE_LIMIT,
    LayoutError,
    Records,
    has_matrices,
)

# zipfile inflates other methods without regard to the size that a member declares.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_BAD_ARRAY = (ValueError, TypeError, SyntaxError, TokenError, MemoryError, OverflowError)
_NOT_NPZ = "truncated, damaged or not an npz file"
_BATCH_ROWS = 1 << 15


class NpzResults:
    def __init__(self, path: Path, *, any_inputs: bool) -> None:
        self._path, self._any_inputs = path, any_inputs
        self.titles: dict[int, str] = {}

    def names(self, columns: dict[str, Column]) -> list[str]:
        with _refusing_damage(_NOT_NPZ), zipfile.ZipFile(self._path) as archive:
            return list(map(_array_name, archive.infolist()))

    def batches(self, columns: dict[str, Column]) -> Iterator[Records]:
        with self._arrays(columns) as arrays:
            if has_matrices(columns):
                yield Records(
                    {name: array.read(range(array.rows)) for name, array in arrays.items()}
                )
                return
            rows = arrays["x"].rows
            if rows > MOST_ROWS and not self._any_inputs:
                raise InputError(f"it has more than the limit of {MOST_ROWS:,} rows; {LONG_FILES}")
            if any(array.rows != rows for array in arrays.values()):
                lengths = ", ".join(f"{name} {array.rows:,}" for name, array in arrays.items())
                raise LayoutError(f"the arrays differ in length: {lengths}")
            for start in range(0, rows, _BATCH_ROWS):
                wanted = range(start, min(start + _BATCH_ROWS, rows))
                yield Records({name: array.read(wanted) for name, array in arrays.items()})

    @contextmanager
    def _arrays(self, columns: dict[str, Column]) -> Iterator[dict[str, "_Array"]]:
        with _refusing_damage(_NOT_NPZ), ExitStack() as stack:
            archive = stack.enter_context(zipfile.ZipFile(self._path))
            members = _members(archive, columns)
            size = sum(member.file_size for member in members.values())
            if size > SIZE_LIMIT and not self._any_inputs:
                limit = f"the limit of {SIZE_LIMIT >> 20} MiB"
                raise InputError(f"its arrays inflate to more than {limit}; {LONG_FILES}")
            arrays = {}
            for name, column in columns.items():
                stream = stack.enter_context(archive.open(members[name]))
                arrays[name] = _Array(name, column, stream, members[name].file_size)
            yield arrays


class _Array:
    """One member of the archive, which is read from its first row to its last."""

    def __init__(self, name: str, column: Column, stream: IO[bytes], size: int) -> None:
        self._name, self._column, self._stream = f"array {name}", column, stream
        self._complaint = f"{self._name}: truncated, damaged or not numbers"
        with _refusing_damage(self._complaint):
            if np.lib.format.read_magic(stream) == (1, 0):
                shape, by_columns, self._dtype = np.lib.format.read_array_header_1_0(stream)
            else:
                shape, by_columns, self._dtype = np.lib.format.read_array_header_2_0(stream)
            if self._dtype.hasobject:
                raise ValueError("Object arrays are never unpickled")
            if not 0 <= math.prod(shape) * self._dtype.itemsize <= size - stream.tell():
                raise ValueError(f"its contents do not fill the shape {shape}")
        if self._dtype.kind not in "ui":
            advice = f"save raw bits, as with .view('{column.dtype}')"
            raise InputError(f"{self._name}: it holds {self._dtype}; {advice}")
        self.rows = shape[0] if shape else 0
        if shape not in (column.shape(self.rows), (self.rows, column.per_row)):
            wanted = "(rows,)" if column.per_row == 1 else f"(rows, {column.per_row})"
            raise LayoutError(f"{self._name}: its shape is {shape}, not {wanted}")
        self._whole: Bits | None = None
        if by_columns and column.per_row > 1:
            if size > SIZE_LIMIT:
                raise InputError(
                    f"{self._name}: in Fortran order, the limit is {SIZE_LIMIT >> 20} MiB; "
                    "save it with numpy.ascontiguousarray"
                )
            self._whole = self._next(self.rows).reshape(shape, order="F")

    def read(self, rows: range) -> Bits:
        """The rows in the column's type and shape, if they hold raw bits that fit."""
        column = self._column
        if self._whole is None:
            values = self._next(len(rows)).reshape(column.shape(len(rows)))
        else:
            values = self._whole[rows.start : rows.stop]
        misfits = np.argwhere((values < 0) | (values >= 1 << column.bits))
        if len(misfits):
            row, value = rows[misfits[0, 0]], int(values[tuple(misfits[0])])
            raise InputError(
                f"{self._name}: row {row}: {value:#x} is not {column.bits} unsigned bits"
            )
        return values.astype(column.dtype, order="C")

    def _next(self, rows: int) -> Bits:
        count = rows * self._column.per_row
        with _refusing_damage(self._complaint):
            content = self._stream.read(count * self._dtype.itemsize)
            return np.frombuffer(content, self._dtype, count)


@contextmanager
def _refusing_damage(complaint: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _BAD_ARCHIVE + _BAD_ARRAY as error:
        raise InputError(f"{complaint}: {error!s:.200}") from None


def _members(archive: zipfile.ZipFile, columns: dict[str, Column]) -> dict[str, zipfile.ZipInfo]:
    """The archive's member for each column, if all are there and safe to inflate."""
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        name = _array_name(member)
        if name in members:
            raise InputError(f"array {name} is given twice")
        if name in columns:
            members[name] = member
        elif name in RESERVED:
            raise InputError(f"it has an array {name}, but this case has no such operand")
    if missing := [name for name in columns if name not in members]:
        raise LayoutError(f"no array {missing[0]}; this case needs {', '.join(columns)}")
    for name, member in members.items():
        if member.compress_type not in _METHODS:
            raise InputError(
                f"array {name}: not compressed as numpy.savez or numpy.savez_compressed would"
            )
    return members


def _array_name(member: zipfile.ZipInfo) -> str:
    return member.filename.lower().removesuffix(".npy").strip()
