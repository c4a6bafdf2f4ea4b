"""Reads one column of a text file as hex, and refuses what could mean something else."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fpconform.base.hex_text import NUMBER, quote, read_numbers
from fpconform.harness.arrays import Bits, hex_width
from fpconform.harness.errors import InputError
from fpconform.model.layout import Column

_WELL_FORMED = re.compile(f"(?:{NUMBER}\n)*+")
# Each of these finds a whole cell that has no 0x. 1e5 is a decimal number too.
_MAYBE_DECIMAL = re.compile(r"^(?:0*+[1-9]\d++|\d++e\d++)$", re.MULTILINE)
_ONLY_HEX = re.compile(r"^(?!\d++e\d++$)\d*+[a-f][\da-f]*+$", re.MULTILINE)
_PADDED = re.compile(r"^0\d++$", re.MULTILINE)

_SPREADSHEET = "a spreadsheet has changed it; use the original file, or write 0x before each value"
_CAUSES = {
    r"": "is empty",
    r"[\d.,]+e[+-]\d+": f"is in scientific notation: {_SPREADSHEET}",
    r"\w+([-/]\w+){1,2}( .*)?|\d+\.\d+\.\d+|\d+\. ?[a-z]{3}": f"looks like a date: {_SPREADSHEET}",
    r"[+-]?(\d*[.,]\d+|inf|nan)|-\d+": "is a value, not raw bits in hex",
    r"[\da-fxz]*[xz]{2}[\da-fxz]*|[xz]": "has undefined bits",
    r"(0x)?[\da-f]{17,}": "has more than 16 digits",
}


class _NumberedCell(NamedTuple):
    line: int
    text: str


class HexColumn:
    """A column, read in batches. Only the whole of it tells whether its digits are hex."""

    def __init__(self, heading: str, column: Column, *, known_hex: bool) -> None:
        self._heading, self._column, self._known_hex = heading, column, known_hex
        self._parts = [np.empty(0, column.dtype)]
        self._doubtful: _NumberedCell | None = None
        self._too_wide: _NumberedCell | None = None
        self._padded = False
        self._widths: set[int] = set()
        """The widths of all cells but the last, which may have been cut short."""
        self._last: _NumberedCell | None = None

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        text = "\n".join(cells).lower() + "\n"

        def cell_at(offset: int) -> _NumberedCell:
            row = text.count("\n", 0, offset)
            return _NumberedCell(lines[row], cells[row])

        found = _WELL_FORMED.match(text)
        assert found
        if found.end() < len(text):
            cell = cell_at(found.end())
            causes = (why for form, why in _CAUSES.items() if re.fullmatch(form, cell.text, re.I))
            raise self._error(cell, next(causes, "is not a hex number"))
        if not self._known_hex and text.count("x") < len(cells):
            self._known_hex = bool(_ONLY_HEX.search(text))
            self._padded = self._padded or bool(_PADDED.search(text))
            if not self._doubtful and (found := _MAYBE_DECIMAL.search(text)):
                self._doubtful = cell_at(found.start())

        values = read_numbers(text.encode())
        misfits = np.flatnonzero(values >= 1 << self._column.bits)
        if len(misfits) and not self._too_wide:
            self._too_wide = _NumberedCell(lines[misfits[0]], cells[misfits[0]])
        self._parts.append(values.astype(self._column.dtype))
        self._widths.update(map(len, cells[:-1]))
        if self._last:
            self._widths.add(len(self._last.text))
        self._last = _NumberedCell(lines[-1], cells[-1])

    def refuse_cut_end(self) -> None:
        """Refuse a short last cell. Call it if the file ends in this column, in mid-line."""
        if self._last and len(self._widths) == 1 and len(self._last.text) < min(self._widths):
            raise self._error(self._last, "is shorter than the values above: the file is truncated")

    def values(self) -> Bits:
        bits = self._column.bits
        widths = self._widths | ({len(self._last.text)} if self._last else set())
        fixed_width_hex = self._padded and widths == {hex_width(bits)}
        if self._doubtful and not (self._known_hex or fixed_width_hex):
            raise self._error(self._doubtful, "could be decimal or hex; write hex with 0x")
        if self._too_wide:
            raise self._error(self._too_wide, f"does not fit in {bits} bits")
        return np.concatenate(self._parts)

    def _error(self, cell: _NumberedCell, cause: str) -> InputError:
        return InputError(f"line {cell.line}: {self._heading} {quote(cell.text)} {cause}")
