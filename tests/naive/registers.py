"""What the naive Arm and RISC-V share: the flags of a rounding, and elements in words."""

from fractions import Fraction

import naive
from naive import INF, NAN
from naive.chip import INEXACT, OVERFLOW, UNDERFLOW, least_normal, to_precision


def elements(words, width, count):
    whole = sum(int(word) << 32 * place for place, word in enumerate(words))
    return [whole >> width * place & 2**width - 1 for place in range(count)]


def words(values, width):
    whole = sum(value << width * place for place, value in enumerate(values))
    return [whole >> 32 * place & 0xFFFFFFFF for place in range(len(values) * width // 32)]


def rounding_flags(dst, number, rounding, *, tiny_before):
    """The flags of a value that is not NaN."""
    if number.size in (INF, Fraction(0)):
        return 0
    unlimited = to_precision(dst, number, rounding)
    if unlimited > naive.value(dst, dst.top):
        return OVERFLOW | INEXACT
    if naive.locate(dst, number.size)[1] == "on":
        return 0
    is_tiny = (number.size if tiny_before else unlimited) < least_normal(dst)
    return INEXACT | (UNDERFLOW if is_tiny else 0)


def is_quiet(src, code):
    return src.nan == "ieee" and code >> src.mantissa_bits - 1 & 1


def stays_infinite(dst, code):
    return code is not NAN and naive.decode(dst, code).size is INF


def accumulated(flags):
    """None stands for flags that are unspecified."""
    total = 0
    for each in flags:
        if each is None:
            return None
        total |= each
    return total
