"""Reads npz results. No array is inflated until its size in the archive has been checked."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from fpconform.catalog.registry import operand_names
from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError
from fpconform.model.layout import Column
from fpconform.verify.records import MOST_ROWS, SIZE_LIMIT, LayoutError, Records, Title

# zipfile inflates other methods without regard to the size that a member declares.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
# numpy allocates the shape that an array's header claims before it reads the contents.
_BAD_ARRAY = (ValueError, TypeError, SyntaxError, TokenError, MemoryError, OverflowError)


class NpzResults:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.titles: list[Title] = []

    def read(self, columns: dict[str, Column]) -> Records:
        with _refusing_damage("truncated, damaged or not an npz file"):
            with zipfile.ZipFile(self._path) as archive:
                members = _members(archive, columns)
            loaded = np.load(self._path, allow_pickle=False)
            arrays = {}
            with loaded:
                for name, column in columns.items():
                    with _refusing_damage(f"array {name}: truncated, damaged or not numbers"):
                        array = np.asarray(loaded[members[name].filename])
                    arrays[name] = _as_column(name, array, column)
        if len({len(array) for array in arrays.values()}) > 1:
            lengths = ", ".join(f"{name} {len(array):,}" for name, array in arrays.items())
            raise LayoutError(f"the arrays differ in length: {lengths}")
        return Records(arrays)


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
    operands = operand_names()
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        name = member.filename.lower().removesuffix(".npy").strip()
        if name in members:
            raise InputError(f"array {name} is given twice")
        if name in columns:
            members[name] = member
        elif name in operands:
            raise InputError(f"it has an array {name}, but this case has no such operand")
    if missing := [name for name in columns if name not in members]:
        raise LayoutError(f"no array {missing[0]}; this case needs {', '.join(columns)}")
    if sum(member.file_size for member in members.values()) > SIZE_LIMIT:
        raise InputError(f"its arrays inflate to more than the limit of {SIZE_LIMIT >> 20} MiB")
    for name, member in members.items():
        if member.compress_type not in _METHODS:
            raise InputError(
                f"array {name}: not compressed as numpy.savez or numpy.savez_compressed would"
            )
    return members


def _as_column(name: str, array: Bits, column: Column) -> Bits:
    """The array in the column's type and shape, if it holds raw bits that fit."""
    if array.dtype.kind not in "ui":
        raise InputError(
            f"array {name}: it holds {array.dtype}; save raw bits, as with .view('{column.dtype}')"
        )
    rows = len(array) if array.ndim else 0
    if array.shape not in (column.shape(rows), (rows, column.per_row)):
        wanted = "(rows,)" if column.per_row == 1 else f"(rows, {column.per_row})"
        raise LayoutError(f"array {name}: its shape is {array.shape}, not {wanted}")
    if rows > MOST_ROWS:
        raise InputError(f"array {name}: it has more than the limit of {MOST_ROWS:,} rows")
    misfits = np.argwhere((array < 0) | (array >= 1 << column.bits))
    if len(misfits):
        row, value = misfits[0, 0], int(array[tuple(misfits[0])])
        raise InputError(f"array {name}: row {row}: {value:#x} is not {column.bits} unsigned bits")
    return array.astype(column.dtype).reshape(column.shape(rows))
