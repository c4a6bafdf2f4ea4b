"""Describes a backend from its answers alone: its switches, and the nearest built-in profile."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from fpconform.audit.calling import Caller
from fpconform.audit.deviations import deviations
from fpconform.audit.family_switches import with_family_switches
from fpconform.audit.inference import Fit, fit
from fpconform.audit.matrix import Deviation, Fingerprint, InferredSwitch
from fpconform.audit.probes import Observation
from fpconform.catalog.registry import PROFILES
from fpconform.harness.answers import Expected, Match
from fpconform.model.formats import Format
from fpconform.model.policy import SWITCHES, Policy
from fpconform.model.policy.choices import EITHER_SIGN, FloatScale
from fpconform.model.profiles.profile import Profile

_MOST_IN_SUMMARY = 3


@dataclass(frozen=True)
class Inferred:
    """All that a backend's answers show. `fingerprint` is the part that reports print."""

    observations: Sequence[Observation]
    fits: Mapping[Format, Fit]
    fingerprint: Fingerprint


def infer(
    observations: Sequence[Observation], call: Caller, declared: str = "", ask: Caller | None = None
) -> Inferred:
    """Infer what the answers show. The `declared` profile only breaks a tie for the nearest.

    `ask` makes the calls that show the families' switches.
    """
    by_target: dict[Format, list[Observation]] = {}
    for seen in observations:
        by_target.setdefault(seen.probe.case.target, []).append(seen)
    fits = {target: fit(target, tuple(seen)) for target, seen in by_target.items()}
    for target, found in fits.items():
        if ask and target.is_narrow:
            fits[target] = with_family_switches(found, target, ask)

    fitted = {target: _within_built_in(found.policy, target) for target, found in fits.items()}
    distances = {name: _distance(profile, by_target, fitted) for name, profile in PROFILES.items()}
    least = min(distances.values())
    closest = [name for name in PROFILES if distances[name] == least]
    nearest = declared if declared in closest else _most_telling(closest, fitted)
    equivalents = tuple(name for name in closest if name != nearest)
    deviating = deviations(PROFILES[nearest], observations, call)
    switches = tuple(_switch(name, fits) for name in SWITCHES)
    fingerprint = Fingerprint(
        nearest, equivalents, _summary(nearest, deviating), deviating, switches
    )
    return Inferred(observations, fits, fingerprint)


def _most_telling(closest: Sequence[str], fitted: Mapping[Format, Policy]) -> str:
    """The first, unless another also says that the backend applies real-valued scales."""
    if any(policy.float_scale is FloatScale.VALUE for policy in fitted.values()):
        for name in closest:
            if PROFILES[name].policy.float_scale is FloatScale.VALUE:
                return name
    return closest[0]


def _within_built_in(policy: Policy, target: Format) -> Policy:
    """What no built-in profile does, such as flushing, counts against none of them."""
    built_in = [vars(profile.policy_for(target)) for profile in PROFILES.values()]
    unanimous = {
        name: value
        for name, value in built_in[0].items()
        if all(switches[name] == value for switches in built_in)
    }
    return replace(policy, **unanimous)


class _Distance(NamedTuple):
    """How far a profile is from a backend. Each field only breaks ties in those before it."""

    conflicts: int
    """The answers that the profile rejects and the fitted policy accepts. Faults, which both
    reject, do not count: otherwise the profile that says least would be nearest to any faulty
    backend."""

    lacks_operation: bool
    """Whether the profile's chip lacks an operation that the backend has."""

    not_required: int
    """The answers that the profile does not require, so that the one that says most wins."""


def _distance(
    profile: Profile,
    by_target: Mapping[Format, Sequence[Observation]],
    fitted: Mapping[Format, Policy],
) -> _Distance:
    conflicts = not_required = 0
    lacks_operation = False
    for target, observations in by_target.items():
        policy = profile.policy_for(target)
        if policy.signed_zero == EITHER_SIGN and fitted[target].signed_zero != EITHER_SIGN:
            # Otherwise such a profile would be nearest to every backend that loses the sign.
            policy = replace(policy, signed_zero=True)
        if policy.float_scale is fitted[target].float_scale is FloatScale.VALUE:
            # Otherwise such a profile would be nearest to every library that applies an f32 scale.
            policy = replace(policy, float_scale=FloatScale.POWER_OF_TWO)
        for seen in observations:
            probe = seen.probe
            own = _own_distance(seen, probe.expected(policy), probe.expected(fitted[target]))
            conflicts += own.conflicts
            not_required += own.not_required
            if profile.chip and not lacks_operation:
                lacks_operation = bool(replace(probe.case, profile=profile).unsupported_reason)
    return _Distance(conflicts, lacks_operation, not_required)


@cache
def _own_distance(observation: Observation, answers: Expected, fitted: Expected) -> _Distance:
    """One observation's share of a profile's distance, from the profile's `answers`."""
    wrong, faults = observation.rejected_by(answers), observation.rejected_by(fitted)
    pinned = (answers.match == Match.EXACT) | (answers.match == Match.ANY_NAN)
    return _Distance(int((wrong & ~faults).sum()), False, int((wrong | ~pinned).sum()))


def common_value(name: str, fits: Mapping[Format, Fit]) -> tuple[Any, dict[Format, Any]] | None:
    """The value of a switch that fits most formats, and the formats that need another.

    None if no probe exercised the switch.
    """
    seen = {target: found.values[name] for target, found in fits.items() if name in found.values}
    if not seen:
        return None
    counts = Counter(value for values in seen.values() for value in values)
    common = None if SWITCHES[name].takes_code else counts.most_common(1)[0][0]
    return common, {target: values[0] for target, values in seen.items() if common not in values}


def _switch(name: str, fits: Mapping[Format, Fit]) -> InferredSwitch:
    if not (found := common_value(name, fits)):
        return InferredSwitch(name, None, {})
    common, others = found
    spelling = SWITCHES[name].spelling
    formats = {target.name: spelling(value) for target, value in others.items()}
    return InferredSwitch(name, spelling(common), formats)


def _summary(nearest: str, found: Sequence[Deviation]) -> str:
    if not found:
        return nearest
    listed = [f"{deviation.text} ({deviation.operation})" for deviation in found[:_MOST_IN_SUMMARY]]
    if len(found) > _MOST_IN_SUMMARY:
        listed.append(f"and {len(found) - _MOST_IN_SUMMARY:,} more")
    return f"{nearest}, except {'; '.join(listed)}"
