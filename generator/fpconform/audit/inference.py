"""Infers the switches of one result format, by trying their values in the model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, product
from typing import Any

import numpy as np

from fpconform.audit.probes import Observation, Probe
from fpconform.harness.answers import Expected, Match, differ, rejects
from fpconform.model.conversion import Conversion
from fpconform.model.formats import Format
from fpconform.model.policy import SWITCHES, Policy
from fpconform.model.rounding import Rounding

# A right answer earns more the less freedom it had, so the strictest value that fits wins.
# A range earns none, so that either sign of zero is inferred only where neither sign fits.
_POINTS = {Match.EXACT: 2, Match.ANY_NAN: 1, Match.EITHER: 1, Match.WITHIN: 0, Match.UNSPECIFIED: 0}
_POINTS_BY_MATCH = np.array([_POINTS[match] for match in Match])
# The points that a wrong answer costs. A value may fit and yet have some faults as deviations,
# except for a strict switch, where one counter-example outweighs everything.
_TOLERANT_PENALTY = 4
_STRICT_PENALTY = 1 << 20
_MOST_PASSES = 3


def _groups() -> list[list[str]]:
    """The switches in groups that act together, whose values are tried in every combination."""
    groups: list[list[str]] = []
    for name, switch in SWITCHES.items():
        if not switch.with_previous:
            groups.append([])
        groups[-1].append(name)
    return groups


@dataclass(frozen=True)
class Fit:
    """The policy that best describes a backend's results in one format."""

    policy: Policy
    values: dict[str, tuple[Any, ...]]
    """For each switch that a probe exercised, the values that fit best. They answer alike."""


@cache
def fit(target: Format, observations: tuple[Observation, ...]) -> Fit:
    """Fit a policy to observations whose results have the format `target`."""
    choices: dict[str, Sequence[Any]] = {
        name: _nan_codes(target, observations) if switch.takes_code else switch.choices
        for name, switch in SWITCHES.items()
    }
    observed_groups = []
    for group in _groups():
        if relevant := [
            seen for seen in observations if _decided_by(seen.probe).intersection(group)
        ]:
            observed_groups.append((group, relevant))

    # One group's best values can depend on another's, so go round until nothing changes.
    policy = Policy()
    for _ in range(_MOST_PASSES):
        before = policy
        for group, seen in observed_groups:
            policy = _best(policy, {name: choices[name] for name in group}, seen)
        if policy == before:
            break

    values = {}
    for group, seen in observed_groups:
        for name in group:
            alike = [
                value
                for value in choices[name]
                if _answer_alike(policy, replace(policy, **{name: value}), seen)
            ]
            if len(alike) < len(choices[name]):
                values[name] = tuple(alike)
    return Fit(policy, values)


@cache
def _decided_by(probe: Probe) -> set[str]:
    """Probes of seeds and of flags decide only their own switches.

    Where either neighbour will do, a flush would earn points for leaving only one. And an odd
    flag would be excused by leaving its value unspecified.
    """
    conversion, switches = probe.case.conversion, set(probe.switches)
    plain = replace(Conversion(**vars(conversion)), rounding=Rounding.NEAREST_EVEN)
    own = {name for name in switches if not SWITCHES[name].applies(plain)}
    return own or switches


def _best(
    policy: Policy, choices: Mapping[str, Sequence[Any]], observations: Sequence[Observation]
) -> Policy:
    """The policy with the best values of these switches. Its present ones win a tie."""
    is_strict = all(SWITCHES[name].strict for name in choices)
    penalty = _STRICT_PENALTY if is_strict else _TOLERANT_PENALTY
    trials = [
        replace(policy, **dict(zip(choices, values, strict=True)))
        for values in product(*choices.values())
    ]
    # A trial can gain only where there is a loss, so those probes go first. Most trials then fall
    # behind early, and the model need not answer their other probes.
    losses = dict(zip(observations, _losses(policy, observations, penalty), strict=True))
    observations = sorted(observations, key=losses.__getitem__, reverse=True)
    best, least = policy, sum(losses.values())
    for trial in trials:
        if all(loss < least for loss in accumulate(_losses(trial, observations, penalty))):
            best, least = trial, sum(_losses(trial, observations, penalty))
    return best


def _nan_codes(target: Format, observations: Sequence[Observation]) -> list[int | None]:
    """The values to try for a NaN code: none and, if there is a choice, the commonest one."""
    values = [seen.got for seen in observations if seen.probe.case.layout.result_format == target]
    got = np.concatenate([np.empty(0, target.dtype), *values])
    codes, counts = np.unique(got[target.nans.holds(got)], return_counts=True)
    several = target.nans.low < target.nans.high or target.has_negative_zero
    return [None, int(codes[counts.argmax()])] if several and len(codes) else [None]


def _losses(policy: Policy, observations: Sequence[Observation], penalty: int) -> Iterator[int]:
    return (_loss(seen, seen.probe.expected(policy), penalty) for seen in observations)


@cache
def _loss(observation: Observation, answers: Expected, penalty: int) -> int:
    """The points by which the answers fall short of exact and right ones."""
    # Every bit counts here, even that of a flag which the probe's own profile does not judge.
    wrong = rejects(answers, observation.got, observation.probe.case.layout.result_format.encoding)
    points = np.where(wrong, -penalty, _POINTS_BY_MATCH[answers.match])
    return int((_POINTS[Match.EXACT] - points).sum())


def _answer_alike(first: Policy, second: Policy, observations: Sequence[Observation]) -> bool:
    pairs = ((seen.probe.expected(first), seen.probe.expected(second)) for seen in observations)
    return not any(one is not other and differ(one, other).any() for one, other in pairs)
