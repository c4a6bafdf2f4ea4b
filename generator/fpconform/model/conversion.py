"""The conversion of one element, scaled or not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from fpconform.harness.answers import Expected, Match, join
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.encode import encode, nearest_bits
from fpconform.model.exact import (
    FINITE,
    NAN,
    POINT,
    UNKNOWN,
    ZERO,
    Exact,
    decode,
    is_power_of_two,
    ones,
    over,
    over_power,
    times,
    times_power,
    unknown_where,
)
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import FloatScale, Outcome, ScaleUse, Scaling, SeedRule
from fpconform.model.policy.scope import can_pass_nan_on
from fpconform.model.rounding import Rounding
from fpconform.model.tolerance import near_answers, or_else
from fpconform.model.zeros import with_open_zeros

_CHUNK = 1 << 14  # Keeps the temporaries in cache.
_READS_THE_SIGN_OF_NAN = (Outcome.OPPOSITE_ZERO, Outcome.SATURATE)


@dataclass(frozen=True)
class Conversion:
    source: Format
    target: Format
    policy: Policy
    rounding: Rounding = Rounding.NEAREST_EVEN
    scale_use: ScaleUse = ScaleUse.NONE
    scale_format: Format = F8E8M0FNU
    relu: bool = False  # Whether negative inputs, -0 among them, count as +0.
    any_power: bool = False  # Whether its scale is any power of two that f32 holds, read as it is.

    @property
    def result_format(self) -> Format:
        return self.target

    @property
    def ignored_bits(self) -> int:
        """The bits of a result that are not judged."""
        return 0

    @property
    def widens(self) -> bool:
        return not self.target.is_narrow

    @property
    def is_scaled(self) -> bool:
        return self.scale_use is not ScaleUse.NONE

    @property
    def has_real_scale(self) -> bool:
        """Whether its scale may be other than a power of two."""
        return self.scale_format != F8E8M0FNU and self.policy.float_scale is FloatScale.VALUE

    @property
    def is_stochastic(self) -> bool:
        return self.rounding is Rounding.STOCHASTIC

    @property
    def reads_seed(self) -> bool:
        """Whether the seed changes an answer. It does not where either neighbour is allowed."""
        return self.is_stochastic and self.policy.seed_rule is not SeedRule.EITHER

    def without_seed(self, x: Bits, scale: Bits | None = None) -> Expected:
        """The answers under every seed."""
        assert not self.reads_seed
        return self(x, scale, np.zeros(len(x), np.uint32))

    def __call__(self, x: Bits, scale: Bits | None = None, seed: Bits | None = None) -> Expected:
        """The answers for one-dimensional operands of one length."""

        def answers(rows: slice) -> Expected:
            value = self.value(x[rows], None if scale is None else scale[rows])
            if scale is not None and self._may_round_in_f32:
                return self._through_f32(value, x[rows], scale[rows])
            return self.encode(value, None if seed is None else seed[rows])

        return in_chunks(len(x), answers)

    @property
    def _may_round_in_f32(self) -> bool:
        """Kernels apply a real-valued scale in f32, as it is or by way of its reciprocal."""
        is_real = self.is_scaled and self.has_real_scale and self.policy.scaling is Scaling.EXACT
        return is_real and not self.is_stochastic and self.target.bits <= F32.bits

    def _through_f32(self, value: Exact, x: Bits, scale: Bits) -> Expected:
        target, policy, rounding = self.target, self.policy, self.rounding
        factor = decode(self.scale_format, scale)
        if self.scale_use is ScaleUse.DIVIDE:
            return near_answers(value, target, policy, rounding, exact=is_power_of_two(factor))
        reciprocal = rounded(over(ones(len(x)), factor), F32)
        by_reciprocal = rounded(over(self.read(x), reciprocal), F32)
        has_reciprocal = (factor.kind == FINITE) & (abs(factor.exponent) < -F32.least_exponent)
        answer = encode(value, target, policy, rounding)
        for other in (rounded(value, F32), unknown_where(by_reciprocal, ~has_reciprocal)):
            answer = or_else(answer, encode(other, target, policy, rounding))
        return with_open_zeros(answer, target, policy)

    def encode(self, value: Exact, seed: Bits | None = None) -> Expected:
        """The answers for what `value` returned."""
        answer = encode(value, self.target, self.policy, self.rounding, seed)
        if self.policy.nan_payload and can_pass_nan_on(self):
            rows = (value.kind == NAN) & (answer.match == Match.ANY_NAN.value)
            answer.bits[rows] = _quiet_nans(value, self.target)[rows]
            answer.match[rows] = Match.EXACT
        return with_open_zeros(answer, self.target, self.policy)

    def read(self, x: Bits) -> Exact:
        """The values of the inputs, after flushing."""
        value = decode(self.source, x)
        if not (self.policy.flush_inputs and self.source.is_float):
            return value
        subnormal = (value.kind == FINITE) & (value.exponent < self.source.least_exponent)
        return replace(value, kind=np.where(subnormal, ZERO, value.kind))

    def value(self, x: Bits, scale: Bits | None = None) -> Exact:
        """The exact values, after relu and scaling, that are rounded into the target."""
        value = self.read(x)
        if self.relu:
            zeroed = value.negative & (value.kind != NAN)
            kind = np.where(zeroed, ZERO, value.kind)
            value = replace(value, kind=kind, negative=value.negative & ~zeroed)
        if not self.is_scaled:
            return value
        assert scale is not None
        if self.scale_format == F8E8M0FNU:
            factor = _factor_of_each_code(self).at(scale)
        else:
            factor = self._factor(scale)
        if self.scale_use is ScaleUse.MULTIPLY:
            return self._multiply(value, factor)
        return self._divide(value, factor)

    def _factor(self, scale: Bits) -> Exact:
        """The scale, as the recipe multiplies or divides by it."""
        factor = self._read_scale(scale)
        multiplies = self.scale_use is ScaleUse.MULTIPLY
        if not multiplies and self.policy.narrowing_nan_scale is Outcome.UNSPECIFIED:
            factor = unknown_where(factor, factor.kind == NAN)
        if self.policy.scaling is Scaling.STEPWISE:
            return rounded(factor, self.target if multiplies else self.source)
        return factor

    def _read_scale(self, scale: Bits) -> Exact:
        if self.scale_format == F8E8M0FNU or self.any_power:
            return decode(self.scale_format, scale)
        if self.policy.float_scale is FloatScale.EXPONENT_FIELD:
            return decode(F8E8M0FNU, exponent_field(scale))
        factor = decode(self.scale_format, scale)
        if self.has_real_scale:
            return factor
        in_range = ~factor.negative & (factor.exponent >= F8E8M0FNU.least_exponent)
        has_meaning = (is_power_of_two(factor) & in_range) | (factor.kind == NAN)
        return unknown_where(factor, ~has_meaning)

    def _multiply(self, value: Exact, factor: Exact) -> Exact:
        if self.policy.scaling is Scaling.STEPWISE:
            value = rounded(value, self.target)
        product = times(value, factor) if self.has_real_scale else times_power(value, factor)
        if self.policy.products_beyond_f32:
            return product
        beyond_f32 = (product.kind == FINITE) & (product.exponent > F32.largest_exponent)
        return unknown_where(product, beyond_f32)

    def _divide(self, value: Exact, factor: Exact) -> Exact:
        quotient = over(value, factor) if self.has_real_scale else over_power(value, factor)
        if self.policy.scaling is Scaling.STEPWISE:
            quotient = rounded(quotient, self.source)
        if self.target.has_nan or self.policy.nan not in _READS_THE_SIGN_OF_NAN:
            return quotient
        # IEEE 754 leaves the sign of a quotient's NaN open, so an answer made from it is open too.
        return unknown_where(quotient, quotient.kind == NAN)


@dataclass(frozen=True)
class Elements:
    """The part of an operation whose results each come from one input.

    Intervals of inputs, pictures, trials of seeds and most causes rest on it.
    """

    conversion: Conversion

    operands: Callable[[Operands], Operands]
    """From a call's operands to each result's `x`, `scale` and `seed`, in the results' shape."""

    converts: bool = True
    """False if the results follow a recipe, and `conversion` only says how an input is read."""


@lru_cache(maxsize=16)
def _factor_of_each_code(conversion: Conversion) -> Exact:
    return conversion._factor(F8E8M0FNU.every_code())


def in_chunks(length: int, answers: Callable[[slice], Expected]) -> Expected:
    starts = range(0, max(length, 1), _CHUNK)  # An empty call still needs its types.
    return join([answers(slice(start, start + _CHUNK)) for start in starts])


def _quiet_nans(value: Exact, target: Format) -> Bits:
    payload = (value.significand ^ 1 << POINT) >> (POINT - target.mantissa_bits)
    bits: Bits = payload | target.canonical_nan | value.negative * np.uint64(target.sign_mask)
    return bits


def exponent_field(scale: Bits) -> Bits:
    """The E8M0 code in the exponent field of each f32."""
    return (scale >> F32.mantissa_bits).astype(np.uint8)


def rounded(value: Exact, wide: Format) -> Exact:
    """`value` after IEEE 754's default rounding into a wide format."""
    return unknown_where(decode(wide, nearest_bits(value, wide)), value.kind == UNKNOWN)
