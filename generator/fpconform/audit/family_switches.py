"""Infers the switches of families whose defaults leave some answers open.

These calls decide no verdict. If a backend breaks on one of them, those switches are not observed.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from fpconform.audit.calling import Caller
from fpconform.audit.inference import Fit
from fpconform.audit.probes import answers_under
from fpconform.catalog.registry import FAMILIES
from fpconform.families import SwitchProbe
from fpconform.harness.answers import differ, rejects
from fpconform.harness.errors import DeclinedError
from fpconform.model.formats import Format
from fpconform.model.policy import SWITCHES


def switch_probes(narrow: Format) -> list[SwitchProbe]:
    return [probe for family in FAMILIES for probe in family.switch_probes(narrow)]


def with_family_switches(fit: Fit, narrow: Format, ask: Caller) -> Fit:
    """Each switch gets the first value that settles some open answers as the backend does."""
    holds: dict[str, dict[Any, bool]] = defaultdict(dict)
    for case, operands, switches in switch_probes(narrow):
        try:
            got = ask(case, operands)
        except DeclinedError:
            continue
        left_open = answers_under(fit.policy, case, operands)
        for name in switches:
            for value in SWITCHES[name].choices[1:]:
                settled = answers_under(fit.policy.changed(**{name: value}), case, operands)
                if (changed := differ(settled, left_open)).any():
                    is_refuted = rejects(settled, got, case.target.encoding)[changed].any()
                    holds[name][value] = holds[name].get(value, True) and not is_refuted
    found = {
        name: (next(filter(values.get, values), fit.policy.value(name)),)
        for name, values in holds.items()
    }
    return replace(fit, values=fit.values | found)
