"""Holds a backend to the profile that its probes gave, on the tables that `check` will run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fpconform.audit.calling import Caller
from fpconform.audit.edges import audited_format
from fpconform.audit.probes import Observation, Probe
from fpconform.catalog.registry import build_table
from fpconform.harness.arrays import run_starts
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.model.cases import Case
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.policy import SWITCHES, Policy
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.groups import Group

_MOST_ROWS_KEPT = 256


def confirm(
    profile: Profile, probed: Sequence[Observation], call: Caller
) -> tuple[dict[Format, list[str]], list[Observation]]:
    """The strict switches that the tables refute in each format, and the answers still wrong."""
    refuted: dict[Format, list[str]] = {}
    unexplained = []
    for case in _cases(profile, probed):
        table = build_table(case, Coverage.EXHAUSTIVE)
        try:
            seen = Observation(Probe(case, table.operands), call(case, table.operands))
        except (DeclinedError, BackendError):  # `call` keeps the errors.
            continue
        policy = _without(profile.policy_for(case.target), refuted.get(case.target, []))
        for name in seen.probe.switches:
            looser = _without(policy, [name])
            if SWITCHES[name].strict and seen.wrong(looser).sum() < seen.wrong(policy).sum():
                refuted.setdefault(case.target, []).append(name)
                policy = looser
        if seen.wrong(policy).any():
            unexplained.append(_around_failures(seen, policy))
    return refuted, unexplained


def _cases(profile: Profile, probed: Sequence[Observation]) -> Iterator[Case]:
    """Each case of the operations and narrow formats whose probes the backend answered."""
    answered = [seen.probe.case for seen in probed]
    formats = tuple(dict.fromkeys(map(audited_format, answered)))
    group = Group(
        operations=tuple(dict.fromkeys(case.operation for case in answered)),
        profiles=(profile,),
        roundings=(Rounding.NEAREST_EVEN, Rounding.STOCHASTIC),
        scale_formats=(F8E8M0FNU, F32),
        also=formats,
    )
    for case in dict.fromkeys(group.cases([profile])):
        if audited_format(case) in formats:
            yield case


def _without(policy: Policy, switches: Sequence[str]) -> Policy:
    return replace(policy, **{name: SWITCHES[name].choices[0] for name in switches})


def _around_failures(seen: Observation, policy: Policy) -> Observation:
    """The rows on both sides of the first few changes between right and wrong answers."""
    wrong = seen.wrong(policy)
    starts = run_starts(wrong, seen.got * wrong)
    rows = np.union1d(starts, np.append(starts[1:], len(wrong)) - 1)[:_MOST_ROWS_KEPT]
    operands = {name: values[rows] for name, values in seen.probe.operands.items()}
    return Observation(Probe(seen.probe.case, operands), seen.got[rows])
