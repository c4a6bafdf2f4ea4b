"""Where all of a case's wrong results lie, in a few KB: grids that the HTML page draws."""

import base64
import math
import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fpconform.harness.arrays import Mask

CODES = 256
SCALES = 256
COLUMNS = 512
"""The columns of the number line for each sign. The positive inputs' come first."""

ZERO, TINY, FIRST_BIN = 0, 1, 2
HUGE, INFINITY, NAN = range(COLUMNS - 3, COLUMNS)

_MOST_BINS = 400
_MARGIN = 2  # Binades beyond the format's range, to show underflow and overflow.


@dataclass(frozen=True, kw_only=True)
class Picture:
    """Each grid is as `packed` gives it, with one column for each code of the narrow format."""

    values: str
    """The decimal values of the narrow format's codes, with spaces between."""

    least_exponent: int
    """The exponent of the narrow format's least normal value."""

    narrows: bool = True
    """Whether the codes are those of results, and not of inputs."""

    pairs: bool = False
    """Whether the codes are those of `x`, and the scales those of `y`."""

    checked: str = ""
    wrong: str = ""
    """Scaled operations: by scale, the codes that have a checked result, and a wrong one."""

    line_expected: str = ""
    line_got: str = ""
    """Narrowings: by column of the number line, the right results, and the wrong ones given."""

    scale: str = ""
    """The value of the one scale that the number line shows."""

    kept: int = 0
    """Wrong results that are in no grid, since they are elements that should have been kept."""

    @property
    def numbers(self) -> list[float]:
        return [float(value) for value in self.values.split()]

    def validate(self) -> None:
        """Raise ValueError if the picture cannot be drawn."""
        Axis.around(self.numbers)
        shift_for(self.scale)
        heights = (SCALES, SCALES, 2 * COLUMNS, 2 * COLUMNS)
        grids = (self.checked, self.wrong, self.line_expected, self.line_got)
        for text, rows in zip(grids, heights, strict=True):
            if unpacked(text, rows)[:, len(self.numbers) :].any():
                raise ValueError("a picture has a code that its format lacks")


class Axis(NamedTuple):
    """The number line from 2^low to 2^high, in bins of equal width within each binade."""

    low: int
    high: int

    @classmethod
    def around(cls, values: list[float]) -> "Axis":
        exponents = [math.frexp(value)[1] for value in values if 0 < value < math.inf] or [0]
        return cls(min(exponents) - 1 - _MARGIN, max(exponents) - 1 + _MARGIN)

    @property
    def per_binade(self) -> int:
        return 1 << max((_MOST_BINS // (self.high - self.low)).bit_length() - 1, 0)

    @property
    def bins(self) -> int:
        return (self.high - self.low) * self.per_binade

    def edge(self, number: int) -> float:
        """The least value in a bin."""
        binade, part = divmod(number, self.per_binade)
        return math.ldexp(1 + part / self.per_binade, self.low + binade)

    def place(self, value: float) -> float:
        """The inverse of `edge`, with a fraction."""
        half, exponent = math.frexp(value)
        return (exponent - 1 - self.low + 2 * half - 1) * self.per_binade


def shift_for(scale: str) -> int:
    """The power of two by which a scale moves the number line."""
    value = abs(float(scale or 1))
    return round(math.log2(value)) if 0 < value < math.inf else 0


def preference(scale: str) -> tuple[bool, float, str]:
    """A sort key that is least for the scale that is easiest to read: a positive number near 1."""
    value = float(scale or 1)
    plain = 0 < value < math.inf
    return not plain, abs(math.log2(value)) if plain else 0, scale


def blank(rows: int) -> Mask:
    return np.zeros((rows, CODES), np.bool_)


def packed(grid: Mask) -> str:
    if not grid.any():
        return ""
    return base64.b64encode(zlib.compress(np.packbits(grid).tobytes())).decode()


def unpacked(text: str, rows: int) -> Mask:
    if not text:
        return blank(rows)
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(text), rows * CODES // 8)
    except zlib.error:
        raise ValueError("a picture is damaged") from None
    return np.unpackbits(np.frombuffer(content, np.uint8)).view(np.bool_).reshape(rows, CODES)


def overlay(first: Picture | None, second: Picture | None) -> Picture | None:
    """The picture of two parts of one sweep, in either order."""
    if not (first and second):
        return first or second
    line = min(first, second, key=lambda part: (not part.line_got, preference(part.scale)))
    if first.scale == second.scale:
        line = replace(line, line_got=_either(first.line_got, second.line_got, 2 * COLUMNS))
    return replace(
        line,
        checked=_either(first.checked, second.checked, SCALES),
        wrong=_either(first.wrong, second.wrong, SCALES),
    )


def _either(first: str, second: str, rows: int) -> str:
    if first == second or not (first and second):
        return first or second
    return packed(unpacked(first, rows) | unpacked(second, rows))
