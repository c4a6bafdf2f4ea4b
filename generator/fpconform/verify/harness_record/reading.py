"""Finds a record's lines among a console's output, and refuses one that is not whole."""

import re
import zlib
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from fpconform.base.decoding import decode_text
from fpconform.base.toml_file import read_limited
from fpconform.harness.errors import InputError
from fpconform.render.c.record import PREFIX, VERSION

_SIZE_LIMIT = 256 << 20
_BYTES_SEARCHED = 1 << 20

_LINE = re.compile(re.escape(PREFIX) + "(.*)")
_START = re.compile(r"record (\d{1,9})")
_CASE = re.compile(r"case (\S+) (table|sweep) (\w+) (\w+)")
_VALUES = re.compile(r"([0-9a-f]+)(?:\*([1-9]\d{0,11}))?")
_DECLINED = re.compile(r"declined (\d{1,9})")
_END = re.compile(r"end (returned|spare|unwritten|before|past|unrun) (-?\d{1,10}) (\d{1,10}) \w{8}")
_FINISH = re.compile(r"finish \w{8}")
_CRC_DIGITS = 8


class How(Enum):
    """How a case's last call went."""

    RETURNED = "returned"
    SPARE_BITS = "spare"
    UNWRITTEN = "unwritten"
    WROTE_BEFORE = "before"
    WROTE_PAST = "past"
    UNRUN = "unrun"


class Ending(NamedTuple):
    how: How
    detail: int
    """What the backend returned, or the first row that it left unwritten."""

    rows: int


class Values(NamedTuple):
    digits: str
    repeats: int


class RecordedCase(NamedTuple):
    id: str
    is_sweep: bool
    coverage: str
    digest: str
    values: list[Values]
    ending: Ending

    declined: set[int]
    """The calls on matrices that were declined."""


def is_record(path: Path) -> bool:
    if path.suffix.lower() == ".npz" or not path.is_file():
        return False
    with path.open("rb") as file:
        return PREFIX in decode_text(file.read(_BYTES_SEARCHED), "replace")


def read_record(path: Path) -> list[RecordedCase]:
    lines = _Lines(decode_text(read_limited(path, _SIZE_LIMIT), "replace"))
    start = _START.fullmatch(lines.next("at its start"))
    if not start:
        raise InputError(f"line {lines.number}: the record has lost its first line")
    if int(start[1]) != VERSION:
        raise InputError(f"the record's version is {start[1]}, and this fpconform reads {VERSION}")
    cases = []
    while heading := _CASE.fullmatch(line := lines.next("before its last line")):
        cases.append(_read_case(heading, lines))
    lines.checked(_FINISH, line)
    if lines.has_more():
        raise InputError(f"line {lines.number}: a second record starts; keep one in each file")
    return cases


def _read_case(heading: re.Match[str], lines: "_Lines") -> RecordedCase:
    identifier, kind, coverage, digest = heading.groups()
    place = f"in {identifier}, where the backend may have crashed or hung"
    values, declined = [], set()
    while True:
        line = lines.next(place)
        if found := _VALUES.fullmatch(line):
            values.append(Values(found[1], int(found[2] or 1)))
        elif found := _DECLINED.fullmatch(line):
            declined.add(int(found[1]))
        else:
            break
    if _START.fullmatch(line):
        raise InputError(f"line {lines.number}: the record starts again {place}")
    how, detail, rows = lines.checked(_END, line).groups()
    ending = Ending(How(how), int(detail), int(rows))
    return RecordedCase(identifier, kind == "sweep", coverage, digest, values, ending, declined)


class _Lines:
    """The record's lines without their prefix, and the CRC of those before the last."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._found: Iterator[re.Match[str]] = _LINE.finditer(text)
        self._crc = self._crc_before = self._position = 0

    @property
    def number(self) -> int:
        return self._text.count("\n", 0, self._position) + 1

    def next(self, place: str) -> str:
        found = next(self._found, None)
        if not found:
            raise InputError(f"the record is cut short {place}")
        line, self._position = found[1].rstrip(), found.start()
        self._crc_before, self._crc = self._crc, zlib.crc32(f"{line}\n".encode(), self._crc)
        return line

    def has_more(self) -> bool:
        found = next(self._found, None)
        if found:
            self._position = found.start()
        return bool(found)

    def checked(self, pattern: re.Pattern[str], line: str) -> re.Match[str]:
        """The last line, which must have this form and end with the right CRC."""
        found = pattern.fullmatch(line)
        if not found:
            raise InputError(f"line {self.number}: the record is damaged or cut short here")
        crc = zlib.crc32(line[:-_CRC_DIGITS].encode(), self._crc_before)
        if line[-_CRC_DIGITS:] != f"{crc:08x}":
            raise InputError(
                f"line {self.number}: wrong checksum; the record is damaged at or above this line"
            )
        return found
