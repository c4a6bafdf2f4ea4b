"""Right, wrong and broken Python backends for f32 to f8E4M3FN. They do not import fpconform."""

import ctypes
import sys
import time
from functools import cache

import ml_dtypes
import numpy as np

CASE = ("--op", "truncf", "--src", "f32", "--dst", "f8E4M3FN")
TIE = 0x43E80000  # 464, which rounds down to 448.


def right(case, x, **operands):
    if (case.op, case.src, case.dst) != ("truncf", "f32", "f8E4M3FN"):
        raise NotImplementedError
    with np.errstate(all="ignore"):
        return x.view(np.float32).astype(ml_dtypes.float8_e4m3fn).view(np.uint8)


def changed(change):
    return lambda case, x, **operands: change(right(case, x), x)


def declines(case, x, **operands):
    raise NotImplementedError("not today")


def scribbles(case, x, **operands):
    print("chatter")
    answer = right(case, x)
    x[:] = 0
    return answer


@cache
def _compiled(case):
    return lambda x: right(case, x)


def caches(case, x, **operands):
    return _compiled(case)(x)


def _wrong_at(where):
    return changed(lambda bits, x: bits ^ where(np.arange(len(x)), x).astype(np.uint8))


typed = changed(lambda bits, x: bits.view(ml_dtypes.float8_e4m3fn))
as_list = changed(lambda bits, x: bits.tolist())
other_nan = changed(lambda bits, x: np.where(bits & 0x7F == 0x7F, bits ^ 0x80, bits))

one_input = _wrong_at(lambda place, x: x == TIE)
another_input = _wrong_at(lambda place, x: x == TIE - 1)
one_input_otherwise = _wrong_at(lambda place, x: (x == TIE) * 2)
one_lane = _wrong_at(lambda place, x: (x == TIE) & (place % 32 == 19) & (len(x) % 32 == 0))
short_calls = _wrong_at(lambda place, x: (x == TIE) & (len(x) < 8))
no_negative_zero = changed(lambda bits, x: np.where(bits == 0x80, 0, bits))
always_wrong = changed(lambda bits, x: bits ^ 0x10)

too_short = changed(lambda bits, x: bits[:-1])
too_wide = changed(lambda bits, x: bits.astype(np.uint16))
floats = changed(lambda bits, x: x.view(np.float32))
nothing = changed(lambda bits, x: None)
raises = changed(lambda bits, x: 1 // 0)
exits = changed(lambda bits, x: sys.exit(0))
crashes = changed(lambda bits, x: ctypes.string_at(0))
hangs = changed(lambda bits, x: time.sleep(600))


def spare_bits(case, x, **operands):
    return np.full(len(x), 0xF0, np.uint8)


def saturating(case, x, **operands):
    return right(case, np.clip(x.view(np.float32), -448, 448).view(np.uint32))


saturating.profile = "ocp-sat"


def routed(case, x, **operands):
    return right(case, x)


routed.routes = {"constant": one_input}


def broken_route(case, x, **operands):
    return right(case, x)


broken_route.routes = {"constant": raises}


def rude(case, x, **operands):
    right(case, x)
    raise ValueError("<b>&]]> \x00\x1b \udc80")


def through_f16(case, x, **operands):
    """Narrows f32 by way of f16, which rounds twice."""
    kinds = {"f8E5M2": ml_dtypes.float8_e5m2, "f8E4M3FN": ml_dtypes.float8_e4m3fn}
    if (case.op, case.src) != ("truncf", "f32") or case.dst not in kinds:
        raise NotImplementedError
    with np.errstate(all="ignore"):
        return x.view(np.float32).astype(np.float16).astype(kinds[case.dst]).view(np.uint8)
