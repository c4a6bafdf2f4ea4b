"""Faults in rounding, and at the two ends of the target's range."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from fpconform.diagnosis.carries import carry_faults
from fpconform.diagnosis.e8m0 import e8m0_faults
from fpconform.diagnosis.hypothesis import (
    Evidence,
    Hypothesis,
    Predict,
    fitted,
    loosely,
    with_switches,
)
from fpconform.harness.answers import Expected, choose
from fpconform.harness.arrays import Mask
from fpconform.model.conversion import rounded
from fpconform.model.decimals import floats
from fpconform.model.decision import seed_field
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import FINITE, INFINITE, POINT, decode, ones
from fpconform.model.formats import BF16, F16, F32, F64, Format
from fpconform.model.policy.choices import Flush, Outcome, SeedRule
from fpconform.model.rounding import HALFWAY, NEAREST, Rounding

OVERFLOW_POLICY = "overflow policy:"
INFINITY_AS_OVERFLOW = "Inf treated as overflow"

PRECISIONS = tuple(replace(F64, mantissa_bits=bits) for bits in range(1, F64.mantissa_bits))
"""The types to which a step may be rounded, with the coarsest first."""

_LEAST_WORD_BITS = 32

_Direction = Callable[[Evidence], Mask]
# Each function gives the results that its direction rounds away from zero.
_DIRECTIONS: dict[str, _Direction] = {
    "toward zero": lambda seen: np.zeros_like(seen.wrong),
    "away from zero": lambda seen: np.ones_like(seen.wrong),
    "upward": lambda seen: ~seen.value.negative,
    "downward": lambda seen: seen.value.negative,
}
_TIE_RULES: dict[str, _Direction] = {
    **_DIRECTIONS,
    "to even": lambda seen: seen.position.below & 1 == 1,
    "to odd": lambda seen: seen.position.below & 1 == 0,
}


def _neighbour(seen: Evidence, away: Mask) -> Expected:
    return choose(away ^ seen.value.negative, *seen.above_and_below)


def _directed(direction: _Direction, seen: Evidence, *, stops_at_largest: bool) -> Expected:
    in_range = seen.position.below <= seen.conversion.target.largest
    return seen.right_except(in_range | stops_at_largest, _neighbour(seen, direction(seen)))


def _ties(direction: _Direction, seen: Evidence) -> Expected | None:
    if seen.conversion.rounding not in NEAREST:
        return None
    ties = (seen.position.fraction == HALFWAY) & (seen.position.below <= seen.case.target.largest)
    return seen.right_except(ties, _neighbour(seen, direction(seen)))


def _subnormals_half_up(adder: type[np.floating], seen: Evidence) -> Expected | None:
    """Half a step is added and the sum truncated. In f32, that sum may itself round up."""
    target = seen.conversion.target
    if seen.conversion.rounding is not Rounding.NEAREST_EVEN or not target.has_zero:
        return None
    tiny, below = seen.position.tiny, seen.position.below
    sizes = np.where(tiny, abs(floats(seen.value)), 0)
    steps = np.ldexp(sizes, target.mantissa_bits - target.least_exponent).astype(adder)
    return seen.right_except(tiny, _neighbour(seen, np.floor(steps + adder(0.5)) > below))


def rounded_by(rounding: Rounding, seen: Evidence) -> Expected:
    return seen.encode(seen.value, rounding=rounding)


def _nearest(rounding: Rounding, seen: Evidence) -> Expected | None:
    return None if seen.conversion.rounding in NEAREST else rounded_by(rounding, seen)


def _through(wide: Format, seen: Evidence, *, before_scaling: bool) -> Expected | None:
    """Double rounding: first into `wide`, then into the target."""
    conversion = seen.conversion
    if not before_scaling:
        return None if wide == conversion.target else seen.encode(rounded(seen.value, wide))
    if not conversion.is_scaled or conversion.source.is_narrow:
        return None
    x = nearest_bits(decode(conversion.source, seen.x), wide)
    return seen.convert(replace(conversion, source=wide), x=x)


def _coarsest_step(seen: Evidence) -> Format | None:
    """The coarsest type that spoils no right result. Finer types spoil less, so bisect."""

    def spoils_none(wide: Format) -> bool:
        return not (seen.rejected_by(seen.encode(rounded(seen.value, wide))) & ~seen.wrong).any()

    finer = PRECISIONS[seen.conversion.target.mantissa_bits :]
    place = bisect_left(finer, True, key=spoils_none)
    return finer[place] if place < len(finer) else None


def precision_words(wide: Format) -> str:
    return f"{wide.mantissa_bits} mantissa bits"


def _through_rescaled_f16(seen: Evidence) -> Expected | None:
    """Into f16 after a product that lines the target's subnormals up with f16's."""
    shift = seen.conversion.target.least_exponent - F16.least_exponent
    if shift <= 0:
        return None
    value = rounded(replace(seen.value, exponent=seen.value.exponent - shift), F16)
    return seen.encode(replace(value, exponent=value.exponent + shift))


def _in_range(predict: Predict, seen: Evidence) -> Expected | None:
    """A fault under the largest value only. Overflow may be tested apart, or be wrong too."""
    predicted = predict(seen)
    if predicted is None:
        return None
    return seen.right_except(seen.position.below < seen.case.target.largest, predicted)


def _sticky_bits_ignored(seen: Evidence) -> Expected | None:
    """Some low bits are ignored: those that are set in the inputs that were rounded as ties."""
    if seen.conversion.rounding is not Rounding.NEAREST_EVEN:
        return None
    value, target = seen.value, seen.conversion.target
    slide = np.maximum(target.least_exponent - value.exponent, 0)
    half_bit = np.minimum(POINT - target.mantissa_bits - 1 + slide, POINT).astype(np.uint64)
    sticky = value.significand & ((1 << half_bit) - 1)
    as_tie = seen.encode(replace(value, significand=value.significand ^ sticky))
    in_range = seen.position.below < target.largest  # Above that, a clamp looks the same.
    ignored = np.bitwise_or.reduce(sticky[seen.wrong & in_range & (seen.got == as_tie.bits)])
    return seen.right_except(sticky & ~ignored == 0, as_tie)


def _low_seed_bits(seen: Evidence) -> Expected | None:
    if not seen.conversion.is_stochastic:
        return None
    field = seed_field(seen.conversion.target, seen.conversion.policy)
    return seen.convert(seed=seen.operands["seed"] << field.shift)


def _top_seed_bits(seen: Evidence) -> Expected | None:
    if seen.conversion.policy.seed_rule is not SeedRule.LOW_BITS:
        return None
    return seen.under(seed_rule=SeedRule.TOP_BITS)


def _overflow(outcome: Outcome, kinds: tuple[int, ...], seen: Evidence) -> Expected | None:
    conversion = seen.conversion
    if outcome is Outcome.IEEE and not conversion.target.has_infinity:
        return None
    policy = replace(conversion.policy, overflow=outcome, infinity=outcome)
    policy = replace(policy, wide_overflow=outcome, e8m0_overflow=outcome, e8m0_infinity=outcome)
    return seen.right_except(
        np.isin(seen.value.kind, kinds), seen.encode(seen.value, policy=policy)
    )


def _infinity_gives_zero(seen: Evidence) -> Expected:
    target = seen.conversion.target
    zeros = np.where(seen.value.negative, np.uint64(target.negative_zero), np.uint64(0))
    return seen.right_except(seen.value.kind == INFINITE, zeros)


def _overflowed(seen: Evidence) -> Expected:
    """The answers for values of the same signs that are far over the largest."""
    exponent = np.full_like(seen.value.exponent, seen.conversion.target.largest_exponent + 2)
    return seen.encode(
        replace(ones(len(exponent)), negative=seen.value.negative, exponent=exponent)
    )


def _overflow_before_rounding(seen: Evidence) -> Expected:
    over = seen.position.below + seen.position.inexact > seen.conversion.target.largest
    return seen.right_except(over, _overflowed(seen))


def _infinity_as_overflow(seen: Evidence) -> Expected | None:
    """To nearest, the same answers come from a policy for Inf."""
    if seen.conversion.rounding in NEAREST:
        return None
    return seen.right_except(seen.value.kind == INFINITE, _overflowed(seen))


def _outputs_flushed(seen: Evidence, *, before_rounding: bool, keeps_sign: bool) -> Expected | None:
    target, bits = seen.conversion.target, seen.right.bits
    if not target.has_zero:
        return None
    small = (bits & target.magnitude_mask) >> target.mantissa_bits == 0
    flushed = seen.position.tiny & (small | before_rounding)
    return seen.right_except(flushed, bits & (target.negative_zero if keeps_sign else 0))


def _flushed_late(seen: Evidence) -> Expected | None:
    if seen.conversion.policy.flush_outputs is not Flush.BEFORE_ROUNDING:
        return None
    return seen.under(flush_outputs=Flush.AFTER_ROUNDING)


def _carry_lost(seen: Evidence) -> Expected | None:
    target, bits = seen.conversion.target, seen.right.bits
    if not target.has_zero:
        return None
    carries = seen.position.tiny & (bits & target.magnitude_mask == 1 << target.mantissa_bits)
    return seen.right_except(carries, bits & target.negative_zero)


def _shifts_wrap(seen: Evidence) -> Mask | None:
    """The tiny values whose shift count wraps round to a small one. Those between must be right."""
    source, target = seen.conversion.source, seen.conversion.target
    word = max(source.bits, _LEAST_WORD_BITS)
    dropped = source.mantissa_bits - target.mantissa_bits
    shift = dropped + target.least_exponent - seen.value.exponent
    is_too_far = (shift >= word) & seen.position.tiny
    is_spared = is_too_far & (shift % word > source.mantissa_bits + 1)
    return is_too_far & ~is_spared if is_spared.any() and not seen.wrong[is_spared].any() else None


def _negative_zero_as_nan(seen: Evidence) -> Expected | None:
    target = seen.conversion.target
    if not target.signed or target.has_negative_zero:
        return None
    return seen.right_except(seen.value.negative & (seen.right.bits == 0), target.sign_mask)


_BOTH = (False, True)
_OUTCOMES = {"saturates": Outcome.SATURATE, "gives NaN": Outcome.NAN, "gives Inf": Outcome.IEEE}


def rounding_faults() -> Iterator[Hypothesis]:
    yield Hypothesis(INFINITY_AS_OVERFLOW, "", _infinity_as_overflow, least_results=1)
    for name, outcome in _OUTCOMES.items():
        infinity = partial(_overflow, outcome, (INFINITE,))
        yield Hypothesis(f"{OVERFLOW_POLICY} Inf", name, infinity, least_results=1)
    yield Hypothesis("Inf gives zero", "", _infinity_gives_zero, least_results=1)
    for name, outcome in _OUTCOMES.items():
        for kinds in ((FINITE,), (FINITE, INFINITE)):
            overflow = partial(_overflow, outcome, kinds)
            in_band = f"overflow {name}, in one band only"
            yield Hypothesis(OVERFLOW_POLICY, name, overflow, band_answers=1, band_cause=in_band)
    yield Hypothesis("overflow tested before rounding", "", _overflow_before_rounding)

    kind = "underflow keeps its sign and gives NaN"
    yield Hypothesis(kind, "", _negative_zero_as_nan, least_results=1, band_answers=1)
    for early, signed in product(_BOTH, _BOTH):
        flushed = partial(_outputs_flushed, before_rounding=early, keeps_sign=signed)
        yield Hypothesis("flushed subnormal outputs", "", flushed)
    yield Hypothesis("rounding up to the least normal value gives zero", "", _carry_lost)
    yield loosely("shift count wraps", _shifts_wrap)
    yield from carry_faults()

    for name, rule in _TIE_RULES.items():
        yield Hypothesis("ties round", name, partial(_ties, rule), band_answers=3)
    for adder in (np.float64, np.float32):
        half_up = partial(_subnormals_half_up, adder)
        yield Hypothesis("ties round away from zero in subnormal results", "", half_up)
    twice = partial(Hypothesis, "double rounding through", vague_cause="double rounding")
    for wide in (F32, F16, BF16):
        late = partial(_through, wide, before_scaling=False)
        first = partial(_through, wide, before_scaling=True)
        for predict in (late, first, partial(_in_range, late)):
            yield twice(wide.name, predict)
    for rescaled in (_through_rescaled_f16, partial(_in_range, _through_rescaled_f16)):
        yield twice("a rescaled f16", rescaled)
    late = partial(_through, before_scaling=False)
    yield fitted(
        "double rounding through a type with at least", _coarsest_step, late, precision_words
    )
    for name, direction in _DIRECTIONS.items():
        for stops in _BOTH:
            yield Hypothesis("rounds", name, partial(_directed, direction, stops_at_largest=stops))
    yield Hypothesis("rounds", "to nearest even", partial(_nearest, Rounding.NEAREST_EVEN))
    yield Hypothesis("rounds", "to nearest, ties away", partial(_nearest, Rounding.NEAREST_AWAY))
    yield Hypothesis("rounds", "to odd", partial(rounded_by, Rounding.TO_ODD))
    yield Hypothesis("sticky bits ignored", "", _sticky_bits_ignored)
    yield Hypothesis("low seed bits used in place of the top ones", "", _low_seed_bits)
    yield Hypothesis("top seed bits used in place of the low ones", "", _top_seed_bits)

    yield Hypothesis("subnormal inputs not flushed", "", with_switches(flush_inputs=False))
    yield Hypothesis("subnormal outputs not flushed", "", with_switches(flush_outputs=Flush.NEVER))
    yield Hypothesis("outputs flushed after rounding, not before", "", _flushed_late)
    yield Hypothesis("zero keeps its sign", "", with_switches(signed_zero=True), least_results=1)
    yield from e8m0_faults()
