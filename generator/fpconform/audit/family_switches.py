"""Infers the switches of families whose defaults leave some answers open.

These calls decide no verdict. A backend that is older than a family may break on its operations,
and its switches are then not observed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fpconform.audit.calling import Caller
from fpconform.audit.inference import Fit
from fpconform.audit.probes import answers_under
from fpconform.catalog.registry import FAMILIES
from fpconform.families import Family, SwitchProbe
from fpconform.harness.answers import differ, rejects
from fpconform.harness.arrays import Bits
from fpconform.harness.errors import DeclinedError
from fpconform.model.formats import Format
from fpconform.model.policy import SWITCHES, Policy

_Seen = tuple[SwitchProbe, Bits]


def with_family_switches(fit: Fit, narrow: Format, ask: Caller) -> Fit:
    """Each switch gets the first value that settles some open answers as the backend does."""
    values = dict(fit.values)
    for family in FAMILIES:
        if not (seen := list(_observe(family, narrow, ask))):
            continue
        for name, switch in SWITCHES.items():
            if switch.family is family.switches:
                fits = {value: _fits(fit.policy, name, value, seen) for value in switch.choices[1:]}
                if any(verdict is not None for verdict in fits.values()):
                    values[name] = (next(filter(fits.get, fits), switch.choices[0]),)
    return replace(fit, values=values)


def _observe(family: Family, narrow: Format, ask: Caller) -> Iterator[_Seen]:
    for probe in family.switch_probes(narrow):
        with suppress(DeclinedError):
            yield probe, ask(*probe)


def _fits(policy: Policy, name: str, value: object, seen: Sequence[_Seen]) -> bool | None:
    """Whether every answer that the value changes is right under it. None if it changes none."""
    settled, verdicts = policy.changed(**{name: value}), []
    for probe, got in seen:
        answers = answers_under(settled, *probe)
        changed = differ(answers, answers_under(policy, *probe))
        verdicts.append(~rejects(answers, got, probe.case.target.encoding)[changed])
    right = np.concatenate(verdicts)
    return bool(right.all()) if len(right) else None
