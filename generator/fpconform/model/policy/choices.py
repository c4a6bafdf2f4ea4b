"""The values that switches take."""

from enum import Enum


class Choice(Enum):
    """The named values of a switch."""

    __hash__ = object.__hash__  # Policies key caches, and Enum's own hash is ten times as slow.


class Outcome(Choice):
    """What an input that the target cannot hold becomes."""

    UNSPECIFIED = "unspecified"
    IEEE = "ieee"  # Signed Inf; in a format without Inf, NaN; without either, signed max.
    INFINITY = "infinity"  # Signed Inf under every rounding. Unspecified in a format without it.
    SATURATE = "saturate"  # Signed max.
    POSITIVE_MAX = "positive_max"
    NAN = "nan"
    ZERO = "zero"  # Code 0, which in E8M0 is 2^-127.
    NEGATIVE_ZERO = "negative_zero"
    OPPOSITE_ZERO = "opposite_zero"  # Zero with the input's sign flipped.
    MAGNITUDE = "magnitude"  # The answer for the input's absolute value.
    NAN_AFTER_ROUNDING = "nan_after_rounding"  # NaN, unless the value rounds to zero or toward it.
    AS_OVERFLOW = "as_overflow"  # What finite overflow gives.


EITHER_SIGN = "either"
"""A zero result may have either sign."""


class Flush(Choice):
    NEVER = "never"
    AFTER_ROUNDING = "after_rounding"  # A subnormal result becomes zero.
    BEFORE_ROUNDING = "before_rounding"  # So does a value that would round up to a normal one.


class E8m0Rounding(Choice):
    UNSPECIFIED = "unspecified"  # Only exact powers of two have an answer.
    TIES_UP = "ties_up"  # nearest_even acts as nearest_away: there is no mantissa to be even.
    TIES_TO_EVEN = "ties_to_even"  # A tie takes the even code.
    DIRECTED_ONLY = "directed_only"


class E8m0Limits(Choice):
    """The roundings under which zero, underflow and overflow into E8M0 have an answer."""

    ALWAYS = "always"
    UPWARD = "upward"
    NEAREST = "nearest"


class E8m0OverflowTest(Choice):
    IEEE = "ieee"  # The rounded value is over 2^127, but rounding toward zero stops there.
    ROUNDED = "rounded"  # The rounded value is over 2^127.
    UNROUNDED = "unrounded"  # The input is over 2^127.


class Scaling(Choice):
    EXACT = "exact"  # Scale exactly, then round once.
    STEPWISE = "stepwise"  # Round the operands and the scaled value to the wide type.


class FloatScale(Choice):
    POWER_OF_TWO = "power_of_two"  # Only NaN and the values of E8M0 have a meaning.
    EXPONENT_FIELD = "exponent_field"  # The exponent field is read as an E8M0 code.
    VALUE = "value"


class SeedRule(Choice):
    EITHER = "either"  # Either neighbour, whatever the seed.
    TOP_BITS = "top_bits"
    TOP_BITS_IF_NORMAL = "top_bits_if_normal"  # Either neighbour under the least normal value.
    LOW_BITS = "low_bits"


AS_DROPPED = "as_dropped"
"""As many seed bits as the target drops from f32's mantissa."""


class Tininess(Choice):
    AFTER_ROUNDING = "after_rounding"  # To the format's precision, with no limit on the exponent.
    BEFORE_ROUNDING = "before_rounding"


class InvalidNans(Choice):
    SIGNALLING = "signalling"  # In a format with IEEE 754's NaNs, those with the top bit clear.
    UNLESS_QUIET = "unless_quiet"  # Also the NaN of a format that has no quiet bit.
    NONE = "none"


class InfinityFlags(Choice):
    NONE = "none"
    OVERFLOW = "overflow"  # With inexact.
    INVALID = "invalid"
    UNSPECIFIED = "unspecified"


class SubnormalFlag(Choice):
    UNDECLARED = "undeclared"  # The flag's bit is not judged.
    NEVER = "never"
    USED = "used"  # As x86's DE: not if it is flushed, cast to an integer, or in a NaN or a pole.
    ALWAYS = "always"  # With `flush_inputs`, this is Arm's IDC under FPCR.FZ.


class OutOfRangeFlags(Choice):
    INVALID = "invalid"
    OVERFLOW = "overflow"  # With inexact.
    NONE = "none"  # For a chip that has a flag of its own for it. Inf still raises invalid.


class ScaleUse(Choice):
    NONE = "none"
    MULTIPLY = "multiply"
    DIVIDE = "divide"
