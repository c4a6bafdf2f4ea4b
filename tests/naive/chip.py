"""A chip's own rules, one value at a time: flushing, NaN bits, seeds and flags, on top of `ocp`."""

from fractions import Fraction
from functools import cache
from math import ceil, floor, trunc

import naive
from naive import INF, NAN, UNSPECIFIED, Number


@cache
def least_normal(format):
    if format.subnormals == "normal":
        return naive.value(format, 1)
    return Fraction(2) ** (1 - format.bias)


def is_subnormal(format, code):
    size = naive.decode(format, code).size
    return format.zero and size not in (NAN, INF) and 0 < size < least_normal(format)


def read(src, x, switches):
    number = naive.decode(src, x)
    flushes = switches.get("flush_inputs") and is_subnormal(src, x)
    return Number(number.negative, Fraction(0)) if flushes else number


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


INEXACT, UNDERFLOW, OVERFLOW, INVALID, SUBNORMAL = 0x01, 0x02, 0x04, 0x10, 0x20


def to_precision(format, number, rounding, least_exponent=None):
    """A size rounded to the format's precision, with no upper limit on the exponent."""
    negative, size = number
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    if least_exponent is not None:
        exponent = max(exponent, least_exponent)
    unit = Fraction(2) ** (exponent - format.mantissa_bits)
    steps = size / unit
    whole = {
        "nearest_even": round(steps),
        "nearest_away": floor(steps + Fraction(1, 2)),
        "to_odd": floor(steps) | (steps != floor(steps)),
        "downward" if negative else "upward": ceil(steps),
    }
    return whole.get(rounding, floor(steps)) * unit


def flags(src, dst, x, rounding, switches):
    """For a signed target with a mantissa."""
    if not switches.get("raises_flags", True):
        return 0
    number = read(src, x, switches)
    if number.size is NAN:
        rule = switches.get("invalid_nans", "signalling")
        quiet = x >> src.mantissa_bits - 1 & 1 if src.nan == "ieee" else rule != "unless_quiet"
        return UNSPECIFIED if not dst.nan else 0 if quiet or rule == "none" else INVALID
    return and_subnormal(rounding_flags(dst, number, rounding, switches), src, [x], switches)


def and_subnormal(raised, src, codes, switches, is_used=True):
    """Some flags, and that for a subnormal input if one of the codes raises it."""
    counts = {"always": True, "used": is_used and not switches.get("flush_inputs")}
    if raised is UNSPECIFIED or not counts.get(switches.get("subnormal_flag")):
        return raised
    return raised | SUBNORMAL * any(is_subnormal(src, code) for code in codes)


def rounding_flags(dst, number, rounding, switches):
    if number.size is INF:
        raised = {"overflow": OVERFLOW | INEXACT, "invalid": INVALID, "unspecified": UNSPECIFIED}
        return 0 if dst.inf else raised.get(switches.get("infinity_flags"), 0)
    if number.size == 0:
        return 0

    has_gap = dst.subnormals != "ieee"
    result = to_precision(dst, number, rounding, None if has_gap else 1 - dst.bias)
    if result > naive.value(dst, dst.top):
        return OVERFLOW | INEXACT
    tested = {"before_rounding": number.size, "after_rounding": result}
    if tested.get(switches.get("flush_outputs"), least_normal(dst)) < least_normal(dst):
        return UNDERFLOW | INEXACT
    if result == number.size and not (has_gap and result < least_normal(dst)):
        return 0
    before = switches.get("tininess") == "before_rounding"
    size = number.size if before else to_precision(dst, number, rounding)
    return INEXACT | UNDERFLOW * (size < least_normal(dst))


TO_WHOLE = {
    "toward_zero": trunc,
    "nearest_even": round,
    "nearest_away": lambda value: trunc(value + Fraction(1 if value > 0 else -1, 2)),
    "upward": ceil,
    "downward": floor,
    "to_odd": lambda value: floor(value) | (value != floor(value)),
}


def integer_flags(src, x, held, rounding, switches):
    """Those of a cast to an integer type, which holds the range `held`."""
    if not switches.get("raises_flags", True):
        return 0
    negative, size = read(src, x, switches)
    rule = switches.get("out_of_range_flags", "invalid")
    if size is NAN:
        return INVALID
    if size is INF:
        return OVERFLOW | INEXACT if rule == "overflow" else INVALID
    if TO_WHOLE[rounding](-size if negative else size) in held:
        raised = INEXACT * (size.denominator > 1 and switches.get("integer_inexact", True))
    else:
        raised = {"invalid": INVALID, "overflow": OVERFLOW | INEXACT, "none": 0}[rule]
    return and_subnormal(raised, src, [x], switches, is_used=False)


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
    in_gap = dst.subnormals != "ieee" and is_finite and 0 < number.size < least_normal(dst)
    if in_gap and switches.get("flush_outputs") == "after_rounding":
        size = to_precision(dst, number, rounding)
        code = naive.encode(dst, Number(number.negative, size * (size == least_normal(dst))))
    return flushed(dst, number, code, switches)


def flushed(dst, number, code, switches):
    """What becomes of the code that a number rounded to."""
    tested = {"before_rounding": number, "after_rounding": naive.decode(dst, code)}
    size = tested.get(switches.get("flush_outputs"), Number(False, INF)).size
    if dst.zero and size is not INF and size < least_normal(dst):
        code = naive.encode(dst, Number(number.negative, Fraction(0)))
    return 0 if code == dst.sign and not switches.get("signed_zero", True) else code
