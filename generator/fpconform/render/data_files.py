"""The files in the data/ folders of the pytest and C suites: one for each distinct column.

A file is gzip. It holds the first byte of every row, then the second and so on, each as its
difference from the byte before it. That packs three times as tightly as the rows themselves.
"""

import gzip
import hashlib
import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fpconform.harness.arrays import Bits, little_endian
from fpconform.render.forms import Rendered
from fpconform.vectors.table import Table

_NAME_DIGITS = 16


class DataFile(NamedTuple):
    stem: str
    content: bytes
    shape: tuple[int, ...]
    value_size: int

    crc32: int
    """Of the rows' little-endian bytes."""

    digest: str
    """Its `file_digest`."""

    @property
    def name(self) -> str:
        return f"{self.stem}.gz"


_MADE: dict[str, DataFile] = {}  # Cases share many columns, which are small once they are packed.


def data_file(values: Bits) -> DataFile:
    rows = little_endian(values).view(np.uint8).reshape(len(values), -1)
    digest = hashlib.sha256(f"{values.dtype} {values.shape}".encode())
    digest.update(rows.data)
    stem = digest.hexdigest()[:_NAME_DIGITS]
    if stem not in _MADE:
        differences = np.diff(rows.T.ravel(), prepend=np.uint8(0))
        content = gzip.compress(differences.data, compresslevel=4, mtime=0)
        sums = zlib.crc32(rows.data), hashlib.sha256(differences.data).hexdigest()
        _MADE[stem] = DataFile(stem, content, values.shape, values.itemsize, *sums)
    return _MADE[stem]


@lru_cache(maxsize=1)  # Both suites ask in turn.
def data_files(table: Table) -> Mapping[str, DataFile]:
    columns = {**table.columns, **table.replay_columns}
    return {name: data_file(values) for name, values in columns.items()}


def in_folder(folder: str, files: Iterable[DataFile], summary: object) -> Rendered:
    by_path = {f"{folder}/{file.name}": file for file in files}
    contents = {path: file.content for path, file in by_path.items()}
    return Rendered(contents, summary, {path: file.digest for path, file in by_path.items()})
