"""Finds which inputs a suite gives a case, and so which rows its results file must have."""

from dataclasses import replace
from functools import reduce

from fpconform.catalog.choices import Choices
from fpconform.catalog.suites import Suite
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage, wider


def coverage_in(suite: Suite, case: Case) -> Coverage | None:
    """The coverage that `generate` gives the case, or None if the suite cannot make the case.

    --profile and --rounding replace a group's own choices, and a results file does not say whether
    they were used. So the suite is expanded with neither, then with --profile, then with both.
    """
    second_sources = (case.second_source,) if case.second_source else ()
    plain = Choices([case.operation], [case.source], [case.target], second_sources)
    with_profile = replace(plain, profiles=(case.profile,))
    with_both = replace(with_profile, roundings=(case.rounding,))
    for choices in (plain, with_profile, with_both):
        expanded = choices.expand(suite, [case.profile])
        if coverages := [coverage for made, coverage in expanded if made == case]:
            return reduce(wider, coverages)
    return None
