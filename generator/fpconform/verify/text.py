"""Reads csv, hex and TestFloat results, as programs write them and as people save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from string import digits
from typing import NamedTuple

import numpy as np

from fpconform.base.hex_text import NUMBER, quote
from fpconform.harness.errors import InputError
from fpconform.harness.shapes import SHAPES
from fpconform.model.layout import Column
from fpconform.vectors.files import field_names
from fpconform.verify.cells import NumberColumn
from fpconform.verify.lines import Block, read_blocks, read_lines
from fpconform.verify.records import FLAGS, RESERVED, RESULT, LayoutError, Records, has_matrices

_MOST_TITLE_LINES = 100
_MEMORY_BATCH_ROWS = 2048
_DELIMITERS = (",", ";", "\t", "|", None)  # None: spaces.
_COMMENTS = ("//", "#")
# What a simulator prints among a bench's own lines.
_SIMULATOR_LINE = re.compile(r"@[\da-fA-F]+\s*$|VCD \w+:|- (Verilator|S i m)|.*\$(finish|stop)\b")
_PLAIN_CELL = "[0-9a-zA-Z_.]{1,80}+"
_DATA_NAMES = {*RESERVED, RESULT}
ANSWER_NAMES = {"expected", "match", "other", SHAPES}
"""A vector file's own columns, which are ignored."""


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _Grid(NamedTuple):
    lines: Sequence[int]
    cells: list[str]
    """Row after row, with one cell for each heading."""


class TextResults:
    def __init__(self, path: Path, radix: int | None, *, any_inputs: bool) -> None:
        self._path, self._any_inputs = path, any_inputs
        self._is_testfloat = path.suffix.lower() == ".tf"
        self._is_hex = self._is_testfloat or path.suffix.lower() == ".hex"
        self._radix = radix or (16 if self._is_hex else None)
        self._delimiter: str | None = None
        self._headings: list[str] = []
        self._places: dict[str, int] = {}
        self._header_line = 0
        self._ends_mid_line = False
        self.titles: dict[int, str] = {}
        """The lines above the rows, by their numbers, which may name the case."""
        self._find_header()

    @property
    def has_results(self) -> bool:
        """Whether the file has a header with a column of results."""
        return RESULT in map(_column_name, self._headings)

    def names(self, columns: dict[str, Column]) -> list[str]:
        """The names of the file's columns. A file with no header has those of its case."""
        if not self._headings:
            self._headings = fields_of(columns)
            first = next(self._rows(self._blocks()), None) if self._is_testfloat else None
            if first and len(first.cells) > len(self._headings):
                self._headings.append(FLAGS)
        return self._headings

    def batches(self, columns: dict[str, Column]) -> Iterator[Records]:
        """The rows, a few at a time. The file may still be refused after the last batch."""
        self._find_places(columns)
        if self._any_inputs:
            self._refuse_rows_in_titles()
        fields = {name: field_names(name, column.per_row) for name, column in columns.items()}
        readers = {
            field: NumberColumn(field, column, self._radix)
            for name, column in columns.items()
            for field in fields[name]
        }
        width = len(self._headings)
        read = NumberColumn.read_filled if has_matrices(columns) else NumberColumn.read
        for lines, cells in self._grids():
            values = {
                field: read(readers[field], cells[place::width], lines)
                for field, place in self._places.items()
            }
            arrays = {}
            for name, column in columns.items():
                grid = np.stack([values[field] for field in fields[name]], axis=1)
                arrays[name] = grid.reshape(column.shape(len(grid)))
            yield Records(arrays, lines)
        for field, place in self._places.items():
            if self._ends_mid_line and place == width - 1:
                readers[field].refuse_cut_end()
        for reader in readers.values():
            reader.refuse_doubts()

    def _find_header(self) -> None:
        lines = chain.from_iterable(map(read_lines, read_blocks(self._path)))
        for number, line in islice(lines, _MOST_TITLE_LINES):
            self.titles[number] = line
            if header := _as_header(line):
                self._header_line = number
                delimiter, self._headings = header
                self._delimiter = None if self._is_hex and delimiter == "\t" else delimiter
                if set(map(_column_name, self._headings)) <= _DATA_NAMES | ANSWER_NAMES:
                    return
            # A line with other words in it may be a title, until a row that fits it follows.
            elif self._headings and self._fits(self._cells(line)):
                return

    def _find_places(self, columns: dict[str, Column]) -> None:
        """Find the index of each field among a line's cells."""
        fields = fields_of(columns)
        needed = f"this case needs {', '.join(fields)}"
        if not self._header_line and not self._is_hex:
            raise InputError(f"no header in the first {_MOST_TITLE_LINES} lines; {needed}")
        places: dict[str, int] = {}
        header = f"line {self._header_line}"
        foreign = _DATA_NAMES if RESULT in columns else _DATA_NAMES - {RESULT}
        for place, heading in enumerate(self.names(columns)):
            field = heading if heading in fields else heading.removesuffix("0")
            if field in places:
                raise InputError(f"{header}: column {field} is given twice")
            if field in fields:
                places[field] = place
            elif _column_name(heading) in foreign:
                raise LayoutError(f"{header}: column {heading} does not belong; {needed}")
        if missing := [field for field in fields if field not in places]:
            raise LayoutError(f"{header}: no column {missing[0]}; {needed}")
        self._places = places

    def _refuse_rows_in_titles(self) -> None:
        """Refuse rows above the header. Under --any-inputs nothing else would notice their loss."""
        for number, line in islice(self.titles.items(), self._header_line):
            if self._is_row(self._cells(line)):
                raise InputError(f"line {number} is a row above the header, which should be first")

    def _blocks(self) -> Iterator[Block]:
        for block in read_blocks(self._path, self._header_line, limited=not self._any_inputs):
            self._ends_mid_line = not block.text.endswith("\n")
            yield block

    def _grids(self) -> Iterator[_Grid]:
        first = islice(self._rows(self._blocks()), 2)
        if self._is_hex and [len(row.cells) for row in first] == [1, 1]:
            rows = self._of_words(self._rows(self._blocks()))
            while (grid := self._grid(islice(rows, _MEMORY_BATCH_ROWS))).lines:
                yield grid
            return
        plain = _plain_rows(self._delimiter, len(self._headings))
        for block in self._blocks():
            # Most of a long log has no comments or quotes, and is split many times faster whole.
            if plain.fullmatch(block.text):
                yield _Grid(block.lines, block.text.replace(self._delimiter or " ", " ").split())
            elif (grid := self._grid(self._rows([block]))).lines:
                yield grid

    def _grid(self, rows: Iterable[_Row]) -> _Grid:
        lines: list[int] = []
        cells: list[str] = []
        for row in rows:
            if not self._fits(row.cells):
                raise self._misfit(row)
            lines.append(row.line)
            cells += map(str.strip, row.cells[: len(self._headings)])
        return _Grid(lines, cells)

    def _rows(self, blocks: Iterable[Block]) -> Iterator[_Row]:
        for block in blocks:
            for number, line in read_lines(block):
                if cells := self._cells(line):
                    yield _Row(number, cells)

    def _of_words(self, rows: Iterator[_Row]) -> Iterator[_Row]:
        """The rows of a memory that $writememh wrote, with one word on each line."""
        while words := list(islice(rows, len(self._headings))):
            yield _Row(words[0].line, [cell for word in words for cell in word.cells])

    def _cells(self, line: str) -> list[str]:
        """The line's cells. A comment, a blank row and a simulator's message have none."""
        if line.lstrip().startswith(_COMMENTS):
            return []
        content = line.partition("//")[0] if self._is_hex else line
        cells = _split(content, self._delimiter)
        if _SIMULATOR_LINE.match(content) and not self._is_row(cells):
            return []
        return cells if any(map(str.strip, cells)) else []

    def _fits(self, cells: list[str]) -> bool:
        # Ignored columns count too: a lost cell shifts the others.
        width = len(self._headings)
        return len(cells) >= width and not any(map(str.strip, cells[width:]))

    def _is_row(self, cells: list[str]) -> bool:
        if not (self._places and self._fits(cells)):
            return False
        return bool(re.fullmatch(NUMBER, cells[min(self._places.values())].strip()))

    def _misfit(self, row: _Row) -> InputError:
        headings = quote(" ".join(self._headings))
        width, found = len(self._headings), len(row.cells)
        message = f"line {row.line}: expected {width} fields ({headings}), found {found}"
        if self._ends_mid_line and found < width:
            return InputError(f"{message}; the file is truncated")
        return LayoutError(message)


def fields_of(columns: dict[str, Column]) -> list[str]:
    return [field for name in columns for field in field_names(name, columns[name].per_row)]


def _plain_rows(delimiter: str | None, width: int) -> re.Pattern[str]:
    """Whole lines of `width` cells, none of them empty or with a space in it."""
    between = f" *+{re.escape(delimiter)} *+" if delimiter else "[ \t]++"
    row = between.join([_PLAIN_CELL] * width)
    return re.compile(f"(?> *+{row} *+\n)+")


def _as_header(line: str) -> tuple[str | None, list[str]] | None:
    """The delimiter and the headings, if the line may be a header: it names `x` and more."""
    for delimiter in _DELIMITERS:
        headings = [cell.strip() for cell in _split(line.lower().lstrip("/# "), delimiter)]
        names = set(map(_column_name, headings))
        if "x" not in names or len(headings) < 2:
            continue
        # Any title has spaces, so a header that has no other delimiter needs more proof.
        if delimiter or names & {RESULT, "expected"} or names - {"seed"} == {"x", FLAGS}:
            while not headings[-1]:
                headings.pop()
            return delimiter, headings
    return None


def _column_name(heading: str) -> str:
    """The column that a heading belongs to: `x` for `x3`."""
    return heading.rstrip(digits)


def _split(line: str, delimiter: str | None) -> list[str]:
    if delimiter and '"' in line:
        return next(csv.reader([line.rstrip("\n")], delimiter=delimiter, skipinitialspace=True))
    return line.split(delimiter)
