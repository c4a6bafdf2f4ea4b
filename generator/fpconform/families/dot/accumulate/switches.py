"""The switches that declare one step of a hardware unit."""

from dataclasses import dataclass
from typing import Any

from fpconform.model.formats import BF16, F16, F32, Format
from fpconform.model.policy.choices import Choice
from fpconform.model.policy.declaration import FamilySwitches, family_switch
from fpconform.model.rounding import DETERMINISTIC, Rounding

ACCUMULATORS = (F16, BF16, F32)
ALIGNMENTS = (Rounding.TOWARD_ZERO, Rounding.DOWNWARD, Rounding.NEAREST_EVEN)

UNDECLARED, EXACT = "undeclared", "exact"
MOST_FRACTION_BITS = 64
LARGEST_GROUP = 128

AS_DST = "dst"

# These are plain strings, so that another family's profile can set them.
EITHER_ZERO, POSITIVE_ZERO, IEEE_ZERO = "either", "positive", "ieee"

_TRAITS: dict[str, Any] = {"into": ACCUMULATORS.__contains__, "by_source": True}


class TermExponent(Choice):
    OPERANDS = "operands"  # The sum of its factors' exponents. A subnormal has the least normal's.
    PRODUCT = "product"  # The exponent of the term's leading bit.


@dataclass(frozen=True)
class UnitSwitches(FamilySwitches):
    dot_group: int = family_switch(
        "the products in one step", 32, *range(1, LARGEST_GROUP + 1), **_TRAITS
    )
    dot_fraction_bits: int | str = family_switch(
        "the bits that each term keeps under the largest exponent",
        UNDECLARED,
        EXACT,
        *range(1, MOST_FRACTION_BITS + 1),
        **_TRAITS,
    )
    dot_exponent: TermExponent = family_switch("a term's exponent", *TermExponent, **_TRAITS)
    dot_alignment: Rounding = family_switch("how a term is cut", *ALIGNMENTS, **_TRAITS)
    dot_result_bits: int | str = family_switch(
        "the fraction bits of a step's result", AS_DST, *range(1, F32.mantissa_bits + 1), **_TRAITS
    )
    dot_rounding: Rounding = family_switch(
        "how a step's result is rounded", *DETERMINISTIC, **_TRAITS
    )
    dot_zero: str = family_switch(
        "the sign of a step's zero result", EITHER_ZERO, POSITIVE_ZERO, IEEE_ZERO, **_TRAITS
    )

    def result_bits(self, target: Format) -> int:
        if isinstance(self.dot_result_bits, str):
            return target.mantissa_bits
        return min(self.dot_result_bits, target.mantissa_bits)
