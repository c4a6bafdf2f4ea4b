"""The switches on which standards and libraries disagree.

Each is declared once, as a field of `Policy`. Profile files, `audit`, `explain` and the `settings`
that backends get all follow from that declaration.
"""

from dataclasses import dataclass, fields
from typing import Any

from fpconform.model.formats import F32
from fpconform.model.policy.choices import (
    AS_DROPPED,
    EITHER_SIGN,
    BlockScale,
    E8m0Limits,
    E8m0OverflowTest,
    E8m0Rounding,
    FloatScale,
    Flush,
    InfinityFlags,
    InvalidNans,
    Nvfp4Arithmetic,
    Outcome,
    ScaleUse,
    Scaling,
    SeedRule,
    SubnormalFactors,
    Tininess,
)
from fpconform.model.policy.declaration import Switch, setting, switch
from fpconform.model.policy.scope import (
    can_pass_nan_on,
    gives_flags,
    into_e8m0,
    into_element,
    is_stochastic,
    is_truncf,
    no_conversion,
)
from fpconform.model.rounding import SEED_BITS

_OUT_OF_RANGE = (Outcome.IEEE, Outcome.SATURATE, Outcome.NAN, Outcome.UNSPECIFIED, Outcome.INFINITY)
_TOO_SMALL = (Outcome.UNSPECIFIED, Outcome.ZERO, Outcome.NAN)


@dataclass(frozen=True)
class Policy:
    """A value for every switch. The defaults are `ocp`'s. `audit` infers them in this order."""

    flush_inputs: bool = switch(
        "whether a subnormal input counts as zero",
        lambda each: each.source.has_zero,
        False,
        True,
        by_source=True,
    )
    flush_outputs: Flush = switch(
        "whether a result under the least normal value becomes zero",
        lambda each: each.target.has_zero,
        *Flush,
        with_previous=True,
    )
    signed_zero: bool | str = switch(
        "whether a zero result keeps its sign",
        lambda each: each.target.has_negative_zero,
        True,
        False,
        EITHER_SIGN,
    )
    scaling: Scaling = switch(
        "whether scaling rounds on the way",
        lambda each: each.scale_use is not ScaleUse.NONE,
        *Scaling,
    )
    clamp_truncf: bool = switch("whether truncf clamps finite values first", is_truncf, False, True)
    overflow: Outcome = switch(
        "a finite value past the largest", into_element, *_OUT_OF_RANGE, with_previous=True
    )
    infinity: Outcome = switch("an infinite value", into_element, *_OUT_OF_RANGE)
    products_beyond_f32: bool = switch(
        "whether a product too large for f32 has an answer",
        lambda each: each.scale_use is ScaleUse.MULTIPLY,
        False,
        True,
        by_source=True,
    )
    wide_overflow: Outcome = switch(
        "overflow into a wide format",
        lambda each: not each.target.is_narrow,
        Outcome.IEEE,
        Outcome.SATURATE,
        Outcome.UNSPECIFIED,
        with_previous=True,
        by_source=True,
    )
    nan: Outcome = switch(
        "NaN into a format without one",
        lambda each: not each.target.has_nan,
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
        lambda each: not each.target.signed,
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
        "how an f32 scale is read", lambda each: each.scale_format == F32, *FloatScale
    )
    narrowing_nan_scale: Outcome = switch(
        "narrowing with a NaN scale",
        lambda each: each.scale_use is ScaleUse.DIVIDE,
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
        lambda each: into_element(each) and each.target.has_nan,
        False,
        True,
        strict=True,
    )
    nan_bits: int | None = switch(
        "the one code that NaN gives",
        lambda each: each.target.has_nan,
        None,
        takes_code=True,
        strict=True,
    )
    canonical_nan: int | None = switch(
        "the one code of every NaN result",
        lambda each: each.target.has_nan,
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
    zero_block_scale: BlockScale = switch(
        "the scale of a block of zeros",
        no_conversion,
        *dict.fromkeys([BlockScale.ANY_NUMBER, *BlockScale]),
    )
    nan_block_scale: BlockScale = switch(
        "the scale of a block with NaN", no_conversion, *BlockScale
    )
    infinite_block_scale: BlockScale = switch(
        "the scale of a block with Inf and no NaN", no_conversion, *BlockScale
    )
    nvfp4_arithmetic: Nvfp4Arithmetic = switch(
        "how NVFP4's quotients are computed", no_conversion, *Nvfp4Arithmetic, by_source=True
    )
    accumulator_bits: int = switch(
        "the bits that a dot product's sum keeps",
        no_conversion,
        *dict.fromkeys([14, *range(1, 25)]),
        by_source=True,
    )
    full_scale_range: bool = switch(
        "whether scales are exact when only a partial product is out of range",
        no_conversion,
        False,
        True,
        by_source=True,
    )
    subnormal_inputs: SubnormalFactors = switch(
        "a dot product of subnormal elements", no_conversion, *SubnormalFactors, by_source=True
    )

    def settings(self) -> dict[str, str | int | None]:
        return {name: setting(value) for name, value in vars(self).items()}

    def recipe_switches(self) -> dict[str, Any]:
        """The switches that only a family's own recipe reads."""
        names = [name for name, each in SWITCHES.items() if each.applies is no_conversion]
        return {name: getattr(self, name) for name in names}


SWITCHES: dict[str, Switch] = {each.name: each.metadata[Switch] for each in fields(Policy)}
