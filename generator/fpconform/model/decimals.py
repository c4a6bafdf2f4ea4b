"""Codes as floats and as decimal text, both without loss."""

import math
from functools import lru_cache

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.model.exact import FINITE, INFINITE, POINT, ZERO, Exact, decode
from fpconform.model.formats import F32, Flag, Format, Meaning


def floats(value: Exact) -> Bits:
    """The values as f64, which holds those of every format exactly."""
    size = np.select([value.kind == ZERO, value.kind == INFINITE], [0, np.inf], np.nan)
    exponent = (value.exponent - POINT).astype(np.int32)
    np.ldexp(value.significand.astype(np.float64), exponent, out=size, where=value.kind == FINITE)
    return np.where(value.negative, -size, size)


def float_value(source: Format, code: int) -> float:
    return float(floats(decode(source, np.array([code], source.dtype)))[0])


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


def flag_name(flag: Flag) -> str:
    return str(flag.name).lower().replace("_", " ")


def _flag_names(code: int) -> str:
    names = [flag_name(flag) for flag in Flag if code & flag]
    if code > sum(Flag):
        names.append("bits that are no flag")
    return ", ".join(names) or "no flags"


def f32_bits(value: float) -> int:
    return int(np.float32(value).view(np.uint32))
