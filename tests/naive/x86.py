"""AVX10.2's FP8 conversions, one instruction at a time. It imports nothing of fpconform."""

import math
from fractions import Fraction
from functools import cache

import numpy as np

import naive
from naive import FORMATS, INF, NAN

F16, E4M3 = FORMATS["f16"], FORMATS["f8E4M3FN"]


@cache
def narrow(dst, code, saturating, bias=None):
    target, size = FORMATS[dst], naive.decode(F16, code).size
    sign = code >> 8 & 0x80
    if size is NAN:
        return sign | 0x7F if target is E4M3 else code >> 8 | 0x02
    below, place = (None, "outside") if size is INF else naive.locate(target, size)
    if place == "outside":
        result = target.top + 1
    elif bias is None:
        result = below + (place == "high" or (place == "tie" and below % 2 == 1))
    else:
        low, high = naive.value(target, below), naive.value(target, below + 1)
        result = below + math.floor((size - low) / (high - low) + Fraction(bias, 256))
    return sign | (min(result, target.top) if saturating else result)


@cache
def widen(code):
    number = naive.decode(E4M3, code)
    return code >> 7 << 15 | 0x7F80 if number.size is NAN else naive.encode(F16, number)


def _lanes(register, size):
    content = register.astype("<u4").tobytes()
    return [
        int.from_bytes(content[at : at + size], "little") for at in range(0, len(content), size)
    ]


def execute(case, x, old, seed=None, mask=None):
    """The elements of the destination's 512 bits. The operands are the words of one row."""
    _, form, *masking = case.op.split(".")
    lanes, saturating = 8 << case.index, case.profile == "x86-sat"
    if form == "cvthf8":
        results = [widen(each) for each in _lanes(x, 1)]
    elif form == "cvtbiasph":
        biases = _lanes(seed, 1)
        results = [
            narrow(case.dst, each, saturating, biases[2 * i]) for i, each in enumerate(_lanes(x, 2))
        ]
    else:
        first, second = _lanes(x, 2)[:lanes], _lanes(x, 2)[lanes:]
        results = [narrow(case.dst, each, saturating) for each in second + first]
    assert len(results) == (2 * lanes if form == "cvt2ph" else lanes)

    before = _lanes(old, 2 if form == "cvthf8" else 1)
    (k1,) = _lanes(mask, 8) if masking else [-1]
    destination = [0] * len(before)
    for i, result in enumerate(results):
        if k1 >> i & 1:
            destination[i] = result
        elif masking == ["mask"]:
            destination[i] = before[i]
    return destination


def backend(case, x, **operands):
    if not case.op.startswith("x86."):
        raise NotImplementedError
    rows = [
        execute(case, x[row], **{name: values[row] for name, values in operands.items()})
        for row in range(len(x))
    ]
    return np.array(rows, "<u2" if case.dst == "f16" else np.uint8).view("<u4")
