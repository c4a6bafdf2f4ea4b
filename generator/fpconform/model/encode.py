"""Rounds exact values into a format, and applies a policy to those that do not fit."""

from dataclasses import replace

import numpy as np

from fpconform.harness.answers import Expected, Match, differ
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.decision import Decision, decide
from fpconform.model.exact import FINITE, INFINITE, NAN, UNKNOWN, ZERO, Exact
from fpconform.model.formats import Format, Meaning
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import E8m0Limits, E8m0OverflowTest, Flush, Outcome
from fpconform.model.rounding import NEAREST, Rounding, locate, rounds_away, truncates

_ROUNDINGS_WITH_LIMITS = {
    E8m0Limits.ALWAYS: tuple(Rounding),
    E8m0Limits.UPWARD: (Rounding.UPWARD,),
    E8m0Limits.NEAREST: NEAREST,
}


def encode(
    value: Exact, target: Format, policy: Policy, rounding: Rounding, seed: Bits | None = None
) -> Expected:
    """Round once into `target`. Underflow keeps the sign where the target has a -0."""
    if not target.is_float:
        return _to_integer(value, target, rounding)
    decision = decide(value, target, policy, rounding, seed)
    value, tiny = decision.value, decision.position.tiny
    magnitude = rounded_magnitude(decision, target, policy)
    if not target.has_zero:
        value = replace(value, kind=np.where(decision.unspecified, UNKNOWN, value.kind))
        policy = _e8m0_policy(policy, rounding)

    if rounding is Rounding.STOCHASTIC:
        near = _finish(value, magnitude, tiny, target, policy)
        farther = magnitude + decision.either * decision.position.step
        return _either(near, _finish(value, farther, tiny, target, policy))
    if rounding not in NEAREST and _stops_at_largest(target, policy):
        # As in IEEE 754, rounding toward zero stops at the largest value.
        stops = truncates(rounding, value.negative)
        magnitude[stops & (magnitude > target.largest)] = target.largest
        if rounding is Rounding.TO_ODD:
            # If the largest code is even, setting its last bit overflows.
            magnitude = np.minimum(magnitude, target.largest | 1)
    if not target.signed and policy.negative is Outcome.NAN_AFTER_ROUNDING:
        # In the same way, a negative value stops at zero, which is the least value.
        magnitude[value.negative & truncates(rounding, value.negative)] = 0
    return _finish(value, magnitude, tiny, target, policy)


def nearest_bits(value: Exact, wide: Format) -> Bits:
    """The codes that IEEE 754's default rounding gives in a wide format."""
    return encode(value, wide, Policy(), Rounding.NEAREST_EVEN).bits


def _to_integer(value: Exact, target: Format, rounding: Rounding) -> Expected:
    """NaN, Inf and what rounds to a number out of range are unspecified, as in C and LLVM."""
    position = locate(value, target)
    size = (position.below + rounds_away(position, rounding, value.negative)).astype(np.int64)
    whole = np.where(value.negative, -size, size)
    least = -(1 << (target.bits - 1)) if target.meaning is Meaning.SIGNED else 0
    in_range = (whole >= least) & (whole <= least + target.largest)
    fits = np.isin(value.kind, (ZERO, FINITE)) & in_range
    bits = (whole * fits).astype(target.dtype)
    return Expected(bits, ~fits * np.uint8(Match.UNSPECIFIED), np.zeros_like(bits))


def rounded_magnitude(decision: Decision, target: Format, policy: Policy) -> Bits:
    """The magnitudes that were chosen. One past the largest is an overflow."""
    position = decision.position
    # Round before testing for overflow: 464 is a tie that rounds down to 448 (OFP8 1.0, 5.2.1).
    magnitude = decision.magnitude
    if not target.has_zero and policy.e8m0_overflow_test is E8m0OverflowTest.UNROUNDED:
        magnitude[position.below + position.inexact > target.largest] = target.largest + 1
    return magnitude


def flushed(magnitude: Bits, tiny: Mask, target: Format, policy: Policy) -> Mask:
    """Where a value that is not zero becomes zero, whatever it rounded to."""
    if policy.flush_outputs is Flush.NEVER or not target.has_zero:
        return np.zeros_like(tiny)
    if policy.flush_outputs is Flush.BEFORE_ROUNDING:
        return tiny
    subnormal: Mask = tiny & (magnitude < target.least_normal)
    return subnormal


def _stops_at_largest(target: Format, policy: Policy) -> bool:
    if not target.has_zero and policy.e8m0_overflow_test is not E8m0OverflowTest.IEEE:
        return False
    overflow, _ = _overflow_outcomes(target, policy)
    return overflow not in (Outcome.UNSPECIFIED, Outcome.INFINITY)


def _e8m0_policy(policy: Policy, rounding: Rounding) -> Policy:
    """The policy, with E8M0's limits left open if they do not hold under this rounding."""
    if rounding in _ROUNDINGS_WITH_LIMITS[policy.e8m0_limits]:
        return policy
    silent = Outcome.UNSPECIFIED
    return replace(
        policy, e8m0_zero=silent, e8m0_underflow=silent, e8m0_overflow=silent, e8m0_infinity=silent
    )


def _either(near: Expected, far: Expected) -> Expected:
    """Change `near` so that it allows the answers of `far` too."""
    left_open = far.match == Match.UNSPECIFIED
    either = differ(near, far) & ~left_open
    near.match[either] = Match.EITHER
    near.other[either] = far.bits[either]
    near.match[left_open] = Match.UNSPECIFIED
    near.bits[left_open] = 0
    return near


def saturates(target: Format, policy: Policy) -> bool:
    """Whether finite overflow gives the largest value."""
    overflow, _ = _overflow_outcomes(target, policy)
    if overflow in (Outcome.IEEE, Outcome.NAN):
        return target.is_float and not target.has_nan
    return overflow is Outcome.SATURATE


def _overflow_outcomes(target: Format, policy: Policy) -> tuple[Outcome, Outcome]:
    """What finite overflow gives, and what Inf gives."""
    if not target.is_narrow:
        return policy.wide_overflow, Outcome.IEEE
    if target.has_zero:
        return policy.overflow, policy.infinity
    if policy.e8m0_infinity is Outcome.AS_OVERFLOW:
        return policy.e8m0_overflow, policy.e8m0_overflow
    return policy.e8m0_overflow, policy.e8m0_infinity


def _finish(value: Exact, magnitude: Bits, tiny: Mask, target: Format, policy: Policy) -> Expected:
    """Give rounded magnitudes their signs, and apply the policy where the target lacks a value."""
    negative, code = value.negative, target.dtype.type
    if policy.flush_outputs is not Flush.NEVER:
        magnitude = magnitude * ~flushed(magnitude, tiny, target, policy)
    zero_has_sign = target.has_negative_zero and policy.signed_zero is not False
    keeps_sign = negative if zero_has_sign else negative & (magnitude != 0)
    bits = magnitude.astype(target.dtype) | keeps_sign * code(target.sign_mask)
    answer = Expected(bits, np.zeros(len(bits), np.uint8), np.zeros_like(bits))

    def give(where: Mask, outcome: Outcome) -> None:
        (rows,) = where.nonzero()
        if len(rows):
            if_positive, if_negative, match = _outcome_codes(outcome, target, policy)
            answer.bits[rows] = np.where(negative[rows], code(if_negative), code(if_positive))
            answer.match[rows] = match

    # A later rule wins over an earlier one.
    overflow, infinity = _overflow_outcomes(target, policy)
    give(magnitude > target.largest, overflow)
    give(value.kind == INFINITE, infinity)
    if not target.has_zero:
        give(tiny, policy.e8m0_underflow)
        give(value.kind == ZERO, policy.e8m0_zero)
    if not target.signed and policy.negative is not Outcome.MAGNITUDE:
        give(*_negatives(value, magnitude, target, policy.negative))
    is_nan = value.kind == NAN
    give(is_nan, Outcome.NAN if target.has_nan else policy.nan)
    if policy.nan_bits is not None:
        answer.bits[is_nan], answer.match[is_nan] = policy.nan_bits, Match.EXACT
    give(value.kind == UNKNOWN, Outcome.UNSPECIFIED)
    if policy.canonical_nan is not None:
        gives_nan = target.nans.holds(answer.bits)
        answer.bits[gives_nan], answer.match[gives_nan] = policy.canonical_nan, Match.EXACT
    return answer


def _negatives(
    value: Exact, magnitude: Bits, target: Format, outcome: Outcome
) -> tuple[Mask, Outcome]:
    """The inputs that an unsigned format lacks for their sign, and what they give."""
    if outcome not in (Outcome.NAN, Outcome.NAN_AFTER_ROUNDING):
        return value.negative, outcome
    if not target.has_zero:
        return value.negative, Outcome.NAN
    is_zero = value.kind == ZERO
    if outcome is Outcome.NAN_AFTER_ROUNDING:
        is_zero |= (value.kind == FINITE) & (magnitude == 0)
    # In a format without NaN, Outcome.NAN gives the largest value, which no negative input should.
    return value.negative & ~is_zero, Outcome.NAN if target.has_nan else Outcome.UNSPECIFIED


def _outcome_codes(outcome: Outcome, target: Format, policy: Policy) -> tuple[int, int, Match]:
    """The bits for a positive input, the bits for a negative one, and how they are matched."""
    sign, largest, nan = target.sign_mask, target.largest, target.canonical_nan
    if outcome is Outcome.INFINITY:
        outcome = Outcome.IEEE if target.has_infinity else Outcome.UNSPECIFIED
    if outcome is Outcome.IEEE:
        if target.has_infinity:
            return largest + 1, (largest + 1) | sign, Match.EXACT
        if target.has_nan and target.has_negative_zero and policy.signed_overflow_nan:
            return nan, nan | sign, Match.EXACT
        outcome = Outcome.NAN
    if outcome is Outcome.NAN and not target.has_nan:
        outcome = Outcome.SATURATE
    negative_zero = target.negative_zero
    return {
        Outcome.UNSPECIFIED: (0, 0, Match.UNSPECIFIED),
        Outcome.NAN: (nan, nan, Match.ANY_NAN),
        Outcome.SATURATE: (largest, largest | sign, Match.EXACT),
        Outcome.POSITIVE_MAX: (largest, largest, Match.EXACT),
        Outcome.ZERO: (0, 0, Match.EXACT),
        Outcome.NEGATIVE_ZERO: (negative_zero, negative_zero, Match.EXACT),
        Outcome.OPPOSITE_ZERO: (negative_zero, 0, Match.EXACT),
    }[outcome]
