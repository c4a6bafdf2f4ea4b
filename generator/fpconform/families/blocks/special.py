"""The scales of blocks whose maximum is zero, Inf or NaN, which a profile decides."""

from fpconform.harness.answers import Expected, Match
from fpconform.model.exact import INFINITE, NAN, ZERO, Exact
from fpconform.model.formats import Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import BlockScale

SWITCH_OF = {ZERO: "zero_block_scale", INFINITE: "infinite_block_scale", NAN: "nan_block_scale"}


def set_special_scales(scales: Expected, maximum: Exact, policy: Policy, kind: Format) -> None:
    answers = {
        BlockScale.UNSPECIFIED: (0, Match.UNSPECIFIED),
        BlockScale.ZERO: (0, Match.EXACT),
        BlockScale.ONE: (kind.bias << kind.mantissa_bits, Match.EXACT),
        BlockScale.LARGEST: (kind.largest, Match.EXACT),
        BlockScale.NAN: (kind.canonical_nan, Match.ANY_NAN),
    }
    for special, switch in SWITCH_OF.items():
        rows = maximum.kind == special
        scales.bits[rows], scales.match[rows] = answers[getattr(policy, switch)]
        scales.other[rows] = 0
