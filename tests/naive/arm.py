"""Arm's FP8 conversions, one instruction at a time. Formats and scales come from FPMR alone."""

from fractions import Fraction

import naive
from naive import FORMATS, INF, NAN, Number
from naive.chip import INVALID
from naive.registers import accumulated, elements, is_quiet, rounding_flags, stays_infinite

DEFAULT_NANS = {"f8E5M2": 0x7E, "f8E4M3FN": 0x7F, "f16": 0x7E00, "bf16": 0x7FC0}


def bits(register, high, low):
    return register >> low & 2 ** (high - low + 1) - 1


def fp8(code):
    return FORMATS[["f8E5M2", "f8E4M3FN"][code]]


def convert(src, dst, code, exponent, saturates, ah):
    """The result and its flags."""
    negative, size = naive.decode(src, code)
    if size is NAN:
        return DEFAULT_NANS[dst.name] + dst.sign * ah, 0 if is_quiet(src, code) else INVALID
    number = Number(negative, size if size is INF else size * Fraction(2) ** exponent)
    result = naive.encode(dst, number, "ocp-sat" if saturates else "ocp")
    flags = rounding_flags(dst, number, "nearest_even", tiny_before=not ah)
    if size is INF and not stays_infinite(dst, result):
        flags = None
    return 0x7F + 0x80 * negative if result is NAN else result, flags


def narrow(op, wide, x, fpmr, old, ah):
    count = 128 // wide.width
    a, b = elements(x[:4], wide.width, count), elements(x[4:], wide.width, count)
    top = 28 if wide.name == "f16" else 31
    exponent = bits(fpmr, top - 1, 24) - bits(fpmr, top, top) * 2 ** (top - 24)
    raised = []

    def to_fp8(code):
        result, flags = convert(wide, fp8(bits(fpmr, 8, 6)), code, exponent, fpmr & 0x8000, ah)
        raised.append(flags)
        return result

    d = elements(old, 8, 16)
    if op == "fcvtn":
        d = [*map(to_fp8, a + b), *[0] * 8][:16]
    elif op == "fcvtn.4h":
        d = [*map(to_fp8, a[:4] + b[:4]), *[0] * 8]
    elif op == "fcvtn2":
        d[8:] = map(to_fp8, a + b)
    elif op == "sve.fcvtn":
        d[0::2], d[1::2] = map(to_fp8, a), map(to_fp8, b)
    elif op == "sve.fcvtnb":
        d[0::4], d[2::4], d[1::2] = map(to_fp8, a), map(to_fp8, b), [0] * 8
    else:
        assert op == "sve.fcvtnt"
        d[1::4], d[3::4] = map(to_fp8, a), map(to_fp8, b)
    return d, accumulated(raised)


def widen(op, wide, index, x, fpmr, ah):
    codes = elements(x, 8, 16)
    codes = codes[index::2] if op.startswith("sve.") else codes[8 * index : 8 * index + 8]
    format, low = (bits(fpmr, 2, 0), 16) if "f1" in op else (bits(fpmr, 5, 3), 32)
    exponent = -bits(fpmr, low + (3 if wide.name == "f16" else 5), low)
    pairs = [convert(fp8(format), wide, code, exponent, False, ah) for code in codes]
    return [result for result, _ in pairs], accumulated(flags for _, flags in pairs)


def answer(case, x, fpmr, old=(0, 0, 0, 0)):
    """The elements of a row's destination, or its flags."""
    op, ah = case.op.removeprefix("arm.").removesuffix(".flags"), "-ah" in case.profile
    if "cvtn" in op:
        d, flags = narrow(op, FORMATS[case.src], x, fpmr, old, ah)
    else:
        d, flags = widen(op, FORMATS[case.dst], case.index, x, fpmr, ah)
    return flags if case.op.endswith(".flags") else d
