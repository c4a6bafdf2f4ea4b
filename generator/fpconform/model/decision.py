"""Decides which of its two neighbours each value rounds to. `encode` and `explain` both ask."""

from dataclasses import dataclass, replace

import numpy as np

from fpconform.harness.arrays import Bits, Mask
from fpconform.model.exact import Exact
from fpconform.model.formats import F32, Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import AS_DROPPED, E8m0Rounding, Flush, Outcome, SeedRule
from fpconform.model.rounding import (
    NEAREST,
    SEED_BITS,
    Position,
    Rounding,
    SeedField,
    locate,
    rounds_away,
)


@dataclass(frozen=True, eq=False)
class Decision:
    """How values round, before any rule for overflow, Inf or NaN."""

    value: Exact
    """The values that are rounded: without their sign, if the policy drops it."""

    position: Position

    rounding: Rounding
    """The rounding that applies. Into E8M0 the policy may replace the one that was asked for."""

    away: Mask
    """Where the value must take the neighbour farther from zero."""

    either: Mask
    """Where stochastic rounding may take either neighbour."""

    unspecified: Mask
    """Where the policy does not say how the value rounds."""

    least_seed: Bits | None = None
    """For stochastic rounding, the least value of the seed's field that rounds away from zero."""

    @property
    def magnitude(self) -> Bits:
        """The chosen neighbour's magnitude: the one nearer zero, where either will do."""
        chosen: Bits = self.position.below + self.away * self.position.step
        return chosen


def decide(
    value: Exact, target: Format, policy: Policy, rounding: Rounding, seed: Bits | None = None
) -> Decision:
    decision = _between_neighbours(value, target, policy, rounding, seed)
    if not (target.has_gap and policy.flush_outputs is Flush.AFTER_ROUNDING):
        return decision
    # With no subnormals to round to, a unit that flushes rounds to its full precision first.
    precise = _between_neighbours(value, target.deeper(), policy, rounding, seed)
    tiny = decision.position.tiny
    is_close = precise.position.below + 1 == least_normal_in_deeper(target)
    away = np.where(tiny, precise.away & is_close, decision.away)
    either = np.where(tiny, precise.either & is_close, decision.either)
    return replace(decision, away=away, either=either)


def least_normal_in_deeper(target: Format) -> int:
    """The magnitude that the least normal value has in `target.deeper()`."""
    return target.least_normal + (1 << target.mantissa_bits)


def _between_neighbours(
    value: Exact, target: Format, policy: Policy, rounding: Rounding, seed: Bits | None
) -> Decision:
    nowhere = np.zeros_like(value.negative)
    if not target.signed and policy.negative is Outcome.MAGNITUDE:
        value = replace(value, negative=nowhere)
    position = locate(value, target)

    unspecified = nowhere
    if not target.has_zero:
        if _leaves_open(policy.e8m0_rounding, rounding):
            unspecified = position.inexact
        elif policy.e8m0_rounding is E8m0Rounding.TIES_UP and rounding is Rounding.NEAREST_EVEN:
            rounding = Rounding.NEAREST_AWAY

    if rounding is not Rounding.STOCHASTIC:
        away = rounds_away(position, rounding, value.negative)
        return Decision(value, position, rounding, away, nowhere, unspecified)

    assert seed is not None
    field = seed_field(target, policy)
    least_seed = field.threshold(position)
    either = _free_of_the_seed(position, policy.seed_rule)
    away = ((seed & field.mask) >= least_seed) & ~either
    return Decision(value, position, rounding, away, either, unspecified, least_seed)


def seed_field(target: Format, policy: Policy) -> SeedField:
    width = F32.mantissa_bits - target.mantissa_bits
    if policy.seed_bits != AS_DROPPED:
        width = int(policy.seed_bits)
    return SeedField(width, 0 if policy.seed_rule is SeedRule.LOW_BITS else SEED_BITS - width)


def _leaves_open(rule: E8m0Rounding, rounding: Rounding) -> bool:
    if rule is E8m0Rounding.DIRECTED_ONLY:
        return rounding in NEAREST
    return rule is E8m0Rounding.UNSPECIFIED


def _free_of_the_seed(position: Position, rule: SeedRule) -> Mask:
    match rule:
        case SeedRule.EITHER:
            return position.inexact
        case SeedRule.TOP_BITS_IF_NORMAL:
            return position.inexact & position.tiny
        case SeedRule.TOP_BITS | SeedRule.LOW_BITS:
            return np.zeros_like(position.tiny)
