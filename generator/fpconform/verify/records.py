"""What the readers of results files share: their limits, and the rows that they give."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError
from fpconform.model.layout import Column, Layout

SIZE_LIMIT = 64 << 20
"""The most bytes that a file may have, and that an npz's arrays may inflate to."""

MOST_ROWS = 1 << 20

RESULT = "result"


class LayoutError(InputError):
    """A file's columns differ from the case's, in number or in shape."""


@dataclass(frozen=True)
class Records:
    columns: dict[str, Bits]
    """The operands and `result`, in their layout's types and shapes."""

    lines: Bits | None = None
    """The line number of each row, if the file is text."""

    def place(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"


class Title(NamedTuple):
    line: int
    text: str


class ResultsFile(Protocol):
    titles: list[Title]
    """The text above the rows, which may name the case."""

    def read(self, columns: dict[str, Column]) -> Records: ...


def result_columns(layout: Layout) -> dict[str, Column]:
    return {**layout.operands, RESULT: layout.output}
