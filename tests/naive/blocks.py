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


def mx_scale(rule, src, element, block, zero=0, nan=NAN, infinite=UNSPECIFIED):
    """The defaults are torchao's."""
    size = amax(src, block)
    if size is NAN or size is INF:
        return nan if size is NAN else infinite
    if size == 0:
        return zero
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


def mx_encode(rule, src, element, block, **special):
    scale = mx_scale(rule, src, element, block, **special)
    if isinstance(scale, naive.Range):
        return [scale, *(element.sign * (code >= src.sign) for code in block)]
    if scale is UNSPECIFIED or scale is NAN:
        return [scale] + [UNSPECIFIED] * len(block)
    return [scale, *(mx_quantize(src, element, code, scale, False) for code in block)]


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


def nvfp4_encode(src, block, tensor_scale):
    scale = nvfp4_scale(src, block, tensor_scale)
    if scale is UNSPECIFIED or scale is NAN:
        return [scale] + [UNSPECIFIED] * len(block)
    return [scale, *(nvfp4_quantize(src, code, scale, tensor_scale) for code in block)]


# NVFP4 in any order of steps. Two allowed answers are a frozenset.


def _one_of(answers):
    answers = frozenset(answers)
    return next(iter(answers)) if len(answers) == 1 else answers


def _with_either_zero(format, answer):
    codes = answer if isinstance(answer, frozenset) else [answer]
    has_zero = any(code in (0, format.sign) for code in codes)
    return naive.span(format, codes) if has_zero else answer


def _nearby(dst, number, profile="ocp-sat"):
    """The codes of everything within 8 ulps of f32."""
    negative, size = number
    if size is NAN or size is INF or size == 0:
        return {naive.encode(dst, number, profile)}
    middle = naive.encode(F32, Number(False, size))
    sizes = [naive.value(F32, max(0, min(F32.top, middle + ulps))) for ulps in (-8, 8)]
    return {naive.encode(dst, Number(negative, each), profile) for each in sizes}


def _is_power(size):
    return isinstance(size, Fraction) and size > 0 and split(size)[0] == 1


def any_tensor_scale(src, block):
    size = amax(src, block)
    if size is NAN or size is INF:
        return UNSPECIFIED
    if size == 0:
        return naive.span(F32, [0, F32.top])
    nearest = naive.encode(F32, Number(False, size / 2688))
    near = naive.span(F32, [max(nearest - 4, 0), nearest + 4])
    return naive.Range(near.least, 1) if in_f32(2688 / size) is INF else near


def any_scale(src, block, tensor_scale):
    size, t = amax(src, block), _usable(tensor_scale)
    if t is None or size is NAN or size is INF:
        return UNSPECIFIED
    codes = _nearby(E4M3, Number(False, size / 6 / t))
    codes |= {max(code, 8) for code in codes}
    if 0 in codes:
        return naive.span(E4M3, [0, E4M3.top])
    return naive.span(E4M3, codes) if len(codes) > 2 else _one_of(codes)


def any_quantize(*operands):
    return _with_either_zero(E2M1, _signed_quantize(*operands))


@cache
def _signed_quantize(src, code, scale, tensor_scale):
    s, t = naive.decode(E4M3, scale), _usable(tensor_scale)
    if t is None or s.negative or s.size is NAN or s.size == 0:
        return UNSPECIFIED
    quotient = naive.multiply(naive.decode(src, code), Number(False, 1 / (s.size * t)))
    if _is_power(s.size) and _is_power(t):
        return naive.encode(E2M1, quotient)
    return _one_of(_nearby(E2M1, quotient))


def any_dequantize(dst, *operands):
    return _with_either_zero(dst, _signed_dequantize(dst, *operands))


@cache
def _signed_dequantize(dst, code, scale, tensor_scale):
    s, t = naive.decode(E4M3, scale), _usable(tensor_scale)
    if t is None or s.negative:
        return UNSPECIFIED
    product = naive.multiply(naive.multiply(naive.decode(E2M1, code), s), Number(False, t))
    if dst is F32:
        return _one_of(
            [naive.encode(F32, product), nvfp4_dequantize(F32, code, scale, tensor_scale)]
        )
    return naive.encode(dst, product) if _is_power(t) else _one_of(_nearby(dst, product, "ocp"))


def any_encode(src, block, tensor_scale):
    scale = any_scale(src, block, tensor_scale)
    if scale is UNSPECIFIED or isinstance(scale, naive.Range):
        return [scale] + [UNSPECIFIED] * len(block)
    if not isinstance(scale, frozenset):
        return [scale, *(any_quantize(src, code, scale, tensor_scale) for code in block)]
    pairs = ([_signed_quantize(src, code, each, tensor_scale) for each in scale] for code in block)
    return [scale, *map(_under_either_scale, pairs)]


def _under_either_scale(pair):
    if UNSPECIFIED in pair:
        return UNSPECIFIED
    codes = frozenset().union(*(each if isinstance(each, frozenset) else [each] for each in pair))
    if codes & {0, E2M1.sign}:
        return naive.span(E2M1, codes)
    return _one_of(pair) if set(map(type, pair)) == {int} else UNSPECIFIED
