"""A scale that is a power of two only moves the exponent, so one table serves every scale.

What the table cannot answer, such as NaN, goes to the model.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fpconform.harness.answers import Expected, put
from fpconform.harness.arrays import Bits
from fpconform.model.conversion import Conversion
from fpconform.model.exact import FINITE, POINT, ZERO, Exact
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.policy.choices import ScaleUse, Scaling
from fpconform.model.tabulated.entries import ASK, MATCH_SHIFT, as_entries, blank_answers

_WORTHWHILE = 1 << 19  # Fewer inputs than this cost less than filling the tables.
_CHUNK = 1 << 15
_SCALES = F8E8M0FNU.largest + 1

# A narrowing's table has a row for each exponent of the quotient, after one for zero under each
# scale. Its columns are the sign, and the mantissa's top bits with the last as a sticky bit.
_MANTISSA_BITS = 8
_COLUMNS = 2 << _MANTISSA_BITS
_EXPONENTS = range(F32.least_exponent - F32.mantissa_bits, F32.largest_exponent + 1)
_PAST_THE_END = 1 << 29

_LookUp = Callable[[Bits, Bits], tuple[Bits, Bits]]
"""From inputs and E8M0 codes to bits and matches."""


def scaled_answers(conversion: Conversion, x: Bits, scale: Bits) -> Expected | None:
    if len(x) < _WORTHWHILE or not (look_up := _look_up(conversion)):
        return None
    scale = np.ascontiguousarray(scale)  # numpy is slow on a broadcast one.
    answer = blank_answers(len(x), conversion.target.dtype)
    asked = []
    for start in range(0, len(x), _CHUNK):
        rows = slice(start, start + _CHUNK)
        answer.bits[rows], matches = look_up(x[rows], _codes(conversion.scale_format, scale[rows]))
        if worst := matches.max():
            answer.match[rows] = matches
        if worst == ASK:
            asked.append(start + np.flatnonzero(matches == ASK))
    if asked:
        rest = np.concatenate(asked)
        put(answer, rest, conversion(x[rest], scale[rest]))
    return answer


def _codes(scale_format: Format, scale: Bits) -> Bits:
    """E8M0 codes. An f32 that is no normal, positive power of two gets NaN's code."""
    if scale_format == F8E8M0FNU:
        return scale
    fields = scale >> F32.mantissa_bits
    plain = (scale << (F32.bits - F32.mantissa_bits) == 0) & (fields - 1 < F8E8M0FNU.largest)
    codes: Bits = fields.astype(np.uint8) | ~plain * np.uint8(F8E8M0FNU.canonical_nan)
    return codes


@lru_cache(maxsize=8)
def _look_up(conversion: Conversion) -> _LookUp | None:
    by_code = replace(conversion, scale_format=F8E8M0FNU)
    if conversion.source.is_narrow:
        return _widening(by_code, has_real_scale=conversion.has_real_scale)
    # A midpoint has one bit more than the target, and the sticky bit must lie below it.
    return _narrowing(by_code) if conversion.target.mantissa_bits + 2 <= _MANTISSA_BITS else None


def _widening(conversion: Conversion, *, has_real_scale: bool) -> _LookUp:
    width = conversion.source.bits
    scales, codes = np.divmod(np.arange(1 << (F8E8M0FNU.bits + width)), 1 << width)
    codes, scales = codes.astype(np.uint8), scales.astype(np.uint8)
    table = conversion(codes, scales)
    table.match[scales == F8E8M0FNU.canonical_nan] = ASK
    if has_real_scale:
        # Such a scale may be applied in f32, which allows a second answer outside f32's range.
        product = conversion.value(codes, scales)
        outside = (product.exponent < F32.least_exponent) | (
            product.exponent > F32.largest_exponent
        )
        table.match[(product.kind == FINITE) & outside] = ASK

    def look_up(x: Bits, scale: Bits) -> tuple[Bits, Bits]:
        index = (scale.astype(np.uint16) << width | x).astype(np.intp)
        return table.bits.take(index, mode="wrap"), table.match.take(index, mode="wrap")

    return look_up


def _narrowing(conversion: Conversion) -> _LookUp:
    source = conversion.source
    shift = source.mantissa_bits - _MANTISSA_BITS if source.bits > 16 else 0
    places, entries = _places(conversion, shift), _entries(conversion)
    (usable,) = _is_exact(conversion, np.arange(_SCALES) - F8E8M0FNU.bias).nonzero()
    least, most = int(usable[0]), int(usable[-1])

    def look_up(x: Bits, scale: Bits) -> tuple[Bits, Bits]:
        index = places.take(_top_bits(x, shift), mode="wrap")
        index -= np.multiply(scale, _COLUMNS, dtype=index.dtype)
        if scale.min() < least or scale.max() > most:
            index[(scale < least) | (scale > most)] = _PAST_THE_END
        found = entries.take(index, mode="clip")
        return found, found >> MATCH_SHIFT

    return look_up


def _top_bits(x: Bits, shift: int) -> Bits:
    """`x >> shift`, with the last bit set if any that was dropped is."""
    if not shift:
        return x
    low = (1 << shift) - 1
    top: Bits = x & low
    top += low
    top |= x
    top >>= shift
    return top


def _places(conversion: Conversion, shift: int) -> Bits:
    """By an input's top bits, its place in the table under the scale 0."""
    source = conversion.source
    x = np.arange(1 << (source.bits - shift), dtype=source.dtype) << shift
    value = replace(conversion, scale_use=ScaleUse.NONE).value(x)
    mantissa = _top_bits(value.significand, POINT - _MANTISSA_BITS) % (1 << _MANTISSA_BITS)
    column = value.negative << _MANTISSA_BITS | mantissa.astype(np.int64)
    # A subnormal's top bits are too few.
    least = max(source.least_exponent, _EXPONENTS.start) if shift else _EXPONENTS.start
    finite = (value.kind == FINITE) & (value.exponent >= least) & (value.exponent < _EXPONENTS.stop)
    row = F8E8M0FNU.largest + np.where(finite, _SCALES + value.exponent - _EXPONENTS.start, 0)
    places = np.where(finite | (value.kind == ZERO), row * _COLUMNS + column, _PAST_THE_END)
    return places.astype(np.int32)


def _entries(conversion: Conversion) -> Bits:
    """The table, flat. Its last entry stands for every place past the end."""
    row, column = np.divmod(np.arange((2 * _SCALES + len(_EXPONENTS)) * _COLUMNS), _COLUMNS)
    exponent = row - _SCALES + _EXPONENTS.start - F8E8M0FNU.largest_exponent
    negative, mantissa = np.divmod(column.astype(np.uint64), 1 << _MANTISSA_BITS)
    kind = np.where(row < _SCALES, ZERO, FINITE).astype(np.uint8)
    significand = mantissa << (POINT - _MANTISSA_BITS) | 1 << POINT
    answer = conversion.encode(Exact(kind, negative != 0, significand, exponent))
    match = np.where((kind == ZERO) | _is_exact(conversion, exponent), answer.match, ASK)
    match[-1] = ASK
    return as_entries(answer.bits, match)


def _is_exact(conversion: Conversion, exponent: Bits) -> Bits:
    """Whether a scale or a quotient with this exponent is sure to survive stepwise scaling."""
    source = conversion.source
    normal = (exponent >= source.least_exponent) & (exponent <= source.largest_exponent)
    exact: Bits = normal | (conversion.policy.scaling is Scaling.EXACT)
    return exact
