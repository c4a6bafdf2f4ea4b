"""Reads a text file of any length as blocks of whole lines."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fpconform.base.decoding import decode_pieces
from fpconform.harness.errors import InputError
from fpconform.verify.records import LONG_TEXT, MOST_ROWS

_BLOCK_BYTES = 1 << 17
_LONGEST_LINE = 1 << 14


class Block(NamedTuple):
    lines: range
    """The lines' numbers."""

    text: str
    """A last line that has no line feed is a block of its own."""


def read_blocks(path: Path, skipped: int = 0, *, limited: bool = False) -> Iterator[Block]:
    """All but the first `skipped` lines."""
    done = 0
    for text in _whole_lines(path):
        lines = range(done + 1, done + 1 + max(text.count("\n"), 1))
        if limited and lines[-1] > MOST_ROWS:
            raise InputError(f"it has more than the limit of {MOST_ROWS:,} lines; {LONG_TEXT}")
        if done >= skipped:
            yield Block(lines, text)
        elif lines[-1] > skipped:
            yield Block(lines[skipped - done :], text.split("\n", skipped - done)[-1])
        done = lines[-1]


def read_lines(block: Block) -> Iterator[tuple[int, str]]:
    for number, line in zip(block.lines, block.text.split("\n"), strict=False):
        if "\0" in line:
            raise InputError(f"line {number} is not text; save it as csv, in UTF-8")
        if len(line) >= _LONGEST_LINE:
            raise InputError(f"line {number} is over the limit of {_LONGEST_LINE:,} characters")
        yield number, line


def _whole_lines(path: Path) -> Iterator[str]:
    rest = ""
    with path.open("rb") as file:
        # Everything that counts is ASCII, so a title may be in any code page.
        for piece in decode_pieces(iter(partial(file.read, _BLOCK_BYTES), b""), "replace"):
            lines, newline, rest = (rest + piece).rpartition("\n")
            if newline:
                yield lines + newline
            if len(rest) >= _LONGEST_LINE:
                break  # `read_lines` refuses it.
    if rest:
        yield rest
