"""The steps of one conversion: its scaling, its neighbours and its rounding decision."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

from fpconform.harness.arrays import Operands
from fpconform.model.conversion import Conversion, exponent_field, rounded
from fpconform.model.decision import Decision, decide
from fpconform.model.encode import flushed
from fpconform.model.exact import FINITE, decode, over_power
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.numbers import Number, grid_value, value_of
from fpconform.model.policy.choices import ScaleUse, Scaling
from fpconform.model.rounding import Rounding


class ScalingStep(NamedTuple):
    label: str
    what: str
    value: Number


class Choice(Enum):
    """The neighbour that a value takes. The inner one is nearer zero."""

    INNER = "inner"
    OUTER = "outer"
    EITHER = "either"
    OPEN = "open"


@dataclass(frozen=True)
class RoundingStep:
    """The rounding of a value between two magnitudes. The outer one may be past the largest."""

    negative: bool
    inner: int
    way: Fraction
    """How far the value is from the inner magnitude to the outer: from 0, and less than 1."""

    rounding: Rounding
    choice: Choice
    least_seed: int | None
    """The least seed that takes the outer magnitude, if the seed decides."""

    flushed: bool
    """Whether the result then becomes zero."""

    @property
    def outer(self) -> int:
        return self.inner + 1


def scaling_steps(conversion: Conversion, operands: Operands) -> Iterator[ScalingStep]:
    """The steps before rounding. The last one gives the value that is rounded into the target."""
    x, scale = operands["x"], operands.get("scale")
    last = Number.of(conversion.value(x, scale))
    if (read := Number.of(conversion.read(x))) != value_of(conversion.source, int(x[0])):
        yield ScalingStep("flushed", "x is subnormal", read)
    if conversion.relu:
        yield ScalingStep("clamped", "relu(x)", last)
    if scale is None:
        return
    multiplies = conversion.scale_use is ScaleUse.MULTIPLY
    if conversion.policy.scaling is Scaling.EXACT:
        yield ScalingStep("scaled", f"x {'*' if multiplies else '/'} scale, exactly", last)
        return
    value = conversion.read(x)
    code = scale if conversion.scale_format == F8E8M0FNU else exponent_field(scale)
    wide = conversion.target if multiplies else conversion.source
    power = rounded(decode(F8E8M0FNU, code), wide)
    if multiplies:
        yield ScalingStep("scaled", f"x in {wide.name}", Number.of(rounded(value, wide)))
        yield ScalingStep("scaled", f"scale in {wide.name}", Number.of(power))
        yield ScalingStep("scaled", "their product", last)
    else:
        yield ScalingStep("scaled", f"scale in {wide.name}", Number.of(power))
        yield ScalingStep("scaled", "x over that", Number.of(over_power(value, power)))
        yield ScalingStep("scaled", f"rounded to {wide.name}", last)


def rounding_step(conversion: Conversion, operands: Operands) -> RoundingStep | None:
    """The model's decision, or None if the value is special or outside the target's range."""
    target = conversion.target
    value = conversion.value(operands["x"], operands.get("scale"))
    decision = decide(value, target, conversion.policy, conversion.rounding, operands.get("seed"))
    kind, negative, size = Number.of(decision.value)
    if kind != FINITE or (negative and not target.signed):
        return None
    if not grid_value(target, 0) <= size < grid_value(target, target.largest + 1):
        return None
    inner = int(decision.position.below[0])
    low, high = grid_value(target, inner), grid_value(target, inner + 1)
    way = (size - low) / (high - low)
    choice = _choice(decision)
    least_seed = None
    if decision.least_seed is not None and choice in (Choice.INNER, Choice.OUTER):
        least_seed = int(decision.least_seed[0])
    position = decision.position
    is_flushed = flushed(position.below + decision.away, position.tiny, target, conversion.policy)
    return RoundingStep(
        negative, inner, way, decision.rounding, choice, least_seed, bool(is_flushed[0])
    )


def _choice(decision: Decision) -> Choice:
    if decision.unspecified[0]:
        return Choice.OPEN
    if decision.either[0]:
        return Choice.EITHER
    return Choice.OUTER if decision.away[0] else Choice.INNER
