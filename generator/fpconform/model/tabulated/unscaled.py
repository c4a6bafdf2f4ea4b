"""An unscaled conversion's answer follows from the top bits of its input."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits
from fpconform.model.conversion import Conversion
from fpconform.model.steps import step_table
from fpconform.model.tabulated.entries import MATCH_SHIFT, as_entries, blank_answers

_WORTHWHILE = 1 << 17  # Fewer inputs than this cost less than filling the table.
_KEPT_MANTISSA_BITS = 7  # They index the table: enough for the midpoints of any signed byte.
_CHUNK = 1 << 15
_OTHER_SHIFT = 16  # An entry has any second answer above its match.

LookUp = Callable[[Bits], Expected]
"""From `x` to the answers, by way of a table."""


def unscaled_answers(conversion: Conversion, x: Bits) -> Expected | None:
    look_up = unscaled_look_up(conversion) if len(x) >= _WORTHWHILE else None
    return look_up(x) if look_up else None


@lru_cache(maxsize=16)
def unscaled_look_up(conversion: Conversion) -> LookUp | None:
    if conversion.reads_seed:
        return None
    if conversion.source.bits <= 16:
        table = conversion.without_seed(conversion.source.every_code())
        return partial(_by_code, table, table.match.max() >= Match.EITHER.value)
    shift = conversion.source.mantissa_bits - _KEPT_MANTISSA_BITS
    tables = _tables(conversion, shift)
    return partial(_by_top_bits, shift, *tables) if tables else None


def _by_code(table: Expected, has_other: bool, x: Bits) -> Expected:
    answer = blank_answers(len(x), table.bits.dtype)
    for start in range(0, len(x), _CHUNK):
        rows = slice(start, start + _CHUNK)
        index = x[rows].astype(np.intp)
        table.bits.take(index, out=answer.bits[rows], mode="wrap")  # "raise" would copy its output.
        table.match.take(index, out=answer.match[rows], mode="wrap")
        if has_other:
            table.other.take(index, out=answer.other[rows], mode="wrap")
    return answer


def _by_top_bits(shift: int, at_start: Bits, after_start: Bits, x: Bits) -> Expected:
    answer = blank_answers(len(x), np.dtype(np.uint8))
    size = min(len(x), _CHUNK)
    work, index = np.empty(size, x.dtype), np.empty(size, np.intp)
    found = np.empty(size, at_start.dtype)
    for start in range(0, len(x), _CHUNK):
        rows = slice(start, start + _CHUNK)
        chunk = x[rows]
        if len(chunk) < size:
            work, index, found = work[: len(chunk)], index[: len(chunk)], found[: len(chunk)]
        index[:] = np.right_shift(chunk, shift, out=work)
        after_start.take(index, out=found, mode="wrap")
        if not np.bitwise_and(chunk, (1 << shift) - 1, out=work).min():
            (starts,) = (work == 0).nonzero()
            found[starts] = at_start[index[starts]]
        answer.bits[rows] = found
        greatest = int(found.max())
        if greatest >> MATCH_SHIFT:
            answer.match[rows] = found >> MATCH_SHIFT
        if greatest >> _OTHER_SHIFT:
            answer.other[rows] = found >> _OTHER_SHIFT
    return answer


def _tables(conversion: Conversion, shift: int) -> tuple[Bits, Bits] | None:
    """Two tables of entries, indexed by an input's top bits.

    The first is for the input whose other bits are zero, and the second for all the rest. There
    are no such tables if the answer changes among the rest.
    """
    source, steps = conversion.source, step_table(conversion)
    if ((steps.first & ((1 << shift) - 1)) > 1).any():
        return None
    starts = np.arange(1 << (source.bits - shift), dtype=source.dtype) << shift
    answer = steps.answer
    entries = as_entries(answer.bits, answer.match)
    if answer.other.any():
        entries = answer.other.astype(np.uint32) << _OTHER_SHIFT | entries
    at_start, after_start = (
        entries[np.searchsorted(steps.first, inputs, side="right") - 1]
        for inputs in (starts, starts + 1)
    )
    return at_start, after_start
