"""Rounds exact values into a format, and applies a policy to those that do not fit."""

from dataclasses import replace

import numpy as np

from fpconform.harness.answers import Expected, Match, differ
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.exact import INFINITE, NAN, UNKNOWN, ZERO, Exact
from fpconform.model.formats import Format
from fpconform.model.policy import (
    E8m0Limits,
    E8m0OverflowTest,
    E8m0Rounding,
    Outcome,
    Policy,
    SeedRule,
)
from fpconform.model.rounding import (
    NEAREST,
    Position,
    Rounding,
    locate,
    rounds_away,
    seed_threshold,
    truncates,
)

_LIMITS_HOLD = {
    E8m0Limits.ALWAYS: tuple(Rounding),
    E8m0Limits.UPWARD: (Rounding.UPWARD,),
    E8m0Limits.NEAREST: NEAREST,
}


def encode(
    value: Exact, target: Format, policy: Policy, rounding: Rounding, seed: Bits | None = None
) -> Expected:
    """Round once into `target`. Underflow keeps the sign where the target has a -0."""
    if not target.signed and policy.negative is Outcome.MAGNITUDE:
        value = replace(value, negative=np.zeros_like(value.negative))
    position = locate(value, target)
    if not target.has_zero:
        value, policy = _e8m0_range(value, position, target, policy, rounding)
        value, rounding = _into_e8m0(value, position, policy.e8m0_rounding, rounding)
    if rounding is Rounding.STOCHASTIC:
        assert seed is not None
        return _stochastic(value, position, target, policy, seed)

    # Round before testing for overflow: 464 is a tie that rounds down to 448 (OFP8 1.0, 5.2.1).
    magnitude = position.below + rounds_away(position, rounding, value.negative)
    if rounding not in NEAREST and _stops_at_largest(target, policy):
        # As in IEEE 754, rounding toward zero stops at the largest value.
        stops = truncates(rounding, value.negative)
        magnitude[stops & (magnitude > target.largest)] = target.largest
    return _finish(value, magnitude, position.tiny, target, policy)


def _stops_at_largest(target: Format, policy: Policy) -> bool:
    if not target.has_zero and policy.e8m0_overflow_test is not E8m0OverflowTest.IEEE:
        return False
    return _overflow_outcomes(target, policy)[0] is not Outcome.UNSPECIFIED


def _e8m0_range(
    value: Exact, position: Position, target: Format, policy: Policy, rounding: Rounding
) -> tuple[Exact, Policy]:
    if policy.e8m0_overflow_test is E8m0OverflowTest.UNROUNDED:
        over = position.below + (position.fraction != 0) > target.largest
        value = replace(value, kind=np.where(over, INFINITE, value.kind))
    if rounding not in _LIMITS_HOLD[policy.e8m0_limits]:
        silent = Outcome.UNSPECIFIED
        policy = replace(policy, e8m0_zero=silent, e8m0_underflow=silent, e8m0_overflow=silent)
    return value, policy


def _into_e8m0(
    value: Exact, position: Position, rule: E8m0Rounding, rounding: Rounding
) -> tuple[Exact, Rounding]:
    if rule is E8m0Rounding.TIES_UP and rounding is Rounding.NEAREST_EVEN:
        return value, Rounding.NEAREST_AWAY
    if rule is E8m0Rounding.UNSPECIFIED or (
        rule is E8m0Rounding.DIRECTED_ONLY and rounding in NEAREST
    ):
        value = replace(value, kind=np.where(position.fraction != 0, UNKNOWN, value.kind))
    return value, rounding


def _stochastic(
    value: Exact, position: Position, target: Format, policy: Policy, seed: Bits
) -> Expected:
    inexact = position.fraction != 0
    seeded = seed >= seed_threshold(position, target)
    free = (
        inexact
        & {
            SeedRule.EITHER: np.True_,
            SeedRule.TOP_BITS: np.False_,
            SeedRule.TOP_BITS_IF_NORMAL: position.tiny,
        }[policy.seed_rule]
    )
    near = _finish(value, position.below + (seeded & ~free), position.tiny, target, policy)
    far = _finish(value, position.below + (seeded | free), position.tiny, target, policy)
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
        return not target.has_nan
    return overflow is Outcome.SATURATE


def _overflow_outcomes(target: Format, policy: Policy) -> tuple[Outcome, Outcome]:
    """What finite overflow gives, and what Inf gives."""
    if not target.is_narrow:
        return policy.wide_overflow, Outcome.IEEE
    if not target.has_zero:
        return policy.e8m0_overflow, policy.e8m0_overflow
    return policy.overflow, policy.infinity


def _finish(value: Exact, magnitude: Bits, tiny: Mask, target: Format, policy: Policy) -> Expected:
    negative = value.negative
    keeps_sign = negative if target.has_negative_zero else negative & (magnitude != 0)
    bits = magnitude.astype(target.dtype) | keeps_sign * target.dtype.type(target.sign_mask)
    answer = Expected(bits, np.zeros(len(bits), np.uint8), np.zeros_like(bits))

    def give(where: Mask, outcome: Outcome) -> None:
        (rows,) = where.nonzero()
        if len(rows):
            reply = _reply(outcome, target, policy)
            answer.bits[rows] = np.array(reply[:2], target.dtype)[negative[rows].view(np.uint8)]
            answer.match[rows] = reply[2]

    # A later rule wins over an earlier one.
    overflow, infinity = _overflow_outcomes(target, policy)
    give(magnitude > target.largest, overflow)
    give(value.kind == INFINITE, infinity)
    if not target.has_zero:
        give(tiny, policy.e8m0_underflow)
        give(value.kind == ZERO, policy.e8m0_zero)
    if not target.signed and policy.negative is not Outcome.MAGNITUDE:
        give(*_negatives(value, target, policy.negative))
    is_nan = value.kind == NAN
    give(is_nan, Outcome.NAN if target.has_nan else policy.nan)
    if policy.nan_bits is not None:
        answer.bits[is_nan], answer.match[is_nan] = policy.nan_bits, Match.EXACT
    give(value.kind == UNKNOWN, Outcome.UNSPECIFIED)
    return answer


def _negatives(value: Exact, target: Format, outcome: Outcome) -> tuple[Mask, Outcome]:
    """The inputs that an unsigned format lacks for their sign, and what they give."""
    if outcome is not Outcome.NAN or not target.has_zero:
        return value.negative, outcome
    # -0 is zero here. The largest value, which elsewhere stands in for NaN, would be absurd.
    return value.negative & (value.kind != ZERO), outcome if target.has_nan else Outcome.UNSPECIFIED


def _reply(outcome: Outcome, target: Format, policy: Policy) -> tuple[int, int, Match]:
    """The bits for a positive input, the bits for a negative one, and how they are matched."""
    sign, largest, nan = target.sign_mask, target.largest, target.canonical_nan
    if outcome is Outcome.IEEE:
        if target.has_infinity:
            return largest + 1, largest + 1 | sign, Match.EXACT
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
