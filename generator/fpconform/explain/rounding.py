"""The steps of one conversion: its scaling, its neighbours and its rounding decision."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

from fpconform.harness.arrays import Bits, Operands
from fpconform.model.conversion import Conversion, exponent_field, rounded
from fpconform.model.exact import FINITE, decode, over_power
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.numbers import Number, grid_value
from fpconform.model.policy import E8m0Rounding, Outcome, ScaleUse, Scaling, SeedRule
from fpconform.model.rounding import NEAREST, Rounding, locate, rounds_away, seed_threshold


class ScalingStep(NamedTuple):
    what: str
    value: Number


class Choice(Enum):
    INNER = "inner"
    OUTER = "outer"
    EITHER = "either"
    OPEN = "open"


@dataclass(frozen=True)
class Decision:
    """A value between the magnitudes `inner` and `inner + 1`. That may be past the largest."""

    negative: bool
    inner: int
    way: Fraction
    """How far along the value is, from 0 up to but not including 1."""

    rounding: Rounding
    choice: Choice
    threshold: int | None = None
    """The least seed that takes the outer one."""


def scaling_steps(conversion: Conversion, operands: Operands) -> Iterator[ScalingStep]:
    """The last one gives the value that is rounded into the target."""
    x, scale = operands["x"], operands.get("scale")
    last = Number.of(conversion.value(x, scale))
    if conversion.relu:
        yield ScalingStep("relu(x)", last)
    if scale is None:
        return
    value = decode(conversion.source, x)
    power = decode(
        F8E8M0FNU, scale if conversion.scale_format == F8E8M0FNU else exponent_field(scale)
    )
    multiplies = conversion.scale_use is ScaleUse.MULTIPLY
    if conversion.policy.scaling is Scaling.EXACT:
        yield ScalingStep(f"x {'*' if multiplies else '/'} scale, exactly", last)
        return
    wide = conversion.target if multiplies else conversion.source
    if multiplies:
        yield ScalingStep(f"x in {wide.name}", Number.of(rounded(value, wide)))
    yield ScalingStep(f"scale in {wide.name}", Number.of(rounded(power, wide)))
    if multiplies:
        yield ScalingStep("their product", last)
        return
    yield ScalingStep("x over that", Number.of(over_power(value, rounded(power, wide))))
    yield ScalingStep(f"rounded to {wide.name}", last)


def decide(conversion: Conversion, operands: Operands) -> Decision | None:
    """None for a value that has no neighbours: a special one, or one outside the target's grid."""
    target, policy, rounding = conversion.target, conversion.policy, conversion.rounding
    value = conversion.value(operands["x"], operands.get("scale"))
    kind, negative, size = Number.of(value)
    if negative and not target.signed:
        if policy.negative is not Outcome.MAGNITUDE:
            return None
        negative = value.negative[0] = False
    if kind != FINITE or not grid_value(target, 0) <= size < grid_value(target, target.largest + 1):
        return None
    position = locate(value, target)
    inner = int(position.below[0])
    low, high = grid_value(target, inner), grid_value(target, inner + 1)
    way = (size - low) / (high - low)

    def decision(choice: Choice, threshold: int | None = None) -> Decision:
        return Decision(negative, inner, way, rounding, choice, threshold)

    if not way:
        return decision(Choice.INNER)
    if not target.has_zero:
        rule = policy.e8m0_rounding
        if rule is E8m0Rounding.UNSPECIFIED or (
            rule is E8m0Rounding.DIRECTED_ONLY and rounding in NEAREST
        ):
            return decision(Choice.OPEN)
        if rule is E8m0Rounding.TIES_UP and rounding is Rounding.NEAREST_EVEN:
            rounding = Rounding.NEAREST_AWAY
    if rounding is not Rounding.STOCHASTIC:
        return decision(_choice(rounds_away(position, rounding, value.negative)))
    if policy.seed_rule is SeedRule.EITHER or (
        policy.seed_rule is SeedRule.TOP_BITS_IF_NORMAL and position.tiny[0]
    ):
        return decision(Choice.EITHER)
    threshold = seed_threshold(position, target)
    return decision(_choice(operands["seed"] >= threshold), int(threshold[0]))


def _choice(away: Bits) -> Choice:
    return Choice.OUTER if away[0] else Choice.INNER
