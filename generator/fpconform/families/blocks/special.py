"""The scales of blocks whose maximum is zero, Inf or NaN, which a profile decides."""

from fpconform.families.blocks.switches import BlockScale, BlockSwitches
from fpconform.harness.answers import Expected, Match
from fpconform.model.exact import INFINITE, NAN, ZERO, Exact
from fpconform.model.formats import Format
from fpconform.model.policy import Policy


def set_special_scales(scales: Expected, maximum: Exact, policy: Policy, kind: Format) -> None:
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
