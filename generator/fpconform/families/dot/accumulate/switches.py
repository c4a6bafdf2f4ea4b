"""The switches that declare one step of a hardware unit."""

from dataclasses import dataclass
from functools import partial

from fpconform.model.formats import BF16, F16, F32
from fpconform.model.policy.choices import Choice
from fpconform.model.policy.declaration import FamilySwitches, family_switch
from fpconform.model.rounding import DETERMINISTIC, Rounding

ACCUMULATORS = (F16, BF16, F32)

UNDECLARED, EXACT = "undeclared", "exact"
MOST_FRACTION_BITS = 64
LARGEST_GROUP = 128

AS_DST = "dst"

# These are plain strings, so that another family's profile can set them.
EITHER_ZERO, POSITIVE_ZERO, IEEE_ZERO = "either", "positive", "ieee"

_unit_switch = partial(family_switch, into=ACCUMULATORS.__contains__, by_source=True)


class TermExponent(Choice):
    OPERANDS = "operands"  # The sum of its factors' exponents. A subnormal has the least normal's.
    PRODUCT = "product"  # That of its own leading bit.


@dataclass(frozen=True)
class UnitSwitches(FamilySwitches):
    dot_group: int = _unit_switch("the products in one step", 32, *range(1, LARGEST_GROUP + 1))
    dot_fraction_bits: int | str = _unit_switch(
        "the bits that each term keeps under the largest exponent",
        UNDECLARED,
        EXACT,
        *range(1, MOST_FRACTION_BITS + 1),
    )
    dot_exponent: TermExponent = _unit_switch("a term's exponent", *TermExponent)
    dot_alignment: Rounding = _unit_switch(
        "how a term is cut", Rounding.TOWARD_ZERO, Rounding.DOWNWARD, Rounding.NEAREST_EVEN
    )
    dot_result_bits: int | str = _unit_switch(
        "the fraction bits of a step's result", AS_DST, *range(1, F32.mantissa_bits + 1)
    )
    dot_rounding: Rounding = _unit_switch("how a step's result is rounded", *DETERMINISTIC)
    dot_zero: str = _unit_switch(
        "the sign of a step's zero result", EITHER_ZERO, POSITIVE_ZERO, IEEE_ZERO
    )
