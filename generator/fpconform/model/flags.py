"""The exception flags that a conversion raises, by IEEE 754's rules and a policy's switches."""

from dataclasses import dataclass, replace

import numpy as np

from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.conversion import Conversion
from fpconform.model.decision import Decision, decide
from fpconform.model.encode import flushed, rounded_magnitude
from fpconform.model.exact import FINITE, INFINITE, NAN, POINT, ZERO, Exact
from fpconform.model.formats import FLAGS, Flag, Format, Specials
from fpconform.model.policy.choices import InfinityFlags, InvalidNans, Tininess

_FOR_INFINITY = {
    InfinityFlags.OVERFLOW: Flag.OVERFLOW | Flag.INEXACT,
    InfinityFlags.INVALID: Flag.INVALID,
}


def is_signalling(source: Format, value: Exact) -> Mask:
    """Only a format with IEEE 754's NaNs has a quiet bit."""
    lacks_quiet_bit: Mask = (value.kind == NAN) & (value.significand >> (POINT - 1) & 1 == 0)
    return lacks_quiet_bit & (source.specials is Specials.IEEE)


@dataclass(frozen=True)
class FlagsOf(Conversion):
    """A conversion whose answers are its flags. They are unspecified wherever its value is."""

    @property
    def result_format(self) -> Format:
        return FLAGS

    def encode(self, value: Exact, seed: Bits | None = None) -> Expected:
        flags = np.zeros(len(value.kind), np.uint8)
        unspecified = np.zeros(len(flags), np.bool_)
        if self.policy.raises_flags:
            result = super().encode(value, seed)
            flags, unspecified = self._of_rounding(value, seed)
            unspecified |= (result.match == Match.UNSPECIFIED.value) | self._has_no_rule(value)

            flags[self.is_invalid(value)] = Flag.INVALID
            lost = (value.kind == INFINITE) & ~self._is_infinite(result.bits)
            flags[lost] = _FOR_INFINITY.get(self.policy.infinity_flags, 0)
            if self.policy.infinity_flags is InfinityFlags.UNSPECIFIED:
                unspecified |= lost
        match = unspecified * np.uint8(Match.UNSPECIFIED)
        return Expected(flags * ~unspecified, match, np.zeros_like(flags))

    def _of_rounding(self, value: Exact, seed: Bits | None) -> tuple[Bits, Mask]:
        """The flags of finite values, and where they depend on a choice that is left open."""
        decision = decide(value, self.target, self.policy, self.rounding, seed)
        magnitude = rounded_magnitude(decision, self.target, self.policy)
        flags = self._of_magnitude(decision, magnitude)
        # IEEE 754 has no overflow that is tested before rounding, as some into E8M0 are.
        unspecified = flags != self._of_magnitude(decision, decision.position.below + decision.away)
        if self.is_stochastic:
            unspecified |= flags != self._of_magnitude(decision, magnitude + decision.either)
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
            subnormal: Mask = magnitude >> target.mantissa_bits == 0
            return tiny & subnormal
        # One more binade gives every value that could round up its full precision.
        deeper = replace(target, bias=target.bias + 1)
        again = decide(decision.value, deeper, self.policy, self.rounding)
        still_tiny: Mask = again.position.below + again.away < 2 << target.mantissa_bits
        return tiny & still_tiny

    def _has_no_rule(self, value: Exact) -> Mask:
        """The values that no format of IEEE 754's lacks, and the target does."""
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
