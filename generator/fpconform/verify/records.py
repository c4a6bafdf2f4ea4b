"""What the readers of results files share: their limits, and the rows that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError
from fpconform.harness.returned import RESULT as RESULT
from fpconform.model.layout import Column

SIZE_LIMIT = 64 << 20
"""The most bytes that a file may have, and that an npz's arrays may inflate to."""

MOST_ROWS = 1 << 20

LONG_FILES = "--any-inputs reads longer files"
LONG_TEXT = f"a product needs npz, and for other cases {LONG_FILES}"

FLAGS = "flags"


class LayoutError(InputError):
    """A file's columns differ from the case's, in number or in shape."""


@dataclass(frozen=True)
class Records:
    columns: dict[str, Bits]
    """The operands and the results, in their layout's types and shapes."""

    lines: Sequence[int] | None = None
    """The line number of each row, if the file is text."""

    def place(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"


class ResultsFile(Protocol):
    titles: dict[int, str]
    """The lines above the rows, by their numbers, which may name the case."""

    def names(self, columns: dict[str, Column]) -> list[str]:
        """The names of its columns. A file that does not name them has those of its case."""

    def batches(self, columns: dict[str, Column]) -> Iterator[Records]:
        """Its rows, a few at a time. It may be refused even after the last of them.

        The columns of matrices may differ in length.
        """


def has_matrices(columns: dict[str, Column]) -> bool:
    return bool(columns["x"].axes)


def read_whole(file: ResultsFile, columns: dict[str, Column]) -> Records:
    batches = list(file.batches(columns))
    arrays = {
        name: np.concatenate(
            [np.empty(column.shape(0), column.dtype), *(each.columns[name] for each in batches)]
        )
        for name, column in columns.items()
    }
    return Records(arrays, [line for each in batches for line in each.lines or ()] or None)
