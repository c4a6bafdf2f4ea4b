"""The steps of one conversion: its scaling, its neighbours and its rounding decision."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from fpconform.explain.terminal import Line, code_text
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion, exponent_field, rounded
from fpconform.model.decision import Decision, decide, seed_field
from fpconform.model.encode import encode, flushed
from fpconform.model.exact import FINITE, INFINITE, NAN, UNKNOWN, ZERO, Exact, decode, over_power
from fpconform.model.formats import F8E8M0FNU, Format
from fpconform.model.numbers import Number, exact_text, grid_value, value_of
from fpconform.model.policy.choices import Flush, ScaleUse, Scaling
from fpconform.model.rounding import NEAREST, Rounding, truncates

_TIE = Fraction(1, 2)


def scaling_lines(conversion: Conversion, operands: Operands) -> Iterator[Line]:
    """The steps before rounding. The last one gives the value that is rounded into the target."""
    x, scale = operands["x"], operands.get("scale")
    value, last = conversion.read(x), Number.of(conversion.value(x, scale))
    if Number.of(value) != value_of(conversion.source, int(x[0])):
        yield "flushed", f"x is subnormal: {Number.of(value)}"
    if conversion.relu:
        yield "clamped", f"relu(x): {last}"
    if scale is None:
        return
    multiplies = conversion.scale_use is ScaleUse.MULTIPLY
    if conversion.policy.scaling is Scaling.EXACT:
        yield "scaled", f"x {'*' if multiplies else '/'} scale, exactly: {last}"
        return
    code = scale if conversion.scale_format == F8E8M0FNU else exponent_field(scale)
    wide = conversion.target if multiplies else conversion.source
    power = rounded(decode(F8E8M0FNU, code), wide)
    if multiplies:
        yield "scaled", f"x in {wide.name}: {Number.of(rounded(value, wide))}"
        yield "scaled", f"scale in {wide.name}: {Number.of(power)}"
        yield "scaled", f"their product: {last}"
    else:
        yield "scaled", f"scale in {wide.name}: {Number.of(power)}"
        yield "scaled", f"x over that: {Number.of(over_power(value, power))}"
        yield "scaled", f"rounded to {wide.name}: {last}"


def rounding_lines(
    case: Case, conversion: Conversion, exact: Exact, operands: Operands
) -> Iterator[Line]:
    """How the conversion rounds an exact value."""
    target, value = case.target, Number.of(exact)
    if not target.is_float:
        whole = encode(exact, conversion.target, conversion.policy, conversion.rounding)
        yield "rounding", _to_integer(case, value, whole)
        return
    answer = conversion.encode(exact, operands.get("seed"))
    decision = decide(exact, target, conversion.policy, conversion.rounding, operands.get("seed"))
    if not _has_neighbours(Number.of(decision.value), target):
        yield "rounding", _without_neighbours(value, target)
        if _stopped(case, value, answer):
            yield "rounding", f"{case.rounding.value} goes toward zero here, so it stops there"
        return
    yield from _between_neighbours(case, operands, decision)
    position = decision.position
    if flushed(decision.magnitude, position.tiny, target, conversion.policy)[0]:
        yield "flushed", "it is under the least normal value, so it becomes zero"


def _to_integer(case: Case, value: Number, answer: Expected) -> str:
    if answer.match[0] == Match.UNSPECIFIED:
        return f"{value} is out of the range of {case.conversion.target.name}"
    if value.size.denominator == 1:
        return f"none: {value} is whole"
    return f"{case.rounding.value} takes {value_of(case.conversion.target, int(answer.bits[0]))}"


def _has_neighbours(value: Number, target: Format) -> bool:
    """Whether the value lies between two codes. The outer may be one step past the largest."""
    if value.kind != FINITE or (value.negative and not target.signed):
        return False
    return grid_value(target, 0) <= value.size < grid_value(target, target.largest + 1)


def _stopped(case: Case, value: Number, answer: Expected) -> bool:
    """Whether a directed rounding has kept a finite value from overflowing."""
    inward = bool(truncates(case.rounding, np.array([value.negative]))[0])
    inward |= case.rounding is Rounding.TO_ODD and case.target.largest % 2 == 1
    at_largest = int(answer.bits[0]) & case.target.magnitude_mask == case.target.largest
    gives_value = case.layout.result_format == case.target
    return value.kind == FINITE and inward and at_largest and gives_value


def _between_neighbours(case: Case, operands: Operands, decision: Decision) -> Iterator[Line]:
    target, value = case.target, Number.of(decision.value)
    below = int(decision.position.below[0])
    above = int((decision.position.below + decision.position.step)[0])
    inner = _neighbour(target, value.negative, below)
    outer = _neighbour(target, value.negative, above)
    low, high = grid_value(target, below), grid_value(target, above)
    way = (value.size - low) / (high - low)
    if not way:
        yield "rounding", f"none: {inner} is exact"
        return
    yield "neighbours", f"{inner} and {outer}"
    has_sticky_bit = decision.value.significand[0] & 1
    is_endless = has_sticky_bit or way.denominator.bit_count() > 1
    share = f"about {float(way):.12g}" if is_endless else exact_text(way)
    yield "position", "halfway: a tie" if way == _TIE else f"{share} of the way"
    in_gap = target.has_gap and decision.position.tiny[0]
    if in_gap and case.policy.flush_outputs is Flush.AFTER_ROUNDING and not decision.either[0]:
        found = outer if decision.away[0] else "less than the least normal value"
        yield "rounding", f"to full precision, with no limit on the exponent, it is {found}"
    elif decision.unspecified[0]:
        yield "rounding", "the profile does not say which"
    elif decision.either[0]:
        yield "rounding", "stochastic rounding may take either, whatever the seed"
    elif decision.away[0]:
        overflow = ": overflow" if below == target.largest else ""
        yield "rounding", f"{_reason(case, operands, decision, way)} {outer}{overflow}"
    else:
        yield "rounding", f"{_reason(case, operands, decision, way)} {inner}"


def _reason(case: Case, operands: Operands, decision: Decision, way: Fraction) -> str:
    """The words before the chosen neighbour, which say why it was chosen."""
    if decision.least_seed is not None:
        least_seed, field = int(decision.least_seed[0]), seed_field(case.target, case.policy)
        if least_seed > field.mask:
            seeds = "no seed rounds"
        elif field.shift:
            seeds = f"seeds from {least_seed:#010x} round"
        else:
            seeds = f"seeds whose low {field.width} bits reach {least_seed:#x} round"
        return f"{seeds} away from zero, so seed {operands['seed'][0]:#010x} takes"
    takes = f"{case.rounding.value} takes"
    in_gap = case.target.has_gap and decision.position.tiny[0]
    if decision.rounding is Rounding.TO_ODD:
        return f"{takes} the one that is not zero," if in_gap else f"{takes} the odd code,"
    if decision.rounding not in NEAREST:
        return takes
    if way != _TIE:
        return f"{takes} the nearer,"
    if decision.rounding is Rounding.NEAREST_EVEN:
        return f"{takes} zero," if in_gap else f"{takes} the even code,"
    return f"{takes} the one farther from zero,"


def _neighbour(target: Format, negative: bool, magnitude: int) -> str:
    if magnitude > target.largest:
        return f"{Number.finite(negative, grid_value(target, magnitude))} (past the largest)"
    if not negative:
        return code_text(target, magnitude)
    return code_text(target, magnitude | target.sign_mask if magnitude else target.negative_zero)


def _without_neighbours(value: Number, target: Format) -> str:
    lacked = f"none: {value}, which {target.name} lacks"
    if value.kind == UNKNOWN:
        return "none: the scaled value is unspecified"
    if value.kind == NAN:
        return "none: NaN" if target.has_nan else lacked
    if value.negative and not target.signed and value.kind != FINITE:
        return f"none: {value}, and {target.name} has no sign"
    if value.kind == INFINITE:
        return f"none: {value}" if target.has_infinity else lacked
    if value.kind == ZERO:
        held = target.has_negative_zero if value.negative else target.has_zero
        return f"none: {value} is exact" if held else lacked
    if value.size >= grid_value(target, target.largest + 1):
        largest = _neighbour(target, value.negative and target.signed, target.largest)
        return f"overflow: a whole step or more past the largest value, {largest}"
    if value.size < grid_value(target, 0):
        return f"underflow: under the least value, {code_text(target, 0)}"
    return f"none: it is negative, and {target.name} has no sign"
