"""The switches on which standards and libraries disagree. docs/profiles.md describes each."""

from dataclasses import dataclass
from enum import Enum


class Outcome(Enum):
    """What an input that the target cannot hold becomes."""

    UNSPECIFIED = "unspecified"
    IEEE = "ieee"  # Signed Inf; in a format without Inf, NaN; without either, signed max.
    SATURATE = "saturate"  # Signed max.
    POSITIVE_MAX = "positive_max"
    NAN = "nan"
    ZERO = "zero"  # Code 0, which in E8M0 is 2^-127.
    NEGATIVE_ZERO = "negative_zero"
    OPPOSITE_ZERO = "opposite_zero"  # Zero with the input's sign flipped.
    MAGNITUDE = "magnitude"  # The answer for the input's absolute value.


class E8m0Rounding(Enum):
    UNSPECIFIED = "unspecified"  # Only exact powers of two have an answer.
    TIES_UP = "ties_up"  # nearest_even acts as nearest_away: there is no mantissa to be even.
    TIES_TO_EVEN = "ties_to_even"  # A tie takes the even code.
    DIRECTED_ONLY = "directed_only"


class E8m0Limits(Enum):
    """The roundings under which zero, underflow and overflow into E8M0 have an answer."""

    ALWAYS = "always"
    UPWARD = "upward"
    NEAREST = "nearest"


class E8m0OverflowTest(Enum):
    IEEE = "ieee"  # The rounded value is over 2^127, but rounding toward zero stops there.
    ROUNDED = "rounded"  # The rounded value is over 2^127.
    UNROUNDED = "unrounded"  # The input is over 2^127.


class Scaling(Enum):
    EXACT = "exact"  # Scale exactly, then round once.
    STEPWISE = "stepwise"  # Round the operands and the scaled value to the wide type.


class FloatScale(Enum):
    POWER_OF_TWO = "power_of_two"  # Only NaN and the values of E8M0 have a meaning.
    EXPONENT_FIELD = "exponent_field"  # The exponent field is read as an E8M0 code.


class SeedRule(Enum):
    EITHER = "either"  # Either neighbour, whatever the seed.
    TOP_BITS = "top_bits"
    TOP_BITS_IF_NORMAL = "top_bits_if_normal"  # Either neighbour under the least normal value.


@dataclass(frozen=True)
class Policy:
    """A value for every switch. The defaults are those of the `ocp` profile."""

    overflow: Outcome = Outcome.IEEE
    infinity: Outcome = Outcome.IEEE
    wide_overflow: Outcome = Outcome.IEEE
    nan: Outcome = Outcome.UNSPECIFIED  # Into a format without NaN.
    negative: Outcome = Outcome.UNSPECIFIED  # Into an unsigned format; -0 counts.
    e8m0_rounding: E8m0Rounding = E8m0Rounding.UNSPECIFIED
    e8m0_zero: Outcome = Outcome.UNSPECIFIED
    e8m0_underflow: Outcome = Outcome.UNSPECIFIED
    e8m0_overflow: Outcome = Outcome.UNSPECIFIED  # Inf too.
    e8m0_overflow_test: E8m0OverflowTest = E8m0OverflowTest.IEEE
    e8m0_limits: E8m0Limits = E8m0Limits.ALWAYS
    scaling: Scaling = Scaling.EXACT
    float_scale: FloatScale = FloatScale.POWER_OF_TWO
    products_beyond_f32: bool = False  # Whether they have an answer.
    narrowing_nan_scale: Outcome = Outcome.NAN
    seed_rule: SeedRule = SeedRule.EITHER
    clamp_truncf: bool = False  # Finite overflow saturates in `truncf`, and in nothing else.
    signed_overflow_nan: bool = False  # A NaN made by overflow or Inf has the input's sign.
    nan_bits: int | None = None  # The one code that a NaN input must give.


_OUT_OF_RANGE = (Outcome.IEEE, Outcome.SATURATE, Outcome.NAN, Outcome.UNSPECIFIED)
_TOO_SMALL = (Outcome.UNSPECIFIED, Outcome.ZERO, Outcome.NAN)

CHOICES: dict[str, tuple[Enum | bool, ...]] = {
    "overflow": _OUT_OF_RANGE,
    "infinity": _OUT_OF_RANGE,
    "wide_overflow": (Outcome.IEEE, Outcome.SATURATE, Outcome.UNSPECIFIED),
    "nan": (
        Outcome.UNSPECIFIED,
        Outcome.SATURATE,
        Outcome.POSITIVE_MAX,
        Outcome.ZERO,
        Outcome.NEGATIVE_ZERO,
        Outcome.OPPOSITE_ZERO,
    ),
    "negative": (Outcome.UNSPECIFIED, Outcome.NAN, Outcome.ZERO, Outcome.MAGNITUDE),
    "e8m0_rounding": tuple(E8m0Rounding),
    "e8m0_zero": _TOO_SMALL,
    "e8m0_underflow": _TOO_SMALL,
    "e8m0_overflow": (Outcome.UNSPECIFIED, Outcome.NAN, Outcome.SATURATE),
    "e8m0_overflow_test": tuple(E8m0OverflowTest),
    "e8m0_limits": tuple(E8m0Limits),
    "scaling": tuple(Scaling),
    "float_scale": tuple(FloatScale),
    "products_beyond_f32": (False, True),
    "narrowing_nan_scale": (Outcome.NAN, Outcome.UNSPECIFIED),
    "seed_rule": tuple(SeedRule),
    "clamp_truncf": (False, True),
    "signed_overflow_nan": (False, True),
}
"""The values that each switch can take. `nan_bits` takes a code, for one format at a time."""
