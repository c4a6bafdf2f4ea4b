"""Numbers as the user writes them. None of them passes through a float."""

import re
from dataclasses import replace
from fractions import Fraction

import numpy as np

from fpconform.harness.answers import Match
from fpconform.harness.errors import InputError
from fpconform.model.encode import encode
from fpconform.model.exact import INFINITE, NAN, Exact, from_fractions
from fpconform.model.formats import F8E8M0FNU, Format
from fpconform.model.numbers import Number, exact_text, grid_value, value_of
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import E8m0Rounding, Outcome
from fpconform.model.rounding import SEED_BITS, Rounding

_LONGEST_TEXT = 2000  # An f64 has at most 1,074 decimal places.
_LARGEST_EXPONENT = 5000  # Far past any format's, and still quick to raise 10 to.
_BITS = re.compile(r"0x[0-9a-f]+|0b[01]+")
_INTEGER = re.compile(rf"{_BITS.pattern}|0|[1-9][0-9]*")
_EXPONENT = r"(?P<exponent>[-+]?[0-9]+)"
_DECIMAL = re.compile(rf"(?=\.?[0-9])[0-9]*\.?[0-9]*(?:e{_EXPONENT})?")
_HEX_FLOAT = re.compile(
    r"0x(?=.*[.p])"  # With neither a point nor an exponent, it is raw bits.
    rf"(?=\.?[0-9a-f])(?P<whole>[0-9a-f]*)\.?(?P<places>[0-9a-f]*)(?:p{_EXPONENT})?"
)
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
    if not source.is_float:
        return _integer_code(text, number, source), False
    code = _nearest_code(number, source)
    if code is None:
        raise InputError(f"{text:.40} is out of range: {source.name} {_limit(number, source)}")
    return code, number.kind != NAN and value_of(source, code) != number


def _integer_code(text: str, number: Number, source: Format) -> int:
    answer = encode(_as_exact(number), source, _READING, Rounding.TOWARD_ZERO)
    is_whole = number.kind not in (INFINITE, NAN) and number.size.denominator == 1
    if answer.match[0] != Match.EXACT or not is_whole:
        raise InputError(f"{text:.40} is not a whole number that {source.name} holds")
    return int(answer.bits[0])


def _limit(number: Number, source: Format) -> str:
    """The words that say why the format cannot hold the number."""
    if number.kind == INFINITE and not source.has_infinity:
        return "has no Inf"
    if number.kind == NAN:
        return "has no NaN"
    largest = exact_text(grid_value(source, source.largest))
    least = f"-{largest}" if source.signed else exact_text(grid_value(source, 0))
    return f"runs from {least} to {largest}"


def _read_number(text: str, word: str) -> Number:
    negative = word.startswith("-")
    body = word[1:] if word.startswith(("-", "+")) else word
    if body in _WORDS:
        return Number(_WORDS[body], negative)
    found = _DECIMAL.fullmatch(body) or _HEX_FLOAT.fullmatch(body)
    if not found:
        raise InputError(
            f"{text!r:.40} is not a value: give a decimal (-0.3, 1e-5, inf, nan), a hex float "
            "(0x1.dp8) or raw bits with no sign (0x43e80000, 0b0110)"
        )
    exponent = int(found["exponent"] or 0)
    if abs(exponent) > _LARGEST_EXPONENT:
        raise InputError(f"the exponent of {text:.40} is far beyond the range of any format")
    if found.re is _DECIMAL:
        return Number.finite(negative, Fraction(body))
    significand = Fraction(int(found["whole"] + found["places"], 16), 16 ** len(found["places"]))
    return Number.finite(negative, significand * Fraction(2) ** exponent)


def _nearest_code(number: Number, source: Format) -> int | None:
    """The code nearest to the number, or None if the number is out of the format's range."""
    sign = source.sign_mask if number.negative else 0
    if number.kind == NAN:
        return source.canonical_nan | sign if source.has_nan else None
    if number.negative and not source.signed:
        return None
    if number.kind == INFINITE:
        return (source.largest + 1) | sign if source.has_infinity else None
    answer = encode(_as_exact(number), source, _READING, Rounding.NEAREST_EVEN)
    return int(answer.bits[0]) if answer.match[0] == Match.EXACT else None


def _as_exact(number: Number) -> Exact:
    return replace(from_fractions([number.size]), negative=np.array([number.negative]))


def read_scale(text: str) -> int:
    """The E8M0 code that the text gives, as a code or as a power of two."""
    word = text.strip().lower()
    code, last = _integer(word), F8E8M0FNU.canonical_nan
    if power := _POWER.fullmatch(word):
        code, last = int(power[1]) + F8E8M0FNU.bias, F8E8M0FNU.largest
    if code is None or not 0 <= code <= last:
        raise InputError(
            f"the scale {text!r:.40} is neither an E8M0 code from 0 to 255 (127 or 0x7f means 1) "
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
