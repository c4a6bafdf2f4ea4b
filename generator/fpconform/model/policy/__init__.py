"""The switches on which standards and libraries disagree.

Each is declared once, as a field of `Policy` or of a family's `FamilySwitches`. Profile files,
`audit`, `explain` and the `settings` that backends get all follow from that declaration.
"""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from fpconform.model.formats import F32
from fpconform.model.policy.choices import (
    AS_DROPPED,
    EITHER_SIGN,
    E8m0Limits,
    E8m0OverflowTest,
    E8m0Rounding,
    FloatScale,
    Flush,
    InfinityFlags,
    InvalidNans,
    Outcome,
    OutOfRangeFlags,
    ScaleUse,
    Scaling,
    SeedRule,
    SubnormalFlag,
    Tininess,
)
from fpconform.model.policy.declaration import FamilySwitches, Switch, declared_in, setting, switch
from fpconform.model.policy.scope import (
    can_pass_nan_on,
    gives_flags,
    gives_integer_flags,
    into_e8m0,
    into_element,
    is_stochastic,
    is_truncf,
)
from fpconform.model.rounding import SEED_BITS

_Family = TypeVar("_Family", bound=FamilySwitches)

_OUT_OF_RANGE = (Outcome.IEEE, Outcome.SATURATE, Outcome.NAN, Outcome.UNSPECIFIED, Outcome.INFINITY)
_TOO_SMALL = (Outcome.UNSPECIFIED, Outcome.ZERO, Outcome.NAN)


@dataclass(frozen=True)
class Policy:
    """A value for every switch. The defaults are `ocp`'s. `audit` infers them in this order."""

    flush_inputs: bool = switch(
        "whether a subnormal input counts as zero",
        lambda conversion: conversion.source.has_zero,
        False,
        True,
        by_source=True,
    )
    flush_outputs: Flush = switch(
        "whether a result under the least normal value becomes zero",
        lambda conversion: conversion.target.has_zero,
        *Flush,
        with_previous=True,
    )
    signed_zero: bool | str = switch(
        "whether a zero result keeps its sign",
        lambda conversion: conversion.target.has_negative_zero,
        True,
        False,
        EITHER_SIGN,
    )
    scaling: Scaling = switch(
        "whether scaling rounds on the way",
        lambda conversion: conversion.scale_use is not ScaleUse.NONE,
        *Scaling,
    )
    clamp_truncf: bool = switch("whether truncf clamps finite values first", is_truncf, False, True)
    overflow: Outcome = switch(
        "a finite value past the largest", into_element, *_OUT_OF_RANGE, with_previous=True
    )
    infinity: Outcome = switch("an infinite value", into_element, *_OUT_OF_RANGE)
    products_beyond_f32: bool = switch(
        "whether a product too large for f32 has an answer",
        lambda conversion: conversion.scale_use is ScaleUse.MULTIPLY,
        False,
        True,
        by_source=True,
    )
    wide_overflow: Outcome = switch(
        "overflow into a wide format",
        lambda conversion: not conversion.target.is_narrow,
        Outcome.IEEE,
        Outcome.SATURATE,
        Outcome.UNSPECIFIED,
        Outcome.INFINITY,
        with_previous=True,
        by_source=True,
    )
    nan: Outcome = switch(
        "NaN into a format without one",
        lambda conversion: not conversion.target.has_nan,
        Outcome.UNSPECIFIED,
        Outcome.SATURATE,
        Outcome.POSITIVE_MAX,
        Outcome.ZERO,
        Outcome.NEGATIVE_ZERO,
        Outcome.OPPOSITE_ZERO,
    )
    e8m0_rounding: E8m0Rounding = switch("rounding into E8M0", into_e8m0, *E8m0Rounding)
    negative: Outcome = switch(
        "a negative value into an unsigned format",
        lambda conversion: not conversion.target.signed,
        Outcome.UNSPECIFIED,
        Outcome.NAN,
        Outcome.ZERO,
        Outcome.MAGNITUDE,
        Outcome.NAN_AFTER_ROUNDING,
    )
    e8m0_limits: E8m0Limits = switch(
        "the roundings under which E8M0's limits have an answer", into_e8m0, *E8m0Limits
    )
    e8m0_zero: Outcome = switch("zero into E8M0", into_e8m0, *_TOO_SMALL, with_previous=True)
    e8m0_underflow: Outcome = switch(
        "a value under 2^-127 into E8M0", into_e8m0, *_TOO_SMALL, with_previous=True
    )
    e8m0_overflow_test: E8m0OverflowTest = switch(
        "what counts as over 2^127", into_e8m0, *E8m0OverflowTest
    )
    e8m0_overflow: Outcome = switch(
        "a value over 2^127 into E8M0",
        into_e8m0,
        Outcome.UNSPECIFIED,
        Outcome.NAN,
        Outcome.SATURATE,
        with_previous=True,
    )
    e8m0_infinity: Outcome = switch(
        "Inf into E8M0",
        into_e8m0,
        Outcome.AS_OVERFLOW,
        Outcome.NAN,
        Outcome.SATURATE,
        Outcome.UNSPECIFIED,
        with_previous=True,
    )
    float_scale: FloatScale = switch(
        "how an f32 scale is read", lambda conversion: conversion.scale_format == F32, *FloatScale
    )
    narrowing_nan_scale: Outcome = switch(
        "narrowing with a NaN scale",
        lambda conversion: conversion.scale_use is ScaleUse.DIVIDE,
        Outcome.NAN,
        Outcome.UNSPECIFIED,
    )
    seed_rule: SeedRule = switch(
        "how the seed picks a neighbour", is_stochastic, *SeedRule, strict=True
    )
    seed_bits: int | str = switch(
        "how many of the seed's bits count",
        is_stochastic,
        AS_DROPPED,
        *range(1, SEED_BITS + 1),
        with_previous=True,
        strict=True,
    )
    signed_overflow_nan: bool = switch(
        "whether the NaN of an overflow has the input's sign",
        lambda conversion: into_element(conversion) and conversion.target.has_nan,
        False,
        True,
        strict=True,
    )
    nan_bits: int | None = switch(
        "the one code that NaN gives",
        lambda conversion: conversion.target.has_nan,
        None,
        takes_code=True,
        strict=True,
    )
    canonical_nan: int | None = switch(
        "the one code of every NaN result",
        lambda conversion: conversion.target.has_nan,
        None,
        takes_code=True,
        strict=True,
    )
    nan_payload: bool = switch(
        "whether a NaN keeps its sign and top mantissa bits, and is made quiet",
        can_pass_nan_on,
        False,
        True,
        strict=True,
    )
    raises_flags: bool = switch("whether any flag is ever raised", gives_flags, True, False)
    tininess: Tininess = switch("when a value is tiny, for underflow", gives_flags, *Tininess)
    invalid_nans: InvalidNans = switch("the NaNs that raise invalid", gives_flags, *InvalidNans)
    infinity_flags: InfinityFlags = switch(
        "what Inf raises if it does not stay Inf", gives_flags, *InfinityFlags
    )
    subnormal_flag: SubnormalFlag = switch(
        "the subnormal inputs that raise a flag", gives_flags, *SubnormalFlag, by_source=True
    )
    integer_inexact: bool = switch(
        "whether rounding to an integer raises inexact",
        gives_integer_flags,
        True,
        False,
        by_source=True,
    )
    out_of_range_flags: OutOfRangeFlags = switch(
        "what a value raises that the integer cannot hold",
        gives_integer_flags,
        *OutOfRangeFlags,
        by_source=True,
    )

    of_families: frozenset[FamilySwitches] = frozenset()
    """The switches of each family that has changed one from its default."""

    def of(self, family: type[_Family]) -> _Family:
        """One family's switches."""
        found = (switches for switches in self.of_families if isinstance(switches, family))
        return next(found, None) or family()

    def with_switches(self, switches: FamilySwitches) -> Self:
        """A copy with these values for all of one family's switches."""
        family = type(switches)
        kept = self.of_families - {self.of(family)}
        return replace(self, of_families=(kept | {switches}) - {family()})

    def value(self, name: str) -> Any:
        family = SWITCHES[name].family
        return getattr(self.of(family) if family else self, name)

    def changed(self, **values: Any) -> Self:
        """A copy with other values for some switches, which may be a registered family's."""
        policy = self
        of_policy = {}
        for name, value in values.items():
            if family := SWITCHES[name].family:
                policy = policy.with_switches(replace(policy.of(family), **{name: value}))
            else:
                of_policy[name] = value
        return replace(policy, **of_policy)

    def settings(self) -> dict[str, str | float | None]:
        return {name: setting(self.value(name)) for name in SWITCHES}


SWITCHES: dict[str, Switch] = declared_in(Policy)
"""Every switch by name: those of `Policy`, then those of each family as it is registered."""


def add_switches(family: type[FamilySwitches]) -> None:
    for name, declared in declared_in(family).items():
        if name in SWITCHES:
            raise ValueError(f"the switch {name} is declared twice")
        SWITCHES[name] = replace(declared, family=family)
