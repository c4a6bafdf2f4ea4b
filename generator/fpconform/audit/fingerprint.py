"""Describes a backend from its answers alone: its switches, and the nearest built-in profile."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fpconform.audit.calling import Caller
from fpconform.audit.deviations import deviations
from fpconform.audit.inference import Fit, fit
from fpconform.audit.matrix import Deviation, Fingerprint, InferredSwitch
from fpconform.audit.probes import Observation
from fpconform.catalog.registry import PROFILES
from fpconform.harness.answers import Match
from fpconform.model.formats import Format
from fpconform.model.policy import SWITCHES, spelling
from fpconform.model.profiles.profile import Profile

_MOST_IN_SUMMARY = 3


@dataclass(frozen=True)
class Inferred:
    """All that a backend's answers show. `fingerprint` is the part that reports print."""

    observations: Sequence[Observation]
    fits: Mapping[Format, Fit]
    fingerprint: Fingerprint


def infer(observations: Sequence[Observation], call: Caller, declared: str = "") -> Inferred:
    """`declared` only chooses the name among profiles that the answers cannot tell apart."""
    by_target: dict[Format, list[Observation]] = {}
    for each in observations:
        by_target.setdefault(each.probe.case.target, []).append(each)
    fits = {target: fit(target, seen) for target, seen in by_target.items()}

    distances = {name: _distance(each, by_target, fits) for name, each in PROFILES.items()}
    least = min(distances.values())
    nearest, *equivalents = sorted(
        (name for name in PROFILES if distances[name] == least), key=lambda name: name != declared
    )
    exceptions = deviations(PROFILES[nearest], observations, call)
    switches = tuple(_switch(name, fits) for name in SWITCHES)
    summary = _summary(nearest, exceptions)
    return Inferred(
        observations, fits, Fingerprint(nearest, tuple(equivalents), summary, exceptions, switches)
    )


def _distance(
    profile: Profile, by_target: Mapping[Format, Sequence[Observation]], fits: Mapping[Format, Fit]
) -> tuple[int, bool, int]:
    """Differences of policy count first, then whether its chip lacks what the backend has.

    Faults, which the fitted policy rejects too, do not count: otherwise the profile that says
    least would be the nearest to every faulty backend. Of the rest, the one that says most wins.
    """
    conflicts, lacks, agreed = 0, False, 0
    for target, observations in by_target.items():
        policy = profile.policy_for(target)
        for each in observations:
            want, wrong = each.judged(policy)
            pinned = (want.match == Match.EXACT) | (want.match == Match.ANY_NAN)
            conflicts += int((wrong & ~each.judged(fits[target].policy)[1]).sum())
            lacks = lacks or bool(
                profile.chip and replace(each.probe.case, profile=profile).obstacle
            )
            agreed += int((pinned & ~wrong).sum())
    return conflicts, lacks, -agreed


def common_value(name: str, fits: Mapping[Format, Fit]) -> tuple[Any, dict[Format, Any]] | None:
    """The value of a switch that fits most formats, and the formats that need another."""
    seen = {target: each.values[name] for target, each in fits.items() if name in each.values}
    if not seen:
        return None
    counts = Counter(value for values in seen.values() for value in values)
    common = None if SWITCHES[name].takes_code else counts.most_common(1)[0][0]
    return common, {target: values[0] for target, values in seen.items() if common not in values}


def _switch(name: str, fits: Mapping[Format, Fit]) -> InferredSwitch:
    if not (found := common_value(name, fits)):
        return InferredSwitch(name, None, {})
    common, others = found
    formats = {target.name: spelling(value) for target, value in others.items()}
    return InferredSwitch(name, spelling(common), formats)


def _summary(nearest: str, exceptions: Sequence[Deviation]) -> str:
    if not exceptions:
        return nearest
    listed = [f"{each.text} ({each.operation})" for each in exceptions[:_MOST_IN_SUMMARY]]
    more = len(exceptions) - len(listed)
    return f"{nearest}, except " + "; ".join(listed) + (f"; and {more:,} more" if more else "")
