"""What `check` makes of the zoo's faults."""

import re
from functools import cache

from fpconform.catalog.registry import build_table
from fpconform.catalog.selection import Selection
from fpconform.model.profiles.profile import OCP
from support import ROOT
from support.judging import run_table
from zoo import FAULTS


@cache
def default_table(case_id):
    op, src, dst, rest = case_id.split("-", 3)
    profile, rounding, _ = re.split("-(nearest_even|stochastic|toward_zero)", rest)
    if (own := ROOT / f"tests/zoo/{profile}.toml").exists():
        profile = str(own)
    names = {"op": op, "src": src, "dst": dst, "profile": profile, "rounding": rounding}
    cases = Selection(**{name: (value,) for name, value in names.items()}).cases([OCP])
    (selected,) = (each for each in cases if each.case.id == case_id)
    return build_table(*selected)


@cache
def outcome(name, bug=True):
    fault = FAULTS[name]
    return run_table(fault.backend(bug), default_table(fault.case_id))


def named(causes):
    return {part for cause in causes if cause for part in cause.split("; ")}


def causes_of(result):
    return [failure.cause for failure in result.failures]
