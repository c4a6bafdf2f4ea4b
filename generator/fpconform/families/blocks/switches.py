"""The switches that only block operations read."""

from dataclasses import dataclass

from fpconform.model.formats import Format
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
