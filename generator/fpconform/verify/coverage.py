"""Finds which inputs a suite gives a case, and so which rows its results file must have."""

from dataclasses import replace
from functools import reduce

from fpconform.catalog.suites import Suite
from fpconform.model.cases import Case
from fpconform.model.formats import FORMATS
from fpconform.vectors.coverage import Coverage, wider
from fpconform.vectors.groups import Group, default_profiles


def coverage_in(suite: Suite, case: Case) -> Coverage | None:
    """The coverage that `generate` gives the case, or None if the suite cannot make the case.

    --profile and --rounding replace a group's own choices, and a results file does not say whether
    they were used. So groups that need neither option come first, then those that need --profile.
    """
    groups = suite.including([case.operation]).groups
    with_types = [group for group in groups if _has_types(group, case)]
    with_rounding = [group for group in with_types if _has_rounding(group, case)]
    with_profile = [group for group in with_rounding if _has_profile(group, case)]
    closest = with_profile or with_rounding or with_types
    return reduce(wider, (group.coverage for group in closest)) if closest else None


def _has_types(group: Group, case: Case) -> bool:
    """Whether the group has the case's operation, formats and index."""
    if case.operation not in group.operations:
        return False
    # --src and --dst add a draft format, or a user's own, to every group.
    unlisted = {case.source, case.target} - set(FORMATS.values())
    narrowed = replace(
        group,
        operations=(case.operation,),
        profiles=(case.profile,),
        roundings=(case.rounding,),
        second_sources=group.second_sources or tuple(filter(None, [case.second_source])),
        also=tuple(unlisted),
    )
    return case in narrowed.cases([case.profile])


def _has_rounding(group: Group, case: Case) -> bool:
    default = case.operation.roundings_into(case.target)[0]
    return case.rounding in (group.roundings or [default])


def _has_profile(group: Group, case: Case) -> bool:
    defaults = default_profiles(case.operation, case.source, case.target, [case.profile])
    return case.profile in (group.profiles or defaults)
