"""An unscaled conversion's answer follows from the top bits of its input."""

from functools import lru_cache

import numpy as np

from fpconform.harness.answers import Expected, take
from fpconform.harness.arrays import Bits
from fpconform.model.conversion import Conversion
from fpconform.model.steps import step_table

_WORTHWHILE = 1 << 17  # Fewer inputs than this cost less than filling the table.
_KEPT_MANTISSA_BITS = 7  # They index the table: enough for the midpoints of any signed byte.
_CHUNK = 1 << 16
_MATCH_SHIFT = 8  # An entry has the result's code in its low byte, and the match above.


def unscaled_answers(conversion: Conversion, x: Bits) -> Expected | None:
    if len(x) < _WORTHWHILE:
        return None
    if conversion.source.bits <= 16:
        return take(conversion(np.arange(1 << conversion.source.bits, dtype=x.dtype)), x)
    tables = _tables(conversion)
    return None if tables is None else _from_tables(x, _shift(conversion), *tables)


def _shift(conversion: Conversion) -> int:
    return conversion.source.mantissa_bits - _KEPT_MANTISSA_BITS


def _from_tables(x: Bits, shift: int, at_start: Bits, after_start: Bits) -> Expected:
    # Pages of zeros cost nothing until they are written, and most matches are EXACT.
    bits, match = np.empty(len(x), np.uint8), np.zeros(len(x), np.uint8)
    work, index = np.empty(_CHUNK, x.dtype), np.empty(_CHUNK, np.intp)
    found = np.empty(_CHUNK, np.uint16)
    for start in range(0, len(x), _CHUNK):
        rows = slice(start, start + _CHUNK)
        chunk = x[rows]
        if len(chunk) < _CHUNK:
            work, index, found = work[: len(chunk)], index[: len(chunk)], found[: len(chunk)]
        index[:] = np.right_shift(chunk, shift, out=work)
        after_start.take(index, out=found, mode="wrap")  # "raise" would copy its output.
        if not np.bitwise_and(chunk, (1 << shift) - 1, out=work).min():
            (starts,) = (work == 0).nonzero()
            found[starts] = at_start[index[starts]]
        bits[rows] = found
        if found.max() >> _MATCH_SHIFT:
            match[rows] = found >> _MATCH_SHIFT
    return Expected(bits, match, np.zeros(len(x), np.uint8))


@lru_cache(maxsize=16)
def _tables(conversion: Conversion) -> tuple[Bits, Bits] | None:
    """Two tables of entries, indexed by an input's top bits.

    The first is for the input whose other bits are zero, and the second for all the rest. There
    are no such tables if the answer changes among the rest.
    """
    source, shift = conversion.source, _shift(conversion)
    steps = step_table(conversion)
    if (steps.first & ((1 << shift) - 1) > 1).any():
        return None
    starts = np.arange(1 << (source.bits - shift), dtype=source.dtype) << shift
    answers = steps.answer.match.astype(np.uint16) << _MATCH_SHIFT | steps.answer.bits
    at_start, after_start = (
        answers[np.searchsorted(steps.first, inputs, side="right") - 1]
        for inputs in (starts, starts + 1)
    )
    return at_start, after_start
