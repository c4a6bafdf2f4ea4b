"""Reads csv and hex results, as programs write them and as people save them."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from string import digits

import numpy as np

from fpconform.base.decoding import decode_text
from fpconform.base.hex_text import quote
from fpconform.catalog.registry import operand_names
from fpconform.harness.errors import InputError
from fpconform.model.layout import Column
from fpconform.vectors.files import field_names
from fpconform.verify.cells import NumberColumn
from fpconform.verify.records import MOST_ROWS, RESULT, LayoutError, Records, Title

_LINE = re.compile(r".+\n?|\n")
_LONGEST_LINE = 1 << 14
_MOST_TITLE_LINES = 100
_BATCH_ROWS = 2048
_DELIMITERS = (",", ";", "\t", "|", None)  # None: spaces.
_COMMENTS = ("//", "#")
# What a simulator prints among a bench's own lines. Skipping is safe: a lost row never passes.
_SIMULATOR_LINE = re.compile(r"@[\da-fA-F]+\s*$|VCD \w+:|- (Verilator|S i m)|.*\$(finish|stop)\b")
_ANSWER_NAMES = {"expected", "match", "other"}  # A vector file's columns, which are ignored.


class TextResults:
    def __init__(self, path: Path, radix: int | None) -> None:
        # Everything that counts is ASCII, so a title may be in any code page.
        self._text = decode_text(path.read_bytes(), "replace")
        self._data_names = {*operand_names(), RESULT}
        self._is_hex = path.suffix.lower() == ".hex"
        self._radix = radix or (16 if self._is_hex else None)
        self._delimiter: str | None = None
        self._headings: list[str] = []
        self._header_line = 0
        self._ends_mid_line = False
        self.titles: list[Title] = []
        self._find_header()

    def read(self, columns: dict[str, Column]) -> Records:
        fields = {name: field_names(name, column.per_row) for name, column in columns.items()}
        places = self._places([field for names in fields.values() for field in names])
        readers = {
            field: NumberColumn(field, column, self._radix)
            for name, column in columns.items()
            for field in fields[name]
        }
        rows = self._rows()
        line_numbers = [np.empty(0, np.intp)]
        while batch := list(islice(rows, _BATCH_ROWS)):
            numbers = [number for number, _ in batch]
            for field, place in places.items():
                readers[field].add([cells[place].strip() for _, cells in batch], numbers)
            line_numbers.append(np.array(numbers))
        for field, place in places.items():
            if self._ends_mid_line and place == len(self._headings) - 1:
                readers[field].refuse_cut_end()

        arrays = {}
        for name, column in columns.items():
            grid = np.stack([readers[field].values() for field in fields[name]], axis=1)
            arrays[name] = grid.reshape(column.shape(len(grid)))
        return Records(arrays, np.concatenate(line_numbers))

    def _lines(self) -> Iterator[tuple[int, str]]:
        for number, found in enumerate(_LINE.finditer(self._text), 1):
            line = found[0]
            if "\0" in line:
                raise InputError(f"line {number} is not text; save it as csv, in UTF-8")
            if len(line) >= _LONGEST_LINE:
                raise InputError(f"line {number} is over the limit of {_LONGEST_LINE:,} characters")
            if number > MOST_ROWS:
                raise InputError(f"it has more than the limit of {MOST_ROWS:,} lines")
            self._ends_mid_line = not line.endswith("\n")
            yield number, line

    def _find_header(self) -> None:
        for number, line in islice(self._lines(), _MOST_TITLE_LINES):
            self.titles.append(Title(number, line))
            if header := _as_header(line):
                self._header_line = number
                delimiter, self._headings = header
                self._delimiter = None if self._is_hex and delimiter == "\t" else delimiter
                if set(map(_column_name, self._headings)) <= self._data_names | _ANSWER_NAMES:
                    return
            # A line with other words in it may be a title, until a row that fits it follows.
            elif self._headings and self._fits(self._cells(line)):
                return

    def _places(self, fields: list[str]) -> dict[str, int]:
        """The index of each field among a line's cells."""
        needed = f"this case needs {', '.join(fields)}"
        if not self._headings and not self._is_hex:
            raise InputError(f"no header in the first {_MOST_TITLE_LINES} lines; {needed}")
        self._headings = self._headings or fields
        places: dict[str, int] = {}
        header = f"line {self._header_line}"
        for place, heading in enumerate(self._headings):
            field = heading if heading in fields else heading.removesuffix("0")
            if field in places:
                raise InputError(f"{header}: column {field} is given twice")
            if field in fields:
                places[field] = place
            elif _column_name(heading) in self._data_names:
                raise LayoutError(f"{header}: column {heading} does not belong; {needed}")
        if missing := [field for field in fields if field not in places]:
            raise LayoutError(f"{header}: no column {missing[0]}; {needed}")
        return places

    def _cells(self, line: str) -> list[str]:
        """The line's cells. A comment or a blank row has none."""
        if line.lstrip().startswith(_COMMENTS) or _SIMULATOR_LINE.match(line):
            return []
        cells = _split(line.partition("//")[0] if self._is_hex else line, self._delimiter)
        return cells if any(map(str.strip, cells)) else []

    def _fits(self, cells: list[str]) -> bool:
        # Ignored columns count too: a lost cell shifts the others.
        width = len(self._headings)
        return len(cells) >= width and not any(map(str.strip, cells[width:]))

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        lines = islice(self._lines(), self._header_line, None)
        rows = ((number, cells) for number, line in lines if (cells := self._cells(line)))
        first = list(islice(rows, 2))
        is_memory = self._is_hex and [len(cells) for _, cells in first] == [1, 1]
        rows_of_cells = chain(first, rows)
        for number, cells in self._of_words(rows_of_cells) if is_memory else rows_of_cells:
            if not self._fits(cells):
                raise self._misfit(number, cells)
            yield number, cells

    def _of_words(self, lines: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
        """The rows of a memory that $writememh wrote, with one word on each line."""
        while words := list(islice(lines, len(self._headings))):
            yield words[0][0], [cell for _, cells in words for cell in cells]

    def _misfit(self, number: int, cells: list[str]) -> InputError:
        headings = quote(" ".join(self._headings))
        message = (
            f"line {number}: expected {len(self._headings)} fields ({headings}), found {len(cells)}"
        )
        if self._ends_mid_line and len(cells) < len(self._headings):
            return InputError(f"{message}; the file is truncated")
        return LayoutError(message)


def _as_header(line: str) -> tuple[str | None, list[str]] | None:
    """The delimiter and the headings, if the line may be a header: it names `x` and more."""
    for delimiter in _DELIMITERS:
        headings = [cell.strip() for cell in _split(line.lower().lstrip("/# "), delimiter)]
        names = set(map(_column_name, headings))
        if "x" not in names or len(headings) < 2:
            continue
        # Any title has spaces, so a header that has no other delimiter needs more proof.
        if delimiter or names & {RESULT, "expected"}:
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
