"""The tables of a profile file that set switches for one format.

[into.NAME] is for its results and [from.NAME] for the operations that read it. [formats.NAME] acts
as [into.NAME], and also as [from.NAME] for the switches that can be set by source.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

from fpconform.harness.errors import InputError
from fpconform.model.flags import FlagsOf
from fpconform.model.formats import F32, FORMATS, Format
from fpconform.model.policy import SWITCHES, Policy
from fpconform.model.policy.choices import ScaleUse
from fpconform.model.rounding import Rounding

BOTH, INTO, FROM = "formats", "into", "from"

_ALIKE = (("overflow", "wide_overflow", "e8m0_overflow"), ("infinity", "e8m0_infinity"))
"""Switches that decide the same thing for different kinds of format."""


def require_effect(table: str, kind: Format, switches: Mapping[str, Any], given: Policy) -> None:
    """Refuse a switch that no case would read. `given` is what the format has without the table."""
    for name, value in switches.items():
        as_result = table != FROM and _decides_into(name, kind)
        as_source = table != INTO and SWITCHES[name].by_source
        if as_result or as_source or value == given.value(name):
            continue
        if table == FROM:
            raise InputError(f"{name} goes by the result's format: put it in [{INTO}.NAME]")
        raise InputError(
            f"{name} decides {SWITCHES[name].subject}, and so no result in {kind.name}; "
            + _advice(name, kind)
        )


def table_of_one_side(name: str) -> str:
    """The table that sets a switch for a float format's results or, if it has none, its inputs."""
    if not SWITCHES[name].by_source:
        return BOTH
    return INTO if any(_decides_into(name, kind) for kind in FORMATS.values()) else FROM


def _advice(name: str, kind: Format) -> str:
    alike = (other for names in _ALIKE if name in names for other in names)
    if meant := next((other for other in alike if _decides_into(other, kind)), None):
        return f"did you mean {meant}?"
    return "put it at the top of the file or under the format of the results, or remove it"


def _decides_into(name: str, target: Format) -> bool:
    switch = SWITCHES[name]
    if switch.into:
        return switch.into(target)
    # One of these conversions meets the condition of any switch that can apply to the format.
    return any(
        switch.applies(FlagsOf(source, target, Policy(), Rounding.STOCHASTIC, scale_use, F32))
        for source, scale_use in product(FORMATS.values(), ScaleUse)
    )
