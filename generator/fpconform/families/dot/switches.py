"""The switches that only matrix products read."""

from dataclasses import dataclass, replace

from fpconform.model.cases import Case
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import Choice
from fpconform.model.policy.declaration import FamilySwitches, family_switch
from fpconform.model.profiles.profile import OCP, Provenance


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


BOUNDED = OCP.extend(
    "bounded",
    "`ocp` for adders that are inexact on small sums, as RDNA3's is",
    Provenance.UNCONFIRMED,
    vendor="fpconform",
).with_switches(DotSwitches(exact_sums=False))


def y_policy(case: Case) -> Policy:
    return case.profile.policy_for(case.target, case.second_source)


def switches_of(case: Case) -> DotSwitches:
    """A product of two formats keeps only what the profile promises for both."""
    of_x, of_y = case.policy.of(DotSwitches), y_policy(case).of(DotSwitches)
    return replace(
        of_x,
        accumulator_bits=min(of_x.accumulator_bits, of_y.accumulator_bits),
        exact_sums=of_x.exact_sums and of_y.exact_sums,
        scaled_bits=min(of_x.scaled_bits, of_y.scaled_bits),
        full_scale_range=of_x.full_scale_range and of_y.full_scale_range,
    )
