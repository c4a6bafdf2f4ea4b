"""The switches that only block operations read."""

from dataclasses import dataclass

from fpconform.harness.answers import Expected, Match
from fpconform.model.exact import INFINITE, NAN, ZERO, Exact
from fpconform.model.formats import BF16, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F32, Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import Choice
from fpconform.model.policy.declaration import FamilySwitches, family_switch
from fpconform.model.tolerance import ULPS

FP8_FORMATS = (F8E5M2, F8E4M3FN, F8E5M2FNUZ, F8E4M3FNUZ)

_BF16_ULPS = 4 << F32.mantissa_bits - BF16.mantissa_bits  # Each of four steps can lose one.


class BlockScale(Choice):
    """The scale of a block whose maximum is not a positive number."""

    UNSPECIFIED = "unspecified"
    ANY_NUMBER = "any_number"  # Neither NaN nor negative.
    ZERO = "zero"  # Code 0, which in E8M0 is 2^-127.
    ONE = "one"
    LARGEST = "largest"
    NAN = "nan"


class Nvfp4Arithmetic(Choice):
    ANY_ORDER = "any_order"  # Either neighbour near a threshold, and any lower clamp.
    TORCHAO = "torchao"  # Its steps in f32, and its own scales for zero, NaN and Inf.


class Fp8Scale(Choice):
    """How the scale of an FP8 tensor's block follows from its maximum over the largest element."""

    NEAR = "near"  # Within a few ulps.
    NEAREST = "nearest"  # The quotient, rounded once to f32.
    POWER_OF_TWO = "power_of_two"  # That, rounded up to a power of two.


class Steps(Choice):
    """The format to which a recipe may round on the way."""

    F32 = "f32"
    BF16 = "bf16"


UNDECLARED = "undeclared"
"""A quantiser may put any floor of up to 2^-9 under a block's maximum."""


def _is_element(target: Format) -> bool:
    """The `dst` of a case that gives a block's scale is the format of the block's elements."""
    return target.is_narrow and target.has_zero


@dataclass(frozen=True)
class BlockSwitches(FamilySwitches):
    zero_block_scale: BlockScale = family_switch(
        "the scale of a block of zeros", BlockScale.ANY_NUMBER, *BlockScale, into=_is_element
    )
    nan_block_scale: BlockScale = family_switch(
        "the scale of a block with NaN", *BlockScale, into=_is_element
    )
    infinite_block_scale: BlockScale = family_switch(
        "the scale of a block with Inf and no NaN", *BlockScale, into=_is_element
    )
    nvfp4_arithmetic: Nvfp4Arithmetic = family_switch(
        "how NVFP4's quotients are computed", *Nvfp4Arithmetic, by_source=True
    )
    fp8_scale: Fp8Scale = family_switch(
        "how an FP8 tensor's scale is rounded", *Fp8Scale, into=FP8_FORMATS.__contains__
    )
    least_amax: float | str = family_switch(
        "the floor under the maximum of an FP8 tensor's block",
        UNDECLARED,
        into=FP8_FORMATS.__contains__,
        takes_number=True,
    )
    quantiser_steps: Steps = family_switch(
        "the precision of the steps in NVFP4's and FP8's recipes", *Steps, by_source=True
    )

    @property
    def ulps(self) -> int:
        """How far the steps may take a value, in ulps of f32."""
        return ULPS if self.quantiser_steps is Steps.F32 else _BF16_ULPS

    def keeps_every_bit(self, source: Format) -> bool:
        """Whether the steps are exact on these inputs, if they only apply powers of two."""
        return self.quantiser_steps is Steps.F32 or source.mantissa_bits <= BF16.mantissa_bits


def set_special_scales(scales: Expected, maximum: Exact, policy: Policy, kind: Format) -> None:
    """Set the scales of blocks whose maximum is zero, Inf or NaN, as the switches say."""
    answers = {
        BlockScale.UNSPECIFIED: (0, Match.UNSPECIFIED, 0),
        BlockScale.ANY_NUMBER: (0, Match.WITHIN, kind.largest),
        BlockScale.ZERO: (0, Match.EXACT, 0),
        BlockScale.ONE: (kind.bias << kind.mantissa_bits, Match.EXACT, 0),
        BlockScale.LARGEST: (kind.largest, Match.EXACT, 0),
        BlockScale.NAN: (kind.canonical_nan, Match.ANY_NAN, 0),
    }
    switches = policy.of(BlockSwitches)
    chosen = {
        ZERO: switches.zero_block_scale,
        INFINITE: switches.infinite_block_scale,
        NAN: switches.nan_block_scale,
    }
    for special, scale in chosen.items():
        rows = maximum.kind == special
        scales.bits[rows], scales.match[rows], scales.other[rows] = answers[scale]
