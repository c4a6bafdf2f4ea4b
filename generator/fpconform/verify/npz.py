"""Reads npz results. No array is inflated until its header has been checked."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from fpconform.catalog.registry import operand_names
from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError, located
from fpconform.model.layout import Column
from fpconform.verify.records import MOST_ROWS, SIZE_LIMIT, Records, Title

# zipfile inflates other methods without regard to the size that a member declares.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_BAD_HEADER = (ValueError, TypeError, SyntaxError, TokenError)


class NpzResults:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.titles: list[Title] = []

    def read(self, columns: dict[str, Column]) -> Records:
        with _refusing_damage(), zipfile.ZipFile(self._path) as archive:
            members = _members(archive, columns)
            arrays = {}
            for name, column in columns.items():
                with located(f"array {name}"):
                    arrays[name] = _read_array(archive, members[name], column)
        if len({len(array) for array in arrays.values()}) > 1:
            lengths = ", ".join(f"{name} {len(array):,}" for name, array in arrays.items())
            raise InputError(f"the arrays differ in length: {lengths}")
        return Records(arrays)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _BAD_ARCHIVE + _BAD_HEADER as error:
        raise InputError(f"truncated, damaged or not an npz file: {str(error)[:200]}") from None


def _members(archive: zipfile.ZipFile, columns: dict[str, Column]) -> dict[str, zipfile.ZipInfo]:
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        name = member.filename.lower().removesuffix(".npy").strip()
        if name in members:
            raise InputError(f"array {name} is given twice")
        if name in columns:
            members[name] = member
        elif name in operand_names():
            raise InputError(f"it has an array {name}, but this case has no such operand")
    if missing := [name for name in columns if name not in members]:
        raise InputError(f"no array {missing[0]}; this case needs {', '.join(columns)}")
    if sum(member.file_size for member in members.values()) > SIZE_LIMIT:
        raise InputError(f"its arrays inflate to more than the limit of {SIZE_LIMIT >> 20} MiB")
    return members


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, column: Column) -> Bits:
    if member.compress_type not in _METHODS:
        raise InputError("not compressed as numpy.savez or numpy.savez_compressed would")
    with archive.open(member) as file:
        oldest = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if oldest else npy.read_array_header_2_0
        shape, fortran_order, dtype = read_header(file)
        if dtype.kind not in "ui":
            raise InputError(f"it holds {dtype}; save raw bits, as with .view('{column.dtype}')")
        if not shape or shape not in (column.shape(shape[0]), (shape[0], column.per_row)):
            wanted = str(column.shape(-1)).replace("-1", "rows")
            raise InputError(f"its shape is {shape}, not {wanted}")
        if shape[0] > MOST_ROWS:
            raise InputError(f"it has more than the limit of {MOST_ROWS:,} rows")
        if math.prod(shape) * dtype.itemsize != member.file_size - file.tell():
            raise InputError(f"truncated or damaged: its size does not fit the shape {shape}")
        flat = np.frombuffer(file.read(member.file_size), dtype)
    array = flat.reshape(shape, order="F" if fortran_order else "C")
    misfits = np.argwhere((array < 0) | (array >= 1 << column.bits))
    if len(misfits):
        value = int(array[tuple(misfits[0])])
        raise InputError(f"row {misfits[0, 0]}: {value:#x} is not {column.bits} unsigned bits")
    return array.astype(column.dtype).reshape(column.shape(len(array)))
