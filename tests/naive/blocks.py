"""The block recipes in fractions, on the naive model. A block is a list of codes."""

from fractions import Fraction
from functools import cache

import naive
from naive import E8M0, F32, FORMATS, INF, NAN, UNSPECIFIED, Number

E2M1, E4M3 = FORMATS["f4E2M1FN"], FORMATS["f8E4M3FN"]
ELEMENTS = [E2M1, FORMATS["f6E2M3FN"], FORMATS["f6E3M2FN"], FORMATS["f8E5M2"], E4M3]
WIDE = [FORMATS["f16"], FORMATS["bf16"], F32]
RULES = ("floor", "ceil", "rceil", "even")


def largest(format):
    return naive.value(format, format.top)


@cache
def top_exponent(format):
    return split(largest(format))[1]


def split(size):
    """m and f, where size = m * 2**f and 1 <= m < 2."""
    f = size.numerator.bit_length() - size.denominator.bit_length()
    f -= size < Fraction(2) ** f
    return size / Fraction(2) ** f, f


def in_f32(size):
    """A size rounded to f32. `round` takes a tie to the even number."""
    if size is NAN or size is INF or size == 0:
        return size
    ulp = Fraction(2) ** (max(split(size)[1], -126) - 23)
    rounded = round(size / ulp) * ulp
    return INF if rounded >= 2**128 else rounded


def amax(src, block):
    return _amax(src, tuple(block))


@cache
def _amax(src, block):
    sizes = [naive.decode(src, code).size for code in block]
    if any(size is NAN for size in sizes):
        return NAN
    return INF if any(size is INF for size in sizes) else max(sizes)


def scale_exponent(rule, element, size):
    """The exponent that a rule gives a positive maximum, before it is clamped."""
    if rule == "rceil":
        quotient = in_f32(size / largest(element))
        if quotient == 0:
            return -1000
        m, f = split(quotient)
        return f + (m > 1)
    m, f = split(size)
    if rule == "ceil":
        f += m > 1
    if rule == "even":
        f += m >= 2 - Fraction(1, 2 ** (element.mantissa_bits + 1))
    return f - top_exponent(element)


def mx_scale(rule, src, element, block):
    size = amax(src, block)
    if size is NAN or size is INF:
        return NAN if size is NAN else UNSPECIFIED
    if size == 0:
        return 0
    return max(-127, min(127, scale_exponent(rule, element, size))) + 127


@cache
def mx_quantize(src, element, code, scale, saturating):
    negative, size = naive.decode(src, code)
    factor = naive.decode(E8M0, scale).size
    if factor is NAN:
        return UNSPECIFIED
    if size is INF and element.nan and not saturating:
        return UNSPECIFIED
    if size is not NAN and size is not INF:
        size /= factor
    return naive.encode(element, Number(negative, size), "ocp-sat")


def mx_dequantize(element, dst, code, scale):
    return naive.answer("scaling_extf", element, dst, code, scale=scale)


def _usable(tensor_scale):
    """A tensor scale's value, or None unless it is positive and finite."""
    negative, size = naive.decode(F32, tensor_scale)
    return None if negative or size is NAN or size is INF or size == 0 else size


def _times(left, right):
    negative, size = naive.multiply(left, right)
    return Number(negative, in_f32(size))


def _over(left, right):
    return _times(left, naive.reciprocal(right))


def nvfp4_tensor_scale(src, block):
    size = amax(src, block)
    return naive.encode(F32, _over(Number(False, size), Number(False, Fraction(448 * 6))))


def nvfp4_scale(src, block, tensor_scale):
    size, t = amax(src, block), _usable(tensor_scale)
    if t is None:
        return UNSPECIFIED
    if size is NAN:
        return NAN
    wanted = INF if size is INF else in_f32(in_f32(size / 6) / t)
    wanted = Fraction(448) if wanted is INF else max(Fraction(1, 64), min(Fraction(448), wanted))
    return naive.encode(E4M3, Number(False, wanted))


@cache
def nvfp4_quantize(src, code, scale, tensor_scale):
    s, t = naive.decode(E4M3, scale), _usable(tensor_scale)
    if t is None or s.negative:
        return UNSPECIFIED
    factor = _over(_over(Number(False, Fraction(1)), Number(False, t)), s)
    return naive.encode(E2M1, _times(naive.decode(src, code), factor))


@cache
def nvfp4_dequantize(dst, code, scale, tensor_scale=None):
    element, s = naive.decode(E2M1, code), naive.decode(E4M3, scale)
    if s.negative:
        return UNSPECIFIED
    if tensor_scale is None:
        return naive.encode(dst, naive.multiply(element, s))
    if (t := _usable(tensor_scale)) is None:
        return UNSPECIFIED
    return naive.encode(dst, _times(element, _times(s, Number(False, t))))
