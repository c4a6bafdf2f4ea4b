"""The exception flags that a conversion raises, by IEEE 754's rules and a policy's switches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fpconform.harness.answers import Expected, Match, differ
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.conversion import Conversion
from fpconform.model.decision import Decision, decide, least_normal_in_deeper
from fpconform.model.encode import flushed, rounded_magnitude
from fpconform.model.exact import (
    FINITE,
    INFINITE,
    NAN,
    POINT,
    ZERO,
    Exact,
    decode,
    is_power_of_two,
    select,
    unknown_where,
)
from fpconform.model.formats import FLAGS, Flag, Format, Specials
from fpconform.model.policy.choices import (
    InfinityFlags,
    InvalidNans,
    OutOfRangeFlags,
    Scaling,
    SubnormalFlag,
    Tininess,
)
from fpconform.model.rounding import locate
from fpconform.model.tolerance import either_side

_FOR_INFINITY = {
    InfinityFlags.OVERFLOW: Flag.OVERFLOW | Flag.INEXACT,
    InfinityFlags.INVALID: Flag.INVALID,
}
_OUT_OF_RANGE = {
    OutOfRangeFlags.INVALID: (Flag.INVALID, Flag.INVALID),
    OutOfRangeFlags.OVERFLOW: (Flag.OVERFLOW | Flag.INEXACT, Flag.OVERFLOW | Flag.INEXACT),
    OutOfRangeFlags.NONE: (0, Flag.INVALID),
}
"""What a finite value raises that an integer cannot hold, and what Inf raises."""


def flag_answers(flags: Bits, unspecified: Mask) -> Expected:
    match = unspecified * np.uint8(Match.UNSPECIFIED)
    return Expected(flags * ~unspecified, match, np.zeros_like(flags))


def of_whole_rows(flags: Expected) -> Expected:
    """The flags that the elements of each row raise between them."""
    unspecified = (flags.match == Match.UNSPECIFIED.value).any(axis=1)
    return flag_answers(np.bitwise_or.reduce(flags.bits, axis=1), unspecified)


def is_signalling(source: Format, value: Exact) -> Mask:
    """Only a format with IEEE 754's NaNs has a quiet bit."""
    lacks_quiet_bit: Mask = (value.kind == NAN) & ((value.significand >> (POINT - 1)) & 1 == 0)
    return lacks_quiet_bit & (source.specials is Specials.IEEE)


@dataclass(frozen=True)
class FlagsOf(Conversion):
    """A conversion whose answers are its flags. They are unspecified wherever a float result is."""

    @property
    def result_format(self) -> Format:
        return FLAGS

    @property
    def ignored_bits(self) -> int:
        is_open = self.policy.subnormal_flag is SubnormalFlag.UNDECLARED
        return Flag.SUBNORMAL_INPUT.value if is_open and self.policy.raises_flags else 0

    @property
    def flags_subnormals(self) -> bool:
        """Whether a subnormal input can raise a flag of its own."""
        rule = self.policy.subnormal_flag
        is_used = rule is SubnormalFlag.USED and not self.policy.flush_inputs
        return self.policy.raises_flags and (is_used or rule is SubnormalFlag.ALWAYS)

    def __call__(self, x: Bits, scale: Bits | None = None, seed: Bits | None = None) -> Expected:
        answer = super().__call__(x, scale, seed)
        if self.relu:
            x = x * (x & self.source.sign_mask == 0)
        return self.with_subnormal_flag(answer, [x], is_used=self.target.is_float)

    def with_subnormal_flag(
        self, answer: Expected, operands: Sequence[Bits], *, is_used: Mask | bool
    ) -> Expected:
        """`is_used` says where the operands go into a float result that is no NaN or pole."""
        if not self.flags_subnormals:
            return answer
        raised = np.any([self.source.is_subnormal(codes) for codes in operands], axis=0)
        if self.policy.subnormal_flag is SubnormalFlag.USED:
            raised &= is_used
        flags = answer.bits | raised * np.uint8(Flag.SUBNORMAL_INPUT)
        return flag_answers(flags, answer.match == Match.UNSPECIFIED.value)

    def value(self, x: Bits, scale: Bits | None = None) -> Exact:
        """A value is UNKNOWN where the scale, or a step of scaling, may raise flags of its own."""
        value = super().value(x, scale)
        if scale is None or not self.is_scaled:
            return value
        is_open = self._read_scale(scale).kind != FINITE
        if self.policy.scaling is Scaling.STEPWISE:
            exact = replace(self, policy=replace(self.policy, scaling=Scaling.EXACT))
            is_open |= _differ(value, exact.value(x, scale))
        unscaled = self.read(x)  # Scaling may lose the bit that tells a signalling NaN.
        return unknown_where(select(unscaled.kind == NAN, unscaled, value), is_open)

    def _through_f32(self, value: Exact, x: Bits, scale: Bits) -> Expected:
        """A real-valued scale leaves the flags open where a few ulps of f32 could change them."""
        answer = self.encode(value)
        near, far = either_side(value)
        could_change = locate(near, self.target).below != locate(far, self.target).below
        for moved in (near, far):
            could_change |= differ(self.encode(moved), answer)
        could_change &= (value.kind == FINITE) & ~is_power_of_two(decode(self.scale_format, scale))
        could_change &= self.policy.raises_flags
        return flag_answers(answer.bits, could_change | (answer.match == Match.UNSPECIFIED.value))

    def encode(self, value: Exact, seed: Bits | None = None) -> Expected:
        """The flags of rounding these values, without the flag for a subnormal input."""
        nowhere = np.zeros(len(value.kind), np.bool_)
        if not self.policy.raises_flags:
            return flag_answers(nowhere.astype(np.uint8), nowhere)
        result = super().encode(value, seed)
        has_no_result = result.match == Match.UNSPECIFIED.value
        if not self.target.is_float:
            return flag_answers(self._of_integers(value, has_no_result), nowhere)
        flags, unspecified = self._of_rounding(value, seed)
        unspecified |= has_no_result | self._has_no_rule(value)

        flags[self.is_invalid(value)] = Flag.INVALID
        lost = (value.kind == INFINITE) & ~self._is_infinite(result.bits)
        flags[lost] = _FOR_INFINITY.get(self.policy.infinity_flags, 0)
        if self.policy.infinity_flags is InfinityFlags.UNSPECIFIED:
            unspecified |= lost
        return flag_answers(flags, unspecified)

    def _of_integers(self, value: Exact, out_of_range: Mask) -> Bits:
        """IEEE 754, 5.8: the range is tested after rounding, and invalid comes without inexact."""
        inexact = locate(value, self.target).inexact & self.policy.integer_inexact
        flags: Bits = inexact * np.uint8(Flag.INEXACT)
        of_finite, of_infinity = _OUT_OF_RANGE[self.policy.out_of_range_flags]
        flags[out_of_range] = of_finite
        flags[value.kind == INFINITE] = of_infinity
        flags[value.kind == NAN] = Flag.INVALID
        return flags

    def _of_rounding(self, value: Exact, seed: Bits | None) -> tuple[Bits, Mask]:
        """The flags of finite values, and where they depend on a choice that is left open."""
        decision = decide(value, self.target, self.policy, self.rounding, seed)
        magnitude = rounded_magnitude(decision, self.target, self.policy)
        flags = self._of_magnitude(decision, magnitude)
        # Some profiles test overflow into E8M0 before rounding. IEEE 754 has no flags for that.
        unspecified = flags != self._of_magnitude(decision, decision.magnitude)
        if self.is_stochastic:
            other = magnitude + decision.either * decision.position.step
            unspecified |= flags != self._of_magnitude(decision, other)
        return flags, unspecified

    def _of_magnitude(self, decision: Decision, magnitude: Bits) -> Bits:
        position = decision.position
        overflows = magnitude > self.target.largest
        underflows = position.inexact & self._is_tiny(decision, magnitude)
        underflows |= flushed(magnitude, position.tiny, self.target, self.policy)
        inexact = position.inexact | overflows | underflows
        flags = inexact * Flag.INEXACT | underflows * Flag.UNDERFLOW | overflows * Flag.OVERFLOW
        return np.asarray(flags, np.uint8)

    def _is_tiny(self, decision: Decision, magnitude: Bits) -> Mask:
        target, tiny = self.target, decision.position.tiny
        if self.policy.tininess is Tininess.BEFORE_ROUNDING:
            return tiny
        if self.is_stochastic:  # A seed does not say how to round again, so the result decides.
            subnormal: Mask = magnitude < target.least_normal
            if target.has_gap:  # Most of the gap stays tiny when it is rounded to full precision.
                precise = locate(decision.value, target.deeper())
                subnormal |= precise.below + 1 < least_normal_in_deeper(target)
            return tiny & subnormal
        again = decide(decision.value, target.deeper(), self.policy, self.rounding)
        still_tiny: Mask = again.magnitude < least_normal_in_deeper(target)
        return tiny & still_tiny

    def _has_no_rule(self, value: Exact) -> Mask:
        """The values that every IEEE 754 format has and the target lacks."""
        target, is_nan = self.target, value.kind == NAN
        lacked: Mask = is_nan & (not target.has_nan)
        if not target.signed:
            lacked |= value.negative & ~is_nan & (value.kind != ZERO)
        if not target.has_zero:
            too_small = (value.kind == FINITE) & (value.exponent < target.least_exponent)
            lacked |= (value.kind == ZERO) | too_small
        return lacked

    def is_invalid(self, value: Exact) -> Mask:
        """The NaNs of the source that raise invalid."""
        rule = self.policy.invalid_nans
        if self.source.specials is Specials.IEEE:
            return is_signalling(self.source, value) & (rule is not InvalidNans.NONE)
        is_nan: Mask = value.kind == NAN
        return is_nan & (rule is InvalidNans.UNLESS_QUIET)

    def _is_infinite(self, bits: Bits) -> Mask:
        target = self.target
        infinite: Mask = (bits & target.magnitude_mask) - target.largest == 1
        return infinite & target.has_infinity


def _differ(first: Exact, second: Exact) -> Mask:
    sizes_differ = (first.significand != second.significand) | (first.exponent != second.exponent)
    found: Mask = (first.kind != second.kind) | ((first.kind == FINITE) & sizes_differ)
    return found
