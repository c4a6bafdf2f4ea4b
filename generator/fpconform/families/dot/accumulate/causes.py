"""Names the unit that a backend is, if one near the declared unit gives its answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fpconform.diagnosis.causes import Diagnosis
from fpconform.families.dot.accumulate.profiles import UNITS
from fpconform.families.dot.accumulate.step import step_answers
from fpconform.families.dot.accumulate.switches import EXACT, UNDECLARED, UnitSwitches
from fpconform.harness.answers import Expected, Match, wrong_results
from fpconform.harness.arrays import Bits, Mask, Operands, Rows, thin
from fpconform.model.cases import Case
from fpconform.model.policy import SWITCHES
from fpconform.model.rounding import DETERMINISTIC
from fpconform.vectors.table import Table

_SCREENS = (32, 1024)  # So many wrong rows, and as many of any kind, come before the whole table.
_LEAST_NAMED_SHARE = 0.75  # The unit must have an answer for this share of the wrong rows.
_MOST_RIVALS = 3  # If more kinds of unit fit, the rows are too few to tell.

_OF_ANY_UNIT = {"flush_inputs": "it reads subnormal inputs in another way"}
_OF_A_DECLARED_UNIT = _OF_ANY_UNIT | {
    "dot_exponent": "it aligns terms by another exponent",
    "dot_alignment": "it cuts terms in another way",
    "dot_zero": "its zeros have another sign",
    "flush_outputs": "it treats subnormal results in another way",
    "wide_overflow": "it overflows in another way",
}


class _Unit(NamedTuple):
    cause: str
    case: Case

    steps: int = 1
    """The parts in which the unit adds a group. The result of each is the addend of the next."""

    def answers(self, operands: Operands) -> Expected:
        addend, is_open = operands["addend"], np.zeros(len(operands["x"]), np.bool_)
        for x, y in zip(*(np.hsplit(operands[name], self.steps) for name in "xy"), strict=True):
            answer = step_answers(self.case, {**operands, "x": x, "y": y, "addend": addend})
            is_open |= answer.match == Match.UNSPECIFIED.value
            is_nan = answer.match == Match.ANY_NAN.value
            addend = np.where(is_nan, self.case.target.canonical_nan, answer.bits)
        answer.match[is_open] = Match.UNSPECIFIED
        return answer


def diagnose(table: Table, got: Bits, intervals: Bits, listed: Sequence[int]) -> list[Diagnosis]:
    wrong = intervals != 0
    found: dict[str, Mask] = {}
    for kind in _near_units(table.case):
        for unit in kind:
            if (answered := _answered(unit, table, got, wrong)) is not None:
                found[unit.cause] = answered
                break
    if not 0 < len(found) <= _MOST_RIVALS:
        return [Diagnosis()] * len(listed)
    unexplained = intervals[~np.all(list(found.values()), axis=0)]
    named = Diagnosis((", or ".join(found),))
    return [Diagnosis() if is_left else named for is_left in np.isin(listed, unexplained)]


def _answered(unit: _Unit, table: Table, got: Bits, wrong: Mask) -> Mask | None:
    """The rows for which the unit has an answer. None if the backend contradicts the unit."""
    every_row, failing = np.arange(table.rows), np.flatnonzero(wrong)
    samples: list[Rows] = [
        np.union1d(thin(failing, most), thin(every_row, most)) for most in _SCREENS
    ]
    for rows in (*samples, every_row):
        answer = unit.answers({name: values[rows] for name, values in table.operands.items()})
        answered: Mask = answer.match != Match.UNSPECIFIED.value
        if wrong_results(answer, got[rows], table.case.layout.results).any():
            return None
    return answered if answered[wrong].mean() >= _LEAST_NAMED_SHARE else None


def _near_units(case: Case) -> Iterator[list[_Unit]]:
    """Each kind of difference from the declared unit, with its likeliest values first."""
    is_declared = case.policy.of(UnitSwitches).dot_fraction_bits != UNDECLARED
    yield list(_other_fraction_bits(case))
    yield [
        _Unit(f"it rounds {mode.value}: dot_rounding = {mode.value}", replace(case, rounding=mode))
        for mode in DETERMINISTIC
        if mode is not case.rounding
    ]
    for name, words in (_OF_A_DECLARED_UNIT if is_declared else _OF_ANY_UNIT).items():
        # The first choices are the loosest, and would hide the others.
        values = reversed(SWITCHES[name].choices)
        yield [_switched(case, name, to, words) for to in values if to != case.policy.value(name)]
    if is_declared:  # Otherwise these only widen the ranges, until any answer fits.
        yield list(_other_result_bits(case))
        yield list(_chains(case))
    yield list(_built_in_units(case))


def _switched(case: Case, name: str, value: Any, words: str) -> _Unit:
    profile = case.profile.extend(case.profile.name, "", **{name: value})
    cause = f"{words}: {name} = {SWITCHES[name].spelling(value)}"
    return _Unit(cause, replace(case, profile=profile))


def _other_fraction_bits(case: Case) -> Iterator[_Unit]:
    name = "dot_fraction_bits"
    declared = case.policy.value(name)
    if declared != EXACT:
        yield _switched(case, name, EXACT, "it cuts no term")
    counts = [bits for bits in SWITCHES[name].choices if isinstance(bits, int) and bits != declared]
    if isinstance(declared, int):
        for bits in sorted(counts, key=lambda bits: abs(bits - declared)):
            yield _switched(case, name, bits, f"it keeps {bits} bits, not {declared}")
    else:
        yield from (_switched(case, name, bits, f"it keeps {bits} bits") for bits in counts)


def _other_result_bits(case: Case) -> Iterator[_Unit]:
    declared = case.policy.of(UnitSwitches).result_bits(case.target)
    for bits in range(case.target.mantissa_bits, 0, -1):
        if bits != declared:
            words = f"its result has {bits} fraction bits, not {declared}"
            yield _switched(case, "dot_result_bits", bits, words)


def _chains(case: Case) -> Iterator[_Unit]:
    group = case.policy.of(UnitSwitches).dot_group
    for steps in dict.fromkeys((2, 4, group)):
        if steps > 1 and group % steps == 0:
            cause = f"it adds the group in {steps} steps: dot_group = {group // steps}"
            yield _Unit(cause, case, steps)


def _built_in_units(case: Case) -> Iterator[_Unit]:
    group = case.policy.of(UnitSwitches).dot_group
    for profile in UNITS:
        rounding = case.operation.default_rounding(case.source, case.target, profile)
        other = replace(case, profile=profile, rounding=rounding)
        steps = -(-group // other.policy.of(UnitSwitches).dot_group)
        if group % steps == 0:
            yield _Unit(f"it is the unit of the profile {profile.name}", other, steps)
