"""The switches that only block operations read."""

from dataclasses import dataclass

from fpconform.harness.answers import Expected, Match
from fpconform.model.exact import INFINITE, NAN, ZERO, Exact
from fpconform.model.formats import Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import Choice
from fpconform.model.policy.declaration import FamilySwitches, family_switch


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
