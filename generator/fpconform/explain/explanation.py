"""One conversion step by step. Every answer here is the model's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fpconform.catalog.registry import PROFILES
from fpconform.explain.reading import read_scale, read_seed, read_value
from fpconform.explain.rounding import RoundingStep, ScalingStep, rounding_step, scaling_steps
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Operands
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case
from fpconform.model.grid import UNIT_SCALE
from fpconform.model.numbers import Number, value_of
from fpconform.model.policy import SWITCHES, Policy
from fpconform.vectors.sweeps import scale_operand

_Key = TypeVar("_Key")


class Answer(NamedTuple):
    bits: int
    match: Match
    other: int

    @classmethod
    def of(cls, answer: Expected, place: int = 0) -> "Answer":
        bits, match, other = (int(values.flat[place]) for values in vars(answer).values())
        return cls(bits, Match(match), other)


class Clause(NamedTuple):
    """A switch that decides the answer."""

    switch: str
    value: Any
    from_operation: bool
    """Whether the operation sets it, and not the profile."""


@dataclass(frozen=True)
class Explanation:
    case: Case
    x: int
    rounded_from: str | None
    """The user's text, if the source cannot hold it."""

    scale: int | None
    """The scale as an E8M0 code, whatever its format in the case."""

    seed: int | None
    scaling: tuple[ScalingStep, ...]
    rounding: RoundingStep | None
    clauses: tuple[Clause, ...]
    answer: Answer
    others: dict[Answer, list[str]]

    @property
    def value(self) -> Number:
        """The value that is rounded into the target."""
        if self.scaling:
            return self.scaling[-1].value
        return value_of(self.case.conversion.source, self.x)


def explain(
    case: Case, value: str, scale: str | None = None, seed: str | None = None
) -> Explanation:
    operation, conversion = case.operation, case.conversion
    x, was_rounded = read_value(value, conversion.source)
    if scale is not None and not conversion.is_scaled:
        raise InputError(f"{operation.name} takes no scale, so no --scale")
    if seed is not None and not conversion.is_stochastic:
        raise InputError("--seed goes with stochastic rounding")
    operands = {"x": np.array([x], case.source.dtype)}
    code = seed_bits = None
    if conversion.is_scaled:
        code = UNIT_SCALE if scale is None else read_scale(scale)
        operands["scale"] = np.array([scale_operand(case, code)], case.scale_format.dtype)
    if conversion.is_stochastic:
        seed_bits = 0 if seed is None else read_seed(seed)
        operands["seed"] = np.array([seed_bits], np.uint32)

    return Explanation(
        case=case,
        x=x,
        rounded_from=value if was_rounded else None,
        scale=code,
        seed=seed_bits,
        scaling=tuple(scaling_steps(conversion, operands)),
        rounding=rounding_step(conversion, operands) if case.target.is_float else None,
        clauses=tuple(_clauses(case, operands)),
        answer=_answer(case, operands),
        others=other_profiles(case, lambda other: _answer(other, operands)),
    )


def _answer(case: Case, operands: Operands) -> Answer:
    return Answer.of(case.conversion(**operands))


def other_profiles(case: Case, answer: Callable[[Case], _Key]) -> dict[_Key, list[str]]:
    """The other built-in profiles that have the operation, by their answer."""
    groups: dict[_Key, list[str]] = {}
    for profile in PROFILES.values():
        other = replace(case, profile=profile)
        if profile != case.profile and not other.unsupported_reason:
            groups.setdefault(answer(other), []).append(profile.name)
    return groups


def _clauses(case: Case, operands: Operands) -> Iterator[Clause]:
    deciding = _deciding_switches(case, operands)
    for name in SWITCHES:
        if name not in deciding:
            continue
        fixed = _is_fixed_by_operation(case, name)
        # truncf carries out the profile's `clamp_truncf` by fixing `overflow`.
        if fixed and name == "overflow" and case.profile.policy_for(case.target).clamp_truncf:
            yield Clause("clamp_truncf", True, from_operation=False)
        else:
            yield Clause(name, case.policy.value(name), from_operation=fixed)


def _deciding_switches(case: Case, operands: Operands) -> set[str]:
    """The switches for which another value would change the answer."""
    conversion, answer = case.conversion, _answer(case, operands)
    policy = conversion.policy

    def matters(*changes: tuple[str, Any]) -> bool:
        changed = replace(conversion, policy=policy.changed(**dict(changes)))
        return Answer.of(changed(**operands)) != answer

    names = [name for name, switch in SWITCHES.items() if switch.applies(conversion)]
    changes = [(name, value) for name in names for value in _other_values(policy, name)]
    deciding = {name for name, value in changes if matters((name, value))}
    if not deciding and answer.match is Match.UNSPECIFIED:
        # Two switches may each leave the answer open, so that neither changes it alone.
        for pair in combinations(changes, 2):
            if matters(*pair):
                return {name for name, _ in pair}
    return deciding


def _is_fixed_by_operation(case: Case, name: str) -> bool:
    """Whether the switch keeps its value in the conversion when the profile changes it."""
    policy = case.policy
    changed = case.profile.extend("", "", **{name: _other_values(policy, name)[0]})
    kept = replace(case, profile=changed).policy
    return bool(kept.value(name) == policy.value(name))


def _other_values(policy: Policy, name: str) -> list[Any]:
    return [value for value in SWITCHES[name].choices if value != policy.value(name)]
