"""Faults in what codes and scales are taken to mean."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis, fitted, loosely
from fpconform.diagnosis.rounding import PRECISIONS, precision_words
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.cases import Case
from fpconform.model.conversion import exponent_field, rounded
from fpconform.model.decimals import floats
from fpconform.model.exact import FINITE, INFINITE, NAN, Exact, decode
from fpconform.model.formats import (
    BF16,
    F8E8M0FNU,
    F16,
    F32,
    F64,
    NARROW,
    Format,
    Specials,
    Subnormals,
)
from fpconform.model.policy.choices import FloatScale, ScaleUse

_F32_EXPONENT_MASK = F32.largest + 1  # The code of Inf.


def _inputs_flushed(seen: Evidence, *, keeps_sign: bool) -> Expected | None:
    source = seen.conversion.source
    if not source.has_subnormals:
        return None
    magnitude = seen.x & source.magnitude_mask
    subnormal = (magnitude != 0) & (magnitude >> source.mantissa_bits == 0)
    zero = seen.x & (source.negative_zero if keeps_sign else 0)
    return seen.right_except(subnormal, seen.convert(x=zero))


def _normal_formula(seen: Evidence, *, zero_too: bool) -> Expected | None:
    source = seen.conversion.source
    if not source.is_narrow:
        return None
    misread = replace(seen.conversion, source=replace(source, has_zero=False))
    return seen.right_except(
        (seen.x & source.magnitude_mask != 0) | zero_too, seen.convert(misread)
    )


def _sign_lost(seen: Evidence, *, on_zero_only: bool) -> Expected:
    target, bits = seen.conversion.target, seen.right.bits
    magnitude = bits & target.magnitude_mask
    number = (seen.right.match == Match.EXACT) & ~target.nans.holds(bits)
    return seen.right_except(number & (magnitude == 0) if on_zero_only else number, magnitude)


def _nan_lost(seen: Evidence, *, negative_only: bool) -> Expected:
    """NaN gives a number. Any number fits, since that depends on the code that mishandles it."""
    value = decode(seen.conversion.source, seen.x)
    lost = value.kind == NAN
    if negative_only:
        lost &= value.negative
    numbers = np.where(seen.conversion.target.nans.holds(seen.got), 0, seen.got)
    return seen.right_except(lost, numbers)


def _infinity_lost(seen: Evidence) -> Expected | None:
    """The top exponent of a narrow source is read as any other."""
    source = seen.conversion.source
    if not (source.is_narrow and source.has_infinity):
        return None
    if seen.conversion.target.largest_exponent <= source.largest_exponent:
        return None  # It would overflow, as it does under a policy for Inf.
    is_infinite = decode(source, seen.x).kind == INFINITE
    return seen.right_except(is_infinite, read_as(replace(source, specials=Specials.NONE), seen))


def _negative_into_unsigned(seen: Evidence) -> Mask | None:
    """The negative values that do not round to zero."""
    target = seen.conversion.target
    if target.signed:
        return None
    sizes = seen.encode(replace(seen.value, negative=np.zeros_like(seen.value.negative)))
    negative: Mask = seen.value.negative & (sizes.bits != 0) & (seen.value.kind != NAN)
    return negative


def _other_nan(seen: Evidence, *, sign_only: bool) -> Expected:
    """The results that are NaN as they should be, but not the NaN that the profile names."""
    target, bits = seen.case.layout.result_format, seen.right.bits
    other = target.nans.holds(bits) & target.nans.holds(seen.got)
    if sign_only:
        other &= bits ^ seen.got == target.sign_mask
    return seen.right_except(other, seen.got)


def read_as(other: Format, seen: Evidence) -> Expected:
    return seen.convert(replace(seen.conversion, source=other))


def _written_as(other: Format, seen: Evidence) -> Expected:
    return with_exact_nans(seen.encode(seen.value, target=other), other, seen.got)


def with_exact_nans(answer: Expected, other: Format, got: Bits) -> Expected:
    """Another format's NaNs may be numbers in the target, so each is predicted as exact bits."""
    any_nan = answer.match == Match.ANY_NAN
    bits = np.where(any_nan & other.nans.holds(got), got, answer.bits)
    return Expected(bits, np.where(any_nan, np.uint8(Match.EXACT), answer.match), answer.other)


def with_a_sign(own: Format) -> Iterator[Format]:
    """The formats that an unsigned one's codes may have if their top bit is taken for a sign."""
    if not own.signed:
        signed = replace(own, signed=True, exponent_bits=own.exponent_bits - 1)
        yield signed
        yield replace(signed, specials=Specials.NAN_NEGATIVE_ZERO, has_zero=True)


def other_formats(case: Case) -> Iterator[Hypothesis]:
    sides = (("read", case.source, read_as), ("written", case.target, _written_as))
    for verb, own, predict in sides:
        if not own.is_narrow:
            continue
        for kind in Subnormals if own.has_gap else ():
            declared = partial(predict, replace(own, subnormals=kind))
            yield Hypothesis(f"{verb} as if subnormals =", kind.value, declared)
        family = "FP8 family" if own.bits == 8 else "format"
        for other in NARROW:
            if other != own and (other.bits, other.signed) == (own.bits, own.signed):
                yield Hypothesis(f"wrong {family}: {verb} as", other.name, partial(predict, other))
        for signed in with_a_sign(own):
            yield Hypothesis(f"the top bit is {verb} as a sign", "", partial(predict, signed))
        for bias in (own.bias - 1, own.bias + 1):
            shifted = partial(predict, replace(own, bias=bias))
            yield Hypothesis(f"wrong bias: {verb} with", str(bias), shifted)


def _scaled_by(seen: Evidence, scale: Bits | float, x: Bits | None = None) -> Exact:
    """In f64, products are exact and quotients close enough."""
    divides = seen.conversion.scale_use is ScaleUse.DIVIDE
    with np.errstate(all="ignore"):
        x = floats(decode(seen.conversion.source, seen.x)) if x is None else x
        return decode(F64, (x / scale if divides else x * scale).view(np.uint64))


def _scale_misread(code: int, meaning: float, seen: Evidence) -> Expected | None:
    conversion, scale = seen.conversion, seen.operands.get("scale")
    if scale is None:
        if conversion.source != F8E8M0FNU:
            return None
        value = decode(F64, np.full(len(seen.x), meaning).view(np.uint64))
        return seen.right_except(seen.x == code, seen.encode(value))
    if conversion.scale_format not in (F8E8M0FNU, F32):
        return None
    codes = exponent_field(scale) if conversion.scale_format == F32 else scale
    in_x = (seen.x == code) & (conversion.source == F8E8M0FNU)
    x = np.where(in_x, meaning, floats(decode(conversion.source, seen.x)))
    factor = np.where(codes == code, meaning, floats(decode(conversion.scale_format, scale)))
    return seen.right_except(
        in_x | (codes == code), seen.as_seen(seen.encode(_scaled_by(seen, factor, x)))
    )


def _by_float_scale(mask: int, seen: Evidence, *, in_f32: bool) -> Expected | None:
    """A normal power of two is the same however a scale is read, so it shows nothing."""
    if "scale" not in seen.operands or seen.conversion.scale_format != F32:
        return None
    scale = seen.operands["scale"]
    value = _scaled_by(seen, floats(decode(F32, scale & mask)))
    telling = (scale & _F32_EXPONENT_MASK != scale) | np.isin(scale, (0, _F32_EXPONENT_MASK))
    return seen.right_except(telling, seen.encode(rounded(value, F32) if in_f32 else value))


def _scale_mantissa_ignored(seen: Evidence) -> Expected | None:
    if seen.conversion.policy.float_scale is FloatScale.EXPONENT_FIELD:
        return None
    return _by_float_scale(_F32_EXPONENT_MASK, seen, in_f32=False)


def _scale_cast(wide: Format, seen: Evidence) -> Expected | None:
    conversion = seen.conversion
    if "scale" not in seen.operands or not conversion.is_scaled:
        return None
    scale = decode(conversion.scale_format, seen.operands["scale"])
    cast = rounded(scale, wide)
    changed = (scale.kind == FINITE) & (floats(cast) != floats(scale))
    # The Inf that a scale of zero makes meets the same clamp as any large quotient.
    policy = replace(conversion.policy, infinity=conversion.policy.overflow)
    return seen.right_except(changed, seen.encode(_scaled_by(seen, floats(cast)), policy=policy))


def _best_scale_type(seen: Evidence) -> Format | None:
    def misses(wide: Format) -> int:
        return int(seen.rejected_by(_scale_cast(wide, seen) or seen.right).sum())

    is_real = seen.conversion.is_scaled and seen.conversion.has_real_scale
    return min(PRECISIONS[: F32.mantissa_bits - 1], key=misses) if is_real else None


def _scale_ignored(seen: Evidence) -> Expected | None:
    return seen.encode(_scaled_by(seen, 1.0)) if "scale" in seen.operands else None


def _scale_inverted(seen: Evidence) -> Expected | None:
    opposite = {ScaleUse.MULTIPLY: ScaleUse.DIVIDE, ScaleUse.DIVIDE: ScaleUse.MULTIPLY}
    conversion = seen.conversion
    if not conversion.is_scaled:
        return None
    return seen.convert(replace(conversion, scale_use=opposite[conversion.scale_use]))


def _never_written(seen: Evidence) -> Expected | None:
    all_ones = (1 << seen.case.layout.result_format.bits) - 1
    is_blank = (seen.got == 0) | (seen.got == all_ones)
    has_others = len(np.unique(seen.right.bits)) > 2
    return seen.right_except(is_blank, seen.got) if is_blank.all() and has_others else None


def _one_answer(seen: Evidence) -> Expected:
    return seen.right_except(np.ones_like(seen.wrong), int(seen.got[0]))


SIGN_LOST = Hypothesis("sign lost", "", partial(_sign_lost, on_zero_only=False), band_answers=1)
ONE_ANSWER = Hypothesis("the same answer for every input", "", _one_answer, moves_elements=True)
NOT_COMPUTED = Hypothesis(
    "nothing is computed: every result's bits are all 0 or all 1",
    "",
    _never_written,
    moves_elements=True,
)

_BOTH = (False, True)
# What backends take the two extreme codes of E8M0 to mean.
_MISREADINGS = {
    0: {"zero": 0.0, "2^-126": 2.0**-126, "one": 1.0},
    255: {"Inf": np.inf, "2^128": 2.0**128, "zero": 0.0},
}


def other_nans() -> Iterator[Hypothesis]:
    for kind, sign_only in (("NaN of the other sign", True), ("NaN with other bits", False)):
        other_nan = partial(_other_nan, sign_only=sign_only)
        yield Hypothesis(kind, "", other_nan, least_results=1, tells_nans_apart=True)


def code_faults() -> Iterator[Hypothesis]:
    for code, meanings in _MISREADINGS.items():
        for name, meaning in meanings.items():
            misread = partial(_scale_misread, code, meaning)
            yield Hypothesis(f"scale {code} misread as", name, misread, least_results=1)
    yield Hypothesis("scale's mantissa ignored", "", _scale_mantissa_ignored)
    for mask, in_f32 in product((F32.magnitude_mask, F32.magnitude_mask | F32.sign_mask), _BOTH):
        yield Hypothesis("scale's mantissa used", "", partial(_by_float_scale, mask, in_f32=in_f32))
    for wide in (F16, BF16):
        yield Hypothesis("scale cast to", wide.name, partial(_scale_cast, wide))
    yield fitted("scale cast to a type with", _best_scale_type, _scale_cast, precision_words)
    yield Hypothesis("scale ignored", "", _scale_ignored)
    yield Hypothesis("scale inverted", "", _scale_inverted)

    yield Hypothesis("sign lost", "", partial(_sign_lost, on_zero_only=True), least_results=1)
    yield SIGN_LOST
    every_nan = partial(_nan_lost, negative_only=False)
    yield Hypothesis("NaN lost", "", every_nan, least_results=1, band_answers=1)
    yield Hypothesis("NaN lost", "", partial(_nan_lost, negative_only=True), least_results=1)
    yield from other_nans()
    yield Hypothesis("Inf lost", "", _infinity_lost, least_results=1)
    yield loosely(
        "negative values are encoded, in a format without a sign", _negative_into_unsigned
    )

    for keeps_sign in _BOTH:
        flushed = partial(_inputs_flushed, keeps_sign=keeps_sign)
        yield Hypothesis("flushed subnormal inputs", "", flushed)
    for zero_too in _BOTH:
        as_normal = partial(_normal_formula, zero_too=zero_too)
        yield Hypothesis("normal formula applied to subnormal codes", "", as_normal)
