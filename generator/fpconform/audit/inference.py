"""Infers the switches of one result format, by trying their values in the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from fpconform.audit.probes import Observation
from fpconform.harness.answers import Match, differ
from fpconform.model.formats import Format
from fpconform.model.policy import SWITCHES, Policy

# A right answer earns more the less freedom it had, so the strictest value that fits wins.
_POINTS = {Match.EXACT: 2, Match.ANY_NAN: 1, Match.EITHER: 1, Match.UNSPECIFIED: 0}
_POINTS_BY_MATCH = np.array([_POINTS[each] for each in Match])
_TOLERANT = 4  # What a wrong answer costs: a value may fit, yet have some faults as exceptions.
_STRICT = 1 << 20  # For values that only add a demand: one counter-example refutes them.
_MOST_PASSES = 3


def _groups() -> list[list[str]]:
    """Switches that act together have their values tried in every combination."""
    groups: list[list[str]] = []
    for name, switch in SWITCHES.items():
        if not switch.with_previous:
            groups.append([])
        groups[-1].append(name)
    return groups


@dataclass(frozen=True)
class Fit:
    policy: Policy
    values: dict[str, tuple[Any, ...]]
    """For each switch that a probe exercised, the values that fit best. They answer alike."""


def fit(target: Format, observations: Sequence[Observation]) -> Fit:
    """`observations` are those whose results have the format `target`."""
    choices: dict[str, Sequence[Any]] = {
        name: _nan_codes(target, observations) if switch.takes_code else switch.choices
        for name, switch in SWITCHES.items()
    }
    groups = [
        (group, [each for each in observations if set(group) & set(each.probe.switches)])
        for group in _groups()
    ]
    policy = Policy()
    for _ in range(_MOST_PASSES):
        before = policy
        for group, seen in groups:
            combinations = product(*(choices[name] for name in group)) if seen else ()
            trials = [
                replace(policy, **dict(zip(group, each, strict=True))) for each in combinations
            ]
            penalty = _STRICT if SWITCHES[group[0]].strict else _TOLERANT
            scores = {each: _score(each, seen, penalty) for each in (policy, *trials)}
            policy = max(scores, key=scores.__getitem__)
        if policy == before:
            break

    values = {}
    for group, seen in groups:
        for name in group:
            alike = [
                value
                for value in choices[name]
                if _answer_alike(policy, replace(policy, **{name: value}), seen)
            ]
            if len(alike) < len(choices[name]):
                values[name] = tuple(alike)
    return Fit(policy, values)


def _nan_codes(target: Format, observations: Sequence[Observation]) -> list[int | None]:
    """No fixed NaN, and the one that the backend gives most, if the format has several."""
    got = np.concatenate([each.got for each in observations])
    codes, counts = np.unique(got[target.nans.holds(got)], return_counts=True)
    several = target.nans.low < target.nans.high or target.has_negative_zero
    return [None, int(codes[counts.argmax()])] if several and len(codes) else [None]


def _score(policy: Policy, observations: Sequence[Observation], penalty: int) -> int:
    total = 0
    for each in observations:
        want, wrong = each.judged(policy)
        total += int(np.where(wrong, -penalty, _POINTS_BY_MATCH[want.match]).sum())
    return total


def _answer_alike(first: Policy, second: Policy, observations: Sequence[Observation]) -> bool:
    return not any(
        differ(each.judged(first)[0], each.judged(second)[0]).any() for each in observations
    )
