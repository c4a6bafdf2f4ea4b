"""What the readers of results files share: their limits, and the rows that they give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError
from fpconform.harness.returned import RESULT as RESULT
from fpconform.model.layout import Column

SIZE_LIMIT = 64 << 20
"""The most bytes that a file may have, and that an npz's arrays may inflate to."""

MOST_ROWS = 1 << 20

LONG_FILES = "--any-inputs reads longer files"
LONG_TEXT = f"an operation on matrices needs npz, and for other cases {LONG_FILES}"

FLAGS = "flags"

RESERVED = ("x", "scale", "seed", "old", "tensor_scale", "fpmr", "mask")
"""The operands that a file may have only if its case does.

The list never grows: users' files may have a column of their own under a later operand's name.
"""


class LayoutError(InputError):
    """A file's columns differ from the case's, in number or in shape."""


@dataclass(frozen=True)
class Records:
    columns: dict[str, Bits]
    """The operands and the results, as in their layout. Those of matrices may differ in length."""

    lines: Sequence[int] | None = None
    """The line number of each row, if the file is text."""

    def place(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"


def has_matrices(columns: dict[str, Column]) -> bool:
    return bool(columns["x"].axes)


def joined(batches: Sequence[Records], columns: dict[str, Column]) -> Records:
    arrays = {
        name: np.concatenate(
            [np.empty(column.shape(0), column.dtype), *(batch.columns[name] for batch in batches)]
        )
        for name, column in columns.items()
    }
    return Records(arrays, [line for batch in batches for line in batch.lines or ()] or None)
