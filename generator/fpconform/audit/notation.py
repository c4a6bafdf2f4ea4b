"""Values and intervals, short enough for a table's cell and still exact."""

import math

from fpconform.model.cases import Case
from fpconform.model.decimals import decimal, float_value
from fpconform.model.formats import Format
from fpconform.model.rounding import Rounding

_LONGEST_DECIMAL = 8


def shown(source: Format, code: int) -> str:
    """Such as 448, -0, +Inf or 1.5*2^127."""
    value, text = float_value(source, code), decimal(source, code)
    if value == 0 or not math.isfinite(value):
        return text
    text = text.removeprefix("+")
    fraction, exponent = math.frexp(value)
    factor = {0.5: "", -0.5: "-"}.get(fraction, f"{2 * fraction!r}*")
    power = f"{factor}2^{exponent - 1}"
    plain = len(text) <= _LONGEST_DECIMAL and "e" not in text
    return text if plain or len(text) < len(power) else power


def lower_bound(source: Format, first: int) -> tuple[bool, str]:
    """Whether the bound of the magnitudes from `first` is included, and the bound."""
    closed = not 0 < first <= source.largest or _roundness(first) >= _roundness(first - 1)
    return closed, _magnitude(source, first - (not closed))


def interval(source: Format, first: int, last: int, *, closed: bool) -> str:
    """The magnitudes from `first` to `last`. Unless `closed`, an end is open if that is rounder."""
    if closed:
        return f"[{_magnitude(source, first)}, {_magnitude(source, last)}]"
    starts_closed, low = lower_bound(source, first)
    ends_closed = last > source.largest or _roundness(last) >= _roundness(last + 1)
    high = _magnitude(source, last + (not ends_closed))
    opening, closing = "[" if starts_closed else "(", "]" if ends_closed else ")"
    return f"{opening}{low}, {high}{closing}"


def _magnitude(source: Format, magnitude: int) -> str:
    return shown(source, magnitude).removeprefix("+")


def _roundness(magnitude: int) -> float:
    return magnitude & -magnitude or math.inf


def conversion_name(case: Case) -> str:
    """A case without its profile, such as "truncf f32 -> f8E8M0FNU, upward"."""
    names = case.names
    words = [f"{names.op} {names.src} -> {names.dst}"]
    if case.rounding is not Rounding.NEAREST_EVEN:
        words.append(names.rounding)
    if names.scale_format:
        words.append(f"{names.scale_format} scale")
    return ", ".join(words)
