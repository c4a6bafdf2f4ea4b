"""A chip's own rules, one value at a time: flushing, NaN bits and seeds, on top of `ocp`."""

from fractions import Fraction
from math import floor

import naive
from naive import INF, NAN, UNSPECIFIED, Number


def least_normal(format):
    return Fraction(2) ** (1 - format.bias)


def read(src, x, switches):
    negative, size = number = naive.decode(src, x)
    is_subnormal = src.zero and size not in (NAN, INF) and size < least_normal(src)
    return (
        Number(negative, Fraction(0)) if is_subnormal and switches.get("flush_inputs") else number
    )


def seeded_rounding(dst, number, seed, switches):
    """The deterministic rounding that this seed amounts to."""
    below, place = naive.locate(dst, number.size)
    if place == "outside":
        return "nearest_even"
    bits = switches.get("seed_bits", 23 - dst.mantissa_bits)
    noise = seed % 2**bits if switches.get("seed_rule") == "low_bits" else seed >> 32 - bits
    low, high = naive.value(dst, below), naive.value(dst, below + 1)
    carries = floor((number.size - low) / (high - low) * 2**bits) + noise >= 2**bits
    return "toward_zero" if not carries else "downward" if number.negative else "upward"


def quiet_copy(src, dst, x):
    """The NaN with the input's sign and as much of its mantissa as fits."""
    if dst.nan == "all_ones":
        return dst.sign - 1 + dst.sign * (x >= src.sign)
    fraction = Fraction(x % 2**src.mantissa_bits, 2**src.mantissa_bits)
    mantissa = floor(fraction * 2**dst.mantissa_bits) | 2 ** (dst.mantissa_bits - 1)
    return dst.top + 1 + mantissa + dst.sign * (x >= src.sign)


def nan_has_sign(format):
    return format.signed and format.nan in ("ieee", "all_ones")


def answer(src, dst, x, rounding, switches, seed=None, scale=None):
    """`switches` are as a profile file has them. A `scale` multiplies a widening, or divides."""
    number = read(src, x, switches)
    if scale is not None:
        factor = naive.decode(naive.E8M0, scale)
        number = naive.multiply(number, factor if dst.width > 8 else naive.reciprocal(factor))
    is_finite = number.size not in (NAN, INF)
    if rounding == "stochastic" and is_finite:
        rounding = seeded_rounding(dst, number, seed, switches)
    code = naive.encode(dst, number, "ocp", rounding)
    if code is UNSPECIFIED:
        return code
    if code is NAN:
        copies = number.size is NAN and scale is None and nan_has_sign(src) and nan_has_sign(dst)
        if copies and switches.get("nan_payload"):
            code = quiet_copy(src, dst, x)
        return switches.get("canonical_nan", code)

    tested = {"before_rounding": number, "after_rounding": naive.decode(dst, code)}
    size = tested.get(switches.get("flush_outputs"), Number(False, INF)).size
    if dst.zero and size is not INF and size < least_normal(dst):
        code = naive.encode(dst, Number(number.negative, Fraction(0)))
    return 0 if code == dst.sign and not switches.get("signed_zero", True) else code
