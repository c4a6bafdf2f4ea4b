"""Reads one column of a text file as numbers, and refuses what could mean something else."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from fpconform.base.hex_text import NUMBER, quote, read_numbers
from fpconform.harness.arrays import Bits, hex_width
from fpconform.harness.errors import InputError
from fpconform.model.layout import Column

_BARE = {2: "[01]{1,64}+", 10: r"\d{1,20}+", 16: NUMBER}
_WELL_FORMED = {
    radix: re.compile(f"(?>(?:{bare}|(?=0x){NUMBER})\n)*") for radix, bare in _BARE.items()
}
_KINDS = {2: "binary", 10: "decimal", 16: "hex"}
_SEPARATOR = re.compile(r"(?<=[\da-fxz])_+(?=[\da-fxz])")  # As in Verilog's 3c_00.
# Each of these finds a whole cell that has no 0x. 1e5 is a decimal number too.
_MAYBE_DECIMAL = re.compile(r"^(?:0*+[1-9]\d++|\d++e\d++)$", re.MULTILINE)
_ONLY_HEX = re.compile(r"^(?!\d++e\d++$)\d*+[a-f][\da-f]*+$", re.MULTILINE)
_PADDED = re.compile(r"^0\d++$", re.MULTILINE)

_SPREADSHEET = "a spreadsheet has changed it; use the original file, or write 0x before each value"
_CAUSES = {
    r"": "is empty",
    r"[\d.,]+e[+-]\d+": f"is in scientific notation: {_SPREADSHEET}",
    r"\w+([-/]\w+){1,2}( .*)?|\d+\.\d+\.\d+|\d+\. ?[a-z]{3}": f"looks like a date: {_SPREADSHEET}",
    r"[+-]?(\d*[.,]\d+|inf|nan)|-\d+": "is a value, not raw bits",
    r"(0x)?[\da-f]{17,}": "has too many digits",
    r"(?!0x[\da-f]+$)[\da-f_]*[xz][\da-fxz_]*": "has undefined bits",
}


class _NumberedCell(NamedTuple):
    line: int
    text: str


class NumberColumn:
    """A column, read in batches. With no radix, only the whole of it tells whether it is hex."""

    def __init__(self, heading: str, column: Column, radix: int | None) -> None:
        self._heading, self._column = heading, column
        self._radix, self._known_radix = radix or 16, radix is not None
        self._doubtful: _NumberedCell | None = None
        self._too_wide: _NumberedCell | None = None
        self._padded = False
        self._widths: set[int] = set()
        """The widths of all cells but the last, which may have been cut short."""
        self._last: _NumberedCell | None = None
        self._prefixed: _NumberedCell | None = None
        self._has_bare = False

    def read(self, cells: Sequence[str], lines: Sequence[int]) -> Bits:
        """The next values. They hold only once `refuse_doubts` has seen the whole column."""
        text = "\n".join(cells).lower() + "\n"
        if "_" in text:
            text = _SEPARATOR.sub("", text)

        def cell_at(offset: int) -> _NumberedCell:
            row = text.count("\n", 0, offset)
            return _NumberedCell(lines[row], cells[row])

        found = _WELL_FORMED[self._radix].match(text)
        assert found
        if found.end() < len(text):
            cell = cell_at(found.end())
            causes = (why for form, why in _CAUSES.items() if re.fullmatch(form, cell.text, re.I))
            raise self._error(cell, next(causes, f"is not a {_KINDS[self._radix]} number"))
        has_bare = text.count("x") < len(cells)
        self._has_bare |= has_bare
        if not self._prefixed and "x" in text:
            self._prefixed = cell_at(text.index("x"))
        if has_bare and not self._known_radix:
            self._known_radix = bool(_ONLY_HEX.search(text))
            self._padded = self._padded or bool(_PADDED.search(text))
            if not self._doubtful and (found := _MAYBE_DECIMAL.search(text)):
                self._doubtful = cell_at(found.start())

        values = self._numbers(text)
        misfits = np.flatnonzero(values >= 1 << self._column.bits)
        if len(misfits) and not self._too_wide:
            self._too_wide = _NumberedCell(lines[misfits[0]], cells[misfits[0]])
        values[misfits] = 0
        self._widths.update(map(len, cells[:-1]))
        if self._last:
            self._widths.add(len(self._last.text))
        self._last = _NumberedCell(lines[-1], cells[-1])
        return values.astype(self._column.dtype)

    def read_filled(self, cells: Sequence[str], lines: Sequence[int]) -> Bits:
        """As `read`, for a column that may end before the others, in empty cells."""
        if not any(cells):
            return np.empty(0, self._column.dtype)
        return self.read(list(filter(None, cells)), list(compress(lines, cells)))

    def _numbers(self, text: str) -> Bits:
        if self._radix == 16:
            return read_numbers(text.encode())
        numbers = [int(word, 16 if "x" in word else self._radix) for word in text.split()]
        return np.array(numbers, object)

    def refuse_cut_end(self) -> None:
        """Refuse a short last cell. Call it if the file ends in this column, in mid-line."""
        if self._last and len(self._widths) == 1 and len(self._last.text) < min(self._widths):
            raise self._error(self._last, "is shorter than the values above: the file is truncated")

    def refuse_doubts(self) -> None:
        bits = self._column.bits
        widths = self._widths | ({len(self._last.text)} if self._last else set())
        if self._prefixed and self._has_bare and len(widths) == 1:
            cause = "has undefined bits: it is as wide as the values that have no 0x"
            raise self._error(self._prefixed, cause)
        fixed_width_hex = self._padded and widths == {hex_width(bits)}
        if self._doubtful and not (self._known_radix or fixed_width_hex):
            cause = "could be decimal or hex; write hex with 0x, or pass --radix"
            raise self._error(self._doubtful, cause)
        if self._too_wide:
            raise self._error(self._too_wide, f"does not fit in {bits} bits")

    def _error(self, cell: _NumberedCell, cause: str) -> InputError:
        return InputError(f"line {cell.line}: {self._heading} {quote(cell.text)} {cause}")
