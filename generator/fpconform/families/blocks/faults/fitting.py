"""Faults in a block's scale whose parameters are read off the backend's answers."""

from collections.abc import Iterator
from functools import partial
from statistics import mode
from typing import NamedTuple

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis, fitted
from fpconform.families.blocks import nvfp4
from fpconform.families.blocks.mx import ScaleRecipe
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.decimals import floats
from fpconform.model.exact import FINITE, POINT, decode
from fpconform.model.formats import F8E4M3FN, F8E8M0FNU, F32

_MOST_DIGITS = 4


def _is_telling(seen: Evidence) -> Mask:
    """The scales that come from a number, and that no clamp has changed."""
    telling: Mask = (seen.value.kind == FINITE) & (seen.got > 0) & (seen.got < F8E8M0FNU.largest)
    return telling


def _with_codes(seen: Evidence, codes: Bits) -> Expected:
    """At the bottom of the range, where the rules' own roundings differ, a right scale fits too."""
    is_claimed = (seen.value.kind == FINITE) & (seen.wrong | (seen.right.bits > 1))
    return seen.right_except(is_claimed, np.clip(codes, 0, F8E8M0FNU.largest))


def _own_codes(recipe: ScaleRecipe, seen: Evidence) -> Bits:
    codes: Bits = recipe.rule(seen.value, seen.case.target) + F8E8M0FNU.bias
    return codes


def _fit_offset(recipe: ScaleRecipe, seen: Evidence) -> int | None:
    offsets = (seen.got - _own_codes(recipe, seen))[_is_telling(seen)]
    commonest: int = mode(offsets.tolist()) if len(offsets) else 0
    return commonest or None


def _with_offset(recipe: ScaleRecipe, offset: int, seen: Evidence) -> Expected:
    return _with_codes(seen, _own_codes(recipe, seen) + offset)


class _Rule(NamedTuple):
    """`floor` with an offset, and one more for the mantissas from some threshold on."""

    offset: int

    below: float = 2
    above: float = 2
    """The two tested mantissas between which the threshold lies. 2 if there is none."""

    spacing: float = 0
    """The distance between neighbouring mantissas of the source."""

    def __str__(self) -> str:
        if self.below == self.above:
            return f"2^{self.offset} times floor's"
        step = f"between mantissas of {self.below:.9g} and {self.above:.9g}"
        if self.above - self.below == self.spacing:
            # Of two neighbours, the even one is the number that someone wrote.
            if self.above / self.spacing % 2 == 0:
                step = f"at a mantissa of {self.above:.9g}"
            else:
                step = f"just over a mantissa of {self.below:.9g}"
        offset = f", and is 2^{self.offset} times floor's below that" if self.offset else ""
        return f"it steps up {step}{offset}"


def _floor_codes(seen: Evidence) -> Bits:
    codes: Bits = seen.value.exponent - seen.case.target.largest_exponent + F8E8M0FNU.bias
    return codes


def _mantissas(seen: Evidence) -> Bits:
    return np.ldexp(seen.value.significand.astype(np.float64), -POINT)


def _fit_rule(seen: Evidence) -> _Rule | None:
    telling = _is_telling(seen)
    mantissas, offsets = _mantissas(seen)[telling], (seen.got - _floor_codes(seen))[telling]
    tested = np.unique(mantissas).tolist()
    if not tested:
        return None
    commonest = [mode(offsets[mantissas == mantissa].tolist()) for mantissa in tested]
    if commonest[0] + 1 not in commonest:
        return _Rule(commonest[0])
    step = commonest.index(commonest[0] + 1)
    return _Rule(commonest[0], tested[step - 1], tested[step], 2.0**-seen.case.source.mantissa_bits)


def _by_rule(rule: _Rule, seen: Evidence) -> Expected:
    return _with_codes(seen, _floor_codes(seen) + rule.offset + (_mantissas(seen) >= rule.above))


def mx_faults(recipe: ScaleRecipe) -> Iterator[Hypothesis]:
    yield fitted(
        "the scale is",
        partial(_fit_offset, recipe),
        partial(_with_offset, recipe),
        "2^{} times the right one".format,
        moves_elements=True,
    )
    yield fitted("another scale rule:", _fit_rule, _by_rule, str, moves_elements=True)


def _with_divisor(divisor: float, seen: Evidence) -> Expected:
    """Another divisor does to a scale what another tensor scale would."""
    given = floats(decode(F32, seen.rows["tensor_scale"]))
    with np.errstate(all="ignore"):
        changed = (given * divisor / nvfp4.LARGEST_ELEMENT).astype(np.float32)
    return seen.evaluate(tensor_scale=changed.view(np.uint32))


def _fit_divisor(seen: Evidence) -> float | None:
    """The divisor with the fewest digits, among those that fit best."""
    wanted = floats(nvfp4.scale_value(seen.case, **seen.operands)) * nvfp4.LARGEST_ELEMENT
    is_normal = (seen.got > nvfp4.LEAST_SCALE_CODE) & (seen.got < F8E4M3FN.largest)
    divisors = (wanted / floats(decode(F8E4M3FN, seen.got)).clip(min=2.0**-9))[is_normal]
    if not (len(divisors) and 0 < (median := np.median(divisors)) < np.inf):
        return None
    short = [float(f"{median:.{digits}g}") for digits in range(1, _MOST_DIGITS + 1)]
    return min(short, key=lambda divisor: seen.rejected_by(_with_divisor(divisor, seen)).sum())


def nvfp4_divisor() -> Hypothesis:
    kind = "the scale is the maximum over"
    return fitted(kind, _fit_divisor, _with_divisor, "{:g}".format, moves_elements=True)
