"""Values and intervals, short enough for a table's cell and still exact."""

import math

from fpconform.model.cases import Case
from fpconform.model.decimals import decimal, float_value
from fpconform.model.formats import Format
from fpconform.model.rounding import Rounding

_LONGEST_DECIMAL = 8


def value_text(source: Format, code: int) -> str:
    """A code's value, such as 448, -0, +Inf or 1.5*2^127."""
    value, text = float_value(source, code), decimal(source, code)
    if value == 0 or not math.isfinite(value) or not source.is_float:
        return text
    text = text.removeprefix("+")
    if len(text) <= _LONGEST_DECIMAL and "e" not in text:
        return text
    power = _power_text(value)
    return text if len(text) < len(power) else power


def _power_text(value: float) -> str:
    half, exponent = math.frexp(abs(value))
    sign = "-" if value < 0 else ""
    factor = "" if half == 0.5 else f"{2 * half!r}*"
    return f"{sign}{factor}2^{exponent - 1}"


def bound(source: Format, end: int, outward: int) -> tuple[bool, str]:
    """One end of an interval of magnitudes: whether it is included, and its value.

    It is the next magnitude in the direction `outward`, excluded, if that is the rounder number.
    """
    if end <= source.largest and _roundness(end + outward) > _roundness(end):
        return False, _magnitude(source, end + outward)
    return True, _magnitude(source, end)


def interval(source: Format, first: int, last: int, *, closed: bool) -> str:
    """The magnitudes from `first` to `last`. Unless `closed`, an end is open if that is rounder."""
    if closed:
        return f"[{_magnitude(source, first)}, {_magnitude(source, last)}]"
    includes_low, low = bound(source, first, outward=-1)
    includes_high, high = bound(source, last, outward=1)
    opening = "[" if includes_low else "("
    closing = "]" if includes_high else ")"
    return f"{opening}{low}, {high}{closing}"


def _magnitude(source: Format, magnitude: int) -> str:
    return value_text(source, magnitude).removeprefix("+")


def _roundness(magnitude: int) -> float:
    """The magnitude's lowest set bit. Zero is the roundest of all."""
    return magnitude & -magnitude if magnitude else math.inf


def conversion_name(case: Case) -> str:
    """A case without its profile, such as "truncf f32 -> f8E8M0FNU, upward"."""
    names = case.names
    words = [f"{names.op} {names.src} -> {names.dst}"]
    if case.rounding is not Rounding.NEAREST_EVEN:
        words.append(names.rounding)
    if names.scale_format:
        words.append(f"{names.scale_format} scale")
    return ", ".join(words)
