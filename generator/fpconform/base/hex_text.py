"""Reads and writes many hex numbers at once."""

import binascii
from collections.abc import Iterable

import numpy as np

from fpconform.harness.arrays import Bits, hex_width

NUMBER = "(?:0[xX])?[0-9a-fA-F]{1,16}+"
"""A regular expression for what `read_numbers` takes.

No group in or around it may be possessive: Python before 3.11.5, Debian 12's too, mismatches those.
"""

_LONGEST_QUOTE = 60


def read_numbers(text: bytes) -> Bits:
    """The values of `NUMBER`s between white space, as uint64."""
    words = text.lower().replace(b"0x", b"").split()
    if not words:
        return np.empty(0, np.uint64)
    padded = np.strings.zfill(np.array(words, "S16"), 16)
    return np.frombuffer(binascii.unhexlify(padded.tobytes()), ">u8").astype(np.uint64)


def hex_digits(values: Bits, bits: int) -> Bits:
    """Fixed-width hex, as one row of characters for each value."""
    digits = binascii.hexlify(values.astype(values.dtype.newbyteorder(">")).tobytes())
    return np.frombuffer(digits, np.uint8).reshape(values.size, -1)[:, -hex_width(bits) :]


def write_lines(columns: Iterable[tuple[Bits, int]]) -> bytes:
    """A line for each row of the columns, given with their bits: fixed-width fields and spaces."""
    blocks = []
    for values, bits in columns:
        spaced = np.pad(hex_digits(values, bits), ((0, 0), (0, 1)), constant_values=ord(" "))
        blocks.append(spaced.reshape(len(values), -1))
    lines = np.hstack(blocks)
    lines[:, -1] = ord("\n")
    return lines.tobytes()


def quote(text: str | bytes) -> str:
    """Someone else's text, short and printable."""
    start = text[:_LONGEST_QUOTE]
    shown = start.decode(errors="replace") if isinstance(start, bytes) else start
    return f"{shown!r}..." if len(text) > _LONGEST_QUOTE else repr(shown)
