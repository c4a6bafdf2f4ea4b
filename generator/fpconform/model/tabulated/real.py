"""Answers under real-valued scales, from the host's f32 arithmetic.

That arithmetic is right wherever a few ulps decide nothing. The other results go to the model.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from fpconform.harness.answers import Expected, Match, put, reshape, take
from fpconform.harness.arrays import Bits, Mask, Rows
from fpconform.model.conversion import Conversion, in_chunks
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import FINITE, decode
from fpconform.model.formats import BF16, F32
from fpconform.model.tabulated.entries import ASK, MATCH_SHIFT, as_entries, blank_answers
from fpconform.model.tolerance import ULPS

_WORTHWHILE = 1 << 15  # Fewer inputs than this cost less than filling the tables.
_CHUNK = 1 << 17
_BY_A_STEP = 0x8000  # An entry's top bit: a neighbouring entry has another answer.
_MATCH_MASK = 0x7F  # Leaves that bit out of the match.
_BIN = F32.bits - BF16.bits  # Every threshold of an element is a value of bf16.
_MARGIN = 2 * ULPS  # The model's own allowance, and the host's roundings.
_ORDINARY = 2.0**60  # Under scales from 2^-60 to 2^60, no step leaves f32's range.

Model = Callable[[Bits, Rows], Expected]
"""The exact answers for some inputs, given the row of each."""


def quotients(conversion: Conversion, x: Bits, divisors: Bits, model: Model) -> Expected:
    """The answers for rows of `x`, each over its f32 divisor, to nearest and clamped.

    `conversion` says how an input is read and a quotient encoded.
    """
    if x.size < _WORTHWHILE:
        return by_model(x, model)
    entries = _entries(conversion)
    factors = np.float32(1) / _ordinary(divisors)

    def answer(rows: slice, found: Expected) -> Rows:
        bits, match = found.bits, found.match
        quotient = _scaled(conversion, x[rows], np.multiply, factors[rows])
        ask = quotient.astype(np.uint16) + _MARGIN < 2 * _MARGIN
        quotient >>= _BIN
        entry = entries.take(quotient.astype(np.intp), mode="wrap")
        ask &= entry >= _BY_A_STEP
        bits[:] = entry
        entry >>= MATCH_SHIFT
        match[:] = entry
        match &= _MATCH_MASK
        ask |= match == ASK
        return np.flatnonzero(ask)

    return _in_rows(conversion, x, answer, model)


def products(conversion: Conversion, x: Bits, factors: Bits, model: Model) -> Expected:
    """The answers for rows of narrow `x`, each times its f32 factor, into f16, bf16 or f32."""
    if x.size < _WORTHWHILE:
        return by_model(x, model)
    target, factors = conversion.target, _ordinary(factors)
    dropped = F32.mantissa_bits - target.mantissa_bits
    half = (1 << dropped) >> 1
    rebias = (F32.bias - target.bias) << target.mantissa_bits
    least = 1 << target.mantissa_bits
    zeros = conversion.encode(decode(F32, np.array([0, F32.sign_mask], F32.dtype)))

    def answer(rows: slice, found: Expected) -> Rows:
        product = _scaled(conversion, x[rows], np.multiply, factors[rows])
        size, negative = product & F32.magnitude_mask, product >> F32.magnitude_bits
        magnitude = ((size + half) >> dropped) - rebias
        found.bits[:] = magnitude | negative << target.magnitude_bits
        # Both ends of the range have rules of their own.
        ask: Mask = magnitude - (least + 1) >= target.largest - (least + 1)
        if dropped:
            ask |= (size + half + _MARGIN) & (2 * half - 1) < 2 * _MARGIN
        else:
            quotient = _scaled(conversion, x[rows], np.divide, 1 / factors[rows])
            differs = quotient != product
            found.match[:], found.other[:] = differs * np.uint8(Match.EITHER), differs * quotient
        (zero,) = np.nonzero(size == 0)
        put(found, zero, take(zeros, negative[zero]))
        ask[zero] = False
        return np.flatnonzero(ask)

    return _in_rows(conversion, x, answer, model)


def by_model(x: Bits, model: Model) -> Expected:
    """The answers for rows of `x`, all from the model."""
    return reshape(_ask(x, np.arange(x.size), model), x.shape)


def _ask(x: Bits, places: Rows, model: Model) -> Expected:
    inputs, rows = x.ravel()[places], places // x.shape[1]
    return in_chunks(len(places), lambda some: model(inputs[some], rows[some]))


def _in_rows(
    conversion: Conversion, x: Bits, answer: Callable[[slice, Expected], Rows], model: Model
) -> Expected:
    """`answer` fills in the answers of some rows, and returns the places in doubt."""
    found = blank_answers(x.size, conversion.target.dtype)
    width = x.shape[1]
    step = max(_CHUNK // width, 1)
    asked = []
    with np.errstate(all="ignore"):
        for row in range(0, len(x), step):
            places = slice(row * width, (row + step) * width)
            doubts = answer(slice(row, row + step), take(found, places))
            asked.append(places.start + doubts)
    rest = np.concatenate(asked)
    put(found, rest, _ask(x, rest, model))
    return reshape(found, x.shape)


def _ordinary(scales: Bits) -> Bits:
    """The scales, with NaN in place of an extreme one. That sends its row to the model."""
    return np.where((scales >= 1 / _ORDINARY) & (scales <= _ORDINARY), scales, np.float32("nan"))


def _scaled(conversion: Conversion, x: Bits, apply: np.ufunc, scales: Bits) -> Bits:
    """The bits of each row with its scale applied in f32, flat."""
    if conversion.source in (F32, BF16):  # Their subnormals give zeros, whether flushed or not.
        bits = x.astype(np.uint32, order="C")
        bits <<= F32.bits - conversion.source.bits
    else:
        bits = _every_value(conversion).take(x.astype(np.intp), mode="wrap")
    values = bits.view(np.float32)
    apply(values, scales[:, None], out=values)
    return bits.ravel()


@lru_cache(maxsize=8)
def _every_value(conversion: Conversion) -> Bits:
    return nearest_bits(conversion.read(conversion.source.every_code()), F32)


@lru_cache(maxsize=8)
def _entries(conversion: Conversion) -> Bits:
    """By a quotient's top bits: its answer, and whether one beside it has another."""
    middles = decode(F32, BF16.every_code().astype(np.uint32) << _BIN | 1 << (_BIN - 1))
    answer = conversion.encode(middles)
    match = np.where(middles.kind == FINITE, answer.match, ASK)
    entries = as_entries(answer.bits, match)
    is_step = entries != np.roll(entries, 1)
    is_step[[0, BF16.sign_mask]] = False  # Zero is no threshold.
    entries[is_step | np.roll(is_step, -1)] |= _BY_A_STEP
    return entries
