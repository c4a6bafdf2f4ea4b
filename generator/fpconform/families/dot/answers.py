"""What a sum may come to: its exact value, or any within a bound. docs/families/dot.md has both."""

from typing import NamedTuple

import numpy as np

from fpconform.families.dot.factors import Factors
from fpconform.families.dot.sums import Pairs, Sums, factors_in_range
from fpconform.families.dot.switches import DotSwitches
from fpconform.harness.answers import Expected, Match, differ, put, reshape, take
from fpconform.harness.arrays import Bits, Mask, Reals
from fpconform.model.cases import Case
from fpconform.model.conversion import in_chunks
from fpconform.model.encode import encode
from fpconform.model.exact import decode
from fpconform.model.formats import F32, F64, Format
from fpconform.model.policy import Policy
from fpconform.model.zeros import with_open_zeros

_FEWEST_SCALED_TOGETHER = 16  # In elements along K. No unit's step is shorter.
_ROUNDINGS_OF_SCALES = 4  # Each scale may be rounded, and so may each product with one.
_MARGIN = 1 + 2.0**-20  # Widens a bound by far more than the model's own f64 sums lose.


class Scaling(NamedTuple):
    """The scales that are no powers of two."""

    where: Mask | bool = False
    """The results that have such a scale."""

    blocks: int = 0
    """The number of blocks along K. A kernel may rescale its total after each."""

    rounds: bool = False
    """Whether a product with such a scale may be inexact."""


def half_widths(sums: Sums, length: int, switches: DotSwitches, scaling: Scaling) -> Reals:
    """How far a sum of `length` terms may be off, before its last rounding. Inf: any distance."""
    precision = switches.accumulator_bits
    losses = sums.terms.astype(np.float64)
    if not switches.exact_sums:
        losses[losses > 0] = length
    scalings = np.minimum(losses, -(-length // _FEWEST_SCALED_TOGETHER)) + scaling.blocks
    share = (losses + scalings * scaling.where) * 2.0 ** (1 - precision)
    is_rounded = scaling.where & scaling.rounds
    of_scales = ((1 + 2.0**-switches.scaled_bits) ** _ROUNDINGS_OF_SCALES - 1) * is_rounded
    half = np.full(share.shape, np.inf)
    np.divide(share * sums.reach + of_scales * sums.total, 1 - share, out=half, where=share < 1)

    fits = np.maximum(sums.total, sums.reach) * sums.fineness < 2.0**precision
    half[(fits & switches.exact_sums & np.logical_not(is_rounded)) | (sums.terms == 0)] = 0
    return half * _MARGIN


def sum_answers(
    case: Case,
    pairs: Pairs,
    sides: tuple[Factors, Factors],
    sums: Sums,
    switches: DotSwitches,
    scaling: Scaling,
) -> Expected:
    half = half_widths(sums, sides[0].value.shape[1], switches, scaling)
    is_finite = sums.special == 0
    half[~is_finite] = 0  # Beside Inf, the finite terms need only stay in range.

    kind = range_format(case)
    has_answer = sums.fineness <= 2.0**-kind.least_exponent
    has_answer &= sums.total + half < 2.0 ** (kind.largest_exponent + 1)
    has_answer &= 2 * half <= sums.total
    if not switches.full_scale_range:
        has_answer = factors_in_range(pairs, *sides, kind, has_answer)
    has_answer = (has_answer | np.isnan(sums.special)) & ~sums.unknown

    answer = _unspecified(case.target, half.size)
    places = np.flatnonzero(has_answer)
    value = np.where(is_finite, sums.value, sums.special)
    put(answer, places, _narrowed(case, value.ravel()[places], half.ravel()[places]))
    return reshape(answer, half.shape)


def range_format(case: Case) -> Format:
    """The format whose normal range holds all that a kernel computes on the way."""
    return F32 if case.target.is_narrow or case.scale_format == F32 else case.target


def storing_policy(case: Case, target: Format) -> Policy:
    """The policy under which a sum is rounded into `target`. A wide result follows IEEE 754."""
    return case.policy if target.is_narrow else Policy()


def _narrowed(case: Case, value: Reals, half: Reals) -> Expected:
    """Rounding keeps the order, so the ends of a range round to the ends of the answer."""
    target, policy = case.target, storing_policy(case, case.target)

    def rounded(values: Reals) -> Expected:
        codes = values.view(np.uint64)
        return in_chunks(
            len(codes), lambda rows: encode(decode(F64, codes[rows]), target, policy, case.rounding)
        )

    answer = with_open_zeros(rounded(value - half), target, policy)
    allow_either_zero(answer, (value == 0) & (half == 0), target)
    ranges = np.flatnonzero(half)
    one_sign = np.abs(value[ranges]) > half[ranges]
    low, high = take(answer, ranges), rounded(value[ranges] + half[ranges])
    put(answer, ranges, _between(target, low, high, one_sign))
    return answer


def allow_either_zero(answer: Expected, where: Mask, target: Format) -> None:
    if target.has_negative_zero:
        answer.bits[where], answer.match[where] = 0, Match.EITHER
        answer.other[where] = target.sign_mask


def _between(target: Format, low: Expected, high: Expected, one_sign: Mask) -> Expected:
    """The range from `low` to `high`. It is unspecified if it holds both numbers and NaN."""

    def is_number(end: Expected) -> Mask:
        return np.asarray((end.match != Match.UNSPECIFIED.value) & ~target.nans.holds(end.bits))

    is_range = is_number(low) & is_number(high)
    has_answer = is_range | (one_sign & ~differ(low, high))
    match: Bits = np.where(is_range, np.uint8(Match.WITHIN), low.match)
    match[~has_answer] = Match.UNSPECIFIED
    return Expected(low.bits * has_answer, match, high.bits * is_range)


def _unspecified(target: Format, count: int) -> Expected:
    match = np.full(count, Match.UNSPECIFIED, np.uint8)
    return Expected(np.zeros(count, target.dtype), match, np.zeros(count, target.dtype))
