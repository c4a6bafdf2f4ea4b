"""Numbers as the user writes them. None of them passes through a float."""

import re
from fractions import Fraction

import numpy as np

from fpconform.harness.errors import InputError
from fpconform.model.encode import encode
from fpconform.model.exact import INFINITE, NAN, POINT, Exact
from fpconform.model.formats import F8E8M0FNU, Format
from fpconform.model.numbers import Number, exact_text, grid_value, value_of
from fpconform.model.policy import E8m0Rounding, Outcome, Policy
from fpconform.model.rounding import SEED_BITS, Rounding

_LONGEST_TEXT = 2000  # An f64 has at most 1,074 decimal places.
_LARGEST_EXPONENT = 5000
_BITS = re.compile(r"0x[0-9a-f]+|0b[01]+")
_INTEGER = re.compile(rf"{_BITS.pattern}|0|[1-9][0-9]*")
_DECIMAL = re.compile(r"(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:e([-+]?[0-9]+))?")
_HEX_FLOAT = re.compile(r"0x(?=.*[.p])(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)(?:p([-+]?[0-9]+))?")
_POWER = re.compile(r"2\^([-+]?[0-9]{1,9})")
_WORDS = {"inf": INFINITE, "infinity": INFINITE, "nan": NAN}
_READING = Policy(
    overflow=Outcome.UNSPECIFIED,
    wide_overflow=Outcome.UNSPECIFIED,
    e8m0_rounding=E8m0Rounding.TIES_UP,
)


def read_value(text: str, source: Format) -> tuple[int, bool]:
    """The code, and whether the text had to be rounded to get one."""
    word = text.strip().lower().replace("_", "")
    if len(word) > _LONGEST_TEXT:
        raise InputError(f"the value has more than {_LONGEST_TEXT:,} characters")
    if _BITS.fullmatch(word):
        if int(word, 0) >> source.bits:
            raise InputError(
                f"{text:.40} has more than {source.name}'s {source.bits} bits "
                "(a hex float needs its exponent, as in 0x1dp4)"
            )
        return int(word, 0), False
    number = _read_number(text, word)
    code = _code(number, source)
    if code is None:
        least = "-" + _largest(source) if source.signed else exact_text(grid_value(source, 0))
        lacks = {INFINITE: "has no Inf", NAN: "has no NaN"}.get(number.kind)
        problem = lacks or f"runs from {least} to {_largest(source)}"
        raise InputError(f"{text:.40} is out of range: {source.name} {problem}")
    return code, number.kind != NAN and value_of(source, code) != number


def _largest(source: Format) -> str:
    return exact_text(grid_value(source, source.largest))


def _read_number(text: str, word: str) -> Number:
    negative = word.startswith("-")
    body = word[word.startswith(("-", "+")) :]
    if body in _WORDS:
        return Number(_WORDS[body], negative)
    decimal = _DECIMAL.fullmatch(body)
    found = decimal or _HEX_FLOAT.fullmatch(body)
    if not found:
        raise InputError(
            f"{text!r:.40} is not a value: give a decimal (-0.3, 1e-5, inf, nan), a hex float "
            "(0x1.dp8) or raw bits with no sign (0x43e80000, 0b0110)"
        )
    whole, places, exponent = found[1], found[2], int(found[3] or 0)
    if abs(exponent) > _LARGEST_EXPONENT:
        raise InputError(f"the exponent of {text:.40} is far beyond the range of any format")
    base, radix = (10, 10) if decimal else (16, 2)
    significand = Fraction(int(whole + places, base), base ** len(places))
    return Number.finite(negative, significand * Fraction(radix) ** exponent)


def _code(number: Number, source: Format) -> int | None:
    kind, negative, size = number
    sign = source.sign_mask * negative
    if kind == NAN:
        return source.canonical_nan | sign if source.has_nan else None
    if negative and not source.signed:
        return None
    if kind == INFINITE:
        return source.largest + 1 | sign if source.has_infinity else None
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    whole, rest = divmod(size * Fraction(2) ** (POINT - exponent), 1)
    significand = np.array([whole | bool(rest)], np.uint64)  # The rest is sticky.
    value = Exact(
        np.array([kind], np.uint8), np.array([negative]), significand, np.array([exponent])
    )
    answer = encode(value, source, _READING, Rounding.NEAREST_EVEN)
    return None if answer.match[0] else int(answer.bits[0])


def read_scale(text: str) -> int:
    """An E8M0 code."""
    word = text.strip().lower()
    power = _POWER.fullmatch(word)
    code = int(power[1]) + F8E8M0FNU.bias if power else _integer(word)
    if code is None or not 0 <= code <= (F8E8M0FNU.largest if power else F8E8M0FNU.magnitude_mask):
        raise InputError(
            f"--scale {text!r:.40} is neither an E8M0 code from 0 to 255 (127 or 0x7f means 1) "
            "nor a power from 2^-127 to 2^127"
        )
    return code


def read_seed(text: str) -> int:
    seed = _integer(text.strip().lower())
    if seed is None or seed >> SEED_BITS:
        raise InputError(f"--seed {text!r:.40} is not a whole number from 0 to 0xffffffff")
    return seed


def _integer(word: str) -> int | None:
    return int(word, 0) if len(word) <= _LONGEST_TEXT and _INTEGER.fullmatch(word) else None
