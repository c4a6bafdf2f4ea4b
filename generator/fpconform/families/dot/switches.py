"""The switches that only matrix products read."""

from dataclasses import dataclass

from fpconform.model.policy.choices import Choice
from fpconform.model.policy.declaration import FamilySwitches, family_switch


class SubnormalFactors(Choice):
    EXACT = "exact"
    UNSPECIFIED = "unspecified"


@dataclass(frozen=True)
class DotSwitches(FamilySwitches):
    accumulator_bits: int = family_switch(
        "the bits that a dot product's sum keeps", 14, *range(1, 25), by_source=True
    )
    exact_sums: bool = family_switch(
        "whether a sum that fits the accumulator is exact", True, False, by_source=True
    )
    scaled_bits: int = family_switch(
        "the bits that a product with an f32 scale keeps", 24, 11, 8, by_source=True
    )
    full_scale_range: bool = family_switch(
        "whether scales are exact when only a partial product is out of range",
        False,
        True,
        by_source=True,
    )
    subnormal_inputs: SubnormalFactors = family_switch(
        "a dot product of subnormal elements", *SubnormalFactors, by_source=True
    )
