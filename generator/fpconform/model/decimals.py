"""Codes as decimal text, for people. No answer depends on this module."""

import math
from functools import lru_cache

import numpy as np

from fpconform.model.exact import INFINITE, NAN
from fpconform.model.formats import F32, Flag, Format, Meaning
from fpconform.model.numbers import value_of


def float_value(source: Format, code: int) -> float:
    """The code's value. A Python float holds any of them exactly."""
    kind, negative, size = value_of(source, code)
    magnitude = {INFINITE: math.inf, NAN: math.nan}.get(kind, float(size))
    return -magnitude if negative else magnitude


@lru_cache(maxsize=4096)
def decimal(source: Format, code: int) -> str:
    """The value with its sign, in enough digits to tell it from its neighbours."""
    if source.meaning is Meaning.FLAGS:
        return _flag_names(code)
    value = float_value(source, code)
    if math.isnan(value):
        return "NaN"
    sign = "-" if math.copysign(1, value) < 0 else "+"
    if math.isinf(value):
        return f"{sign}Inf"
    digits = str(np.float32(abs(value))) if source == F32 else repr(abs(value))
    return sign + digits.removesuffix(".0")


def _flag_names(code: int) -> str:
    names = [str(flag.name).lower() for flag in Flag if code & flag]
    if code > sum(Flag):
        names.append("bits that are no flag")
    return ", ".join(names) or "no flags"


def f32_bits(value: float) -> int:
    return int(np.float32(value).view(np.uint32))
