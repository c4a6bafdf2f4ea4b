"""The switches on which standards and libraries disagree.

Each is declared once, as a field of `Policy`. Profile files, `audit`, `explain` and the `settings`
that backends get all follow from that declaration.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any, Protocol

from fpconform.model.formats import F32, FLAGS, Format
from fpconform.model.rounding import SEED_BITS, Rounding


class Outcome(Enum):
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


class Flush(Enum):
    NEVER = "never"
    AFTER_ROUNDING = "after_rounding"  # A subnormal result becomes zero.
    BEFORE_ROUNDING = "before_rounding"  # So does a value that would round up to a normal one.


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
    LOW_BITS = "low_bits"


AS_DROPPED = "as_dropped"
"""As many seed bits as the target drops from f32's mantissa."""


class Tininess(Enum):
    AFTER_ROUNDING = "after_rounding"  # To the format's precision, with no limit on the exponent.
    BEFORE_ROUNDING = "before_rounding"


class InvalidNans(Enum):
    SIGNALLING = "signalling"  # In a format with IEEE 754's NaNs, those with the top bit clear.
    UNLESS_QUIET = "unless_quiet"  # Also the NaN of a format that has no quiet bit.
    NONE = "none"


class InfinityFlags(Enum):
    NONE = "none"
    OVERFLOW = "overflow"  # With inexact.
    INVALID = "invalid"
    UNSPECIFIED = "unspecified"


class SubnormalFactors(Enum):
    EXACT = "exact"
    UNSPECIFIED = "unspecified"


class ScaleUse(Enum):
    NONE = "none"
    MULTIPLY = "multiply"
    DIVIDE = "divide"


class Converting(Protocol):
    """What decides whether a switch can change a conversion's answers."""

    @property
    def source(self) -> Format: ...
    @property
    def target(self) -> Format: ...
    @property
    def rounding(self) -> Rounding: ...
    @property
    def scale_use(self) -> ScaleUse: ...
    @property
    def scale_format(self) -> Format: ...
    @property
    def result_format(self) -> Format: ...


@dataclass(frozen=True)
class Switch:
    subject: str
    """What it decides, for `explain`."""

    applies: Callable[[Converting], bool]

    choices: tuple[Any, ...]
    """Its values, the default first."""

    takes_code: bool = False
    """Whether it also takes any NaN code, and so is set for one format at a time."""

    with_previous: bool = False
    """Whether it acts together with the switch before it, so that `audit` tries them together."""

    strict: bool = False
    """Whether its other values only add a demand, which one counter-example refutes."""

    def spelling(self, value: Any) -> str:
        """One of its values as text."""
        if value is None:
            return "any"
        return hex(value) if self.takes_code else str(setting(value)).lower()


def _switch(
    subject: str, applies: Callable[[Converting], bool], *choices: Any, **traits: bool
) -> Any:
    return field(default=choices[0], metadata={Switch: Switch(subject, applies, choices, **traits)})


def _into_element(conversion: Converting) -> bool:
    return conversion.target.is_narrow and conversion.target.has_zero


def _into_e8m0(conversion: Converting) -> bool:
    return not conversion.target.has_zero


def _is_stochastic(conversion: Converting) -> bool:
    return conversion.rounding is Rounding.STOCHASTIC


def _gives_flags(conversion: Converting) -> bool:
    return conversion.result_format == FLAGS


def _only_in_products(conversion: Converting) -> bool:
    return False


def can_pass_nan_on(conversion: Converting) -> bool:
    """Whether a NaN result comes from a NaN input, and NaN has a sign in both formats."""
    sides = (conversion.source, conversion.target)
    unscaled = conversion.scale_use is ScaleUse.NONE
    return unscaled and all(each.has_nan and each.has_negative_zero for each in sides)


def _is_truncf(conversion: Converting) -> bool:
    unscaled = conversion.scale_use is ScaleUse.NONE
    return unscaled and not conversion.source.is_narrow and _into_element(conversion)


_OUT_OF_RANGE = (Outcome.IEEE, Outcome.SATURATE, Outcome.NAN, Outcome.UNSPECIFIED, Outcome.INFINITY)
_TOO_SMALL = (Outcome.UNSPECIFIED, Outcome.ZERO, Outcome.NAN)


@dataclass(frozen=True)
class Policy:
    """A value for every switch. The defaults are `ocp`'s. `audit` infers them in this order."""

    flush_inputs: bool = _switch(
        "whether a subnormal input counts as zero", lambda each: each.source.has_zero, False, True
    )
    flush_outputs: Flush = _switch(
        "whether a result under the least normal value becomes zero",
        lambda each: each.target.has_zero,
        *Flush,
        with_previous=True,
    )
    signed_zero: bool = _switch(
        "whether a zero result keeps its sign",
        lambda each: each.target.has_negative_zero,
        True,
        False,
    )
    scaling: Scaling = _switch(
        "whether scaling rounds on the way",
        lambda each: each.scale_use is not ScaleUse.NONE,
        *Scaling,
    )
    clamp_truncf: bool = _switch(
        "whether truncf clamps finite values first", _is_truncf, False, True
    )
    overflow: Outcome = _switch(
        "a finite value past the largest", _into_element, *_OUT_OF_RANGE, with_previous=True
    )
    infinity: Outcome = _switch("an infinite value", _into_element, *_OUT_OF_RANGE)
    products_beyond_f32: bool = _switch(
        "whether a product too large for f32 has an answer",
        lambda each: each.scale_use is ScaleUse.MULTIPLY,
        False,
        True,
    )
    wide_overflow: Outcome = _switch(
        "overflow into a wide format",
        lambda each: not each.target.is_narrow,
        Outcome.IEEE,
        Outcome.SATURATE,
        Outcome.UNSPECIFIED,
        with_previous=True,
    )
    nan: Outcome = _switch(
        "NaN into a format without one",
        lambda each: not each.target.has_nan,
        Outcome.UNSPECIFIED,
        Outcome.SATURATE,
        Outcome.POSITIVE_MAX,
        Outcome.ZERO,
        Outcome.NEGATIVE_ZERO,
        Outcome.OPPOSITE_ZERO,
    )
    e8m0_rounding: E8m0Rounding = _switch("rounding into E8M0", _into_e8m0, *E8m0Rounding)
    negative: Outcome = _switch(
        "a negative value into an unsigned format",
        lambda each: not each.target.signed,
        Outcome.UNSPECIFIED,
        Outcome.NAN,
        Outcome.ZERO,
        Outcome.MAGNITUDE,
        Outcome.NAN_AFTER_ROUNDING,
    )
    e8m0_limits: E8m0Limits = _switch(
        "the roundings under which E8M0's limits have an answer", _into_e8m0, *E8m0Limits
    )
    e8m0_zero: Outcome = _switch("zero into E8M0", _into_e8m0, *_TOO_SMALL, with_previous=True)
    e8m0_underflow: Outcome = _switch(
        "a value under 2^-127 into E8M0", _into_e8m0, *_TOO_SMALL, with_previous=True
    )
    e8m0_overflow_test: E8m0OverflowTest = _switch(
        "what counts as over 2^127", _into_e8m0, *E8m0OverflowTest
    )
    e8m0_overflow: Outcome = _switch(
        "a value over 2^127 into E8M0",
        _into_e8m0,
        Outcome.UNSPECIFIED,
        Outcome.NAN,
        Outcome.SATURATE,
        with_previous=True,
    )
    e8m0_infinity: Outcome = _switch(
        "Inf into E8M0",
        _into_e8m0,
        Outcome.AS_OVERFLOW,
        Outcome.NAN,
        Outcome.SATURATE,
        Outcome.UNSPECIFIED,
        with_previous=True,
    )
    float_scale: FloatScale = _switch(
        "how an f32 scale is read", lambda each: each.scale_format == F32, *FloatScale
    )
    narrowing_nan_scale: Outcome = _switch(
        "narrowing with a NaN scale",
        lambda each: each.scale_use is ScaleUse.DIVIDE,
        Outcome.NAN,
        Outcome.UNSPECIFIED,
    )
    seed_rule: SeedRule = _switch(
        "how the seed picks a neighbour", _is_stochastic, *SeedRule, strict=True
    )
    seed_bits: int | str = _switch(
        "how many of the seed's bits count",
        _is_stochastic,
        AS_DROPPED,
        *range(1, SEED_BITS + 1),
        with_previous=True,
        strict=True,
    )
    signed_overflow_nan: bool = _switch(
        "whether the NaN of an overflow has the input's sign",
        lambda each: _into_element(each) and each.target.has_nan,
        False,
        True,
        strict=True,
    )
    nan_bits: int | None = _switch(
        "the one code that NaN gives",
        lambda each: each.target.has_nan,
        None,
        takes_code=True,
        strict=True,
    )
    canonical_nan: int | None = _switch(
        "the one code of every NaN result",
        lambda each: each.target.has_nan,
        None,
        takes_code=True,
        strict=True,
    )
    nan_payload: bool = _switch(
        "whether a NaN keeps its sign and top mantissa bits, and is made quiet",
        can_pass_nan_on,
        False,
        True,
        strict=True,
    )
    raises_flags: bool = _switch("whether any flag is ever raised", _gives_flags, True, False)
    tininess: Tininess = _switch("when a value is tiny, for underflow", _gives_flags, *Tininess)
    invalid_nans: InvalidNans = _switch("the NaNs that raise invalid", _gives_flags, *InvalidNans)
    infinity_flags: InfinityFlags = _switch(
        "what Inf raises if it does not stay Inf", _gives_flags, *InfinityFlags
    )
    accumulator_bits: int = _switch(
        "the bits that a dot product's sum keeps",
        _only_in_products,
        *dict.fromkeys([14, *range(1, 25)]),
    )
    full_scale_range: bool = _switch(
        "whether scales are exact when only a partial product is out of range",
        _only_in_products,
        False,
        True,
    )
    subnormal_inputs: SubnormalFactors = _switch(
        "a dot product of subnormal elements", _only_in_products, *SubnormalFactors
    )

    def settings(self) -> dict[str, str | int | None]:
        return {name: setting(value) for name, value in vars(self).items()}


SWITCHES: dict[str, Switch] = {each.name: each.metadata[Switch] for each in fields(Policy)}


def setting(value: Any) -> str | int | None:
    """A switch's value as a profile file holds it."""
    plain: str | int | None = value.value if isinstance(value, Enum) else value
    return plain
