"""One conversion step by step. Every answer here is the model's."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from fpconform.explain.reading import read_scale, read_seed, read_value
from fpconform.explain.rounding import rounding_lines, scaling_lines
from fpconform.explain.terminal import Line, answer_text, clause_text, input_lines, result_lines
from fpconform.harness.answers import Match, differ
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.formats import F8E8M0FNU, F32
from fpconform.model.grid import UNIT_SCALE
from fpconform.model.policy import SWITCHES, Policy
from fpconform.vectors.sweeps import scale_operand


def conversion_lines(case: Case, value: str, scale: str | None, seed: str | None) -> Iterator[Line]:
    conversion, profile, kind = case.conversion, case.profile, case.layout.result_format
    x, was_rounded = read_value(value, conversion.source)
    yield from input_lines(conversion.source, x, value if was_rounded else None)
    operands = {"x": np.array([x], case.source.dtype)}
    if conversion.is_scaled:
        code = UNIT_SCALE if scale is None else read_scale(scale)
        operands["scale"] = np.array([scale_operand(case, code)], case.scale_format.dtype)
        yield "scale", _scale_text(case, code)
    if conversion.is_stochastic:
        operands["seed"] = np.array([0 if seed is None else read_seed(seed)], np.uint32)
    yield from scaling_lines(conversion, operands)
    exact = conversion.value(operands["x"], operands.get("scale"))
    yield from rounding_lines(case, conversion, exact, operands)
    for clause in list(_clauses(case, operands)) or ["no single switch changes this answer"]:
        yield "clause", clause
    yield "source", f"{profile.name}: {profile.source} ({profile.evidence.value})"
    yield from result_lines(case, lambda other: answer_text(kind, other.conversion(**operands)))


def _scale_text(case: Case, code: int) -> str:
    value = "NaN" if code > F8E8M0FNU.largest else f"2^{code - F8E8M0FNU.bias}"
    text = f"{F8E8M0FNU.hex(code)} ({value})"
    if case.scale_format == F32:
        text += f", as the f32 {F32.hex(scale_operand(case, code))}"
    return text


def _clauses(case: Case, operands: Operands) -> Iterator[str]:
    for name in _deciding_switches(case, operands):
        text = clause_text(case, name, case.policy.value(name))
        if not _is_fixed_by_operation(case, name):
            yield text
        elif name == "overflow" and case.profile.policy_for(case.target).clamp_truncf:
            # truncf carries out the profile's `clamp_truncf` by fixing `overflow`.
            yield clause_text(case, "clamp_truncf", True)
        else:
            yield f"{text}; set by {case.operation.name}, not by the profile"


def _deciding_switches(case: Case, operands: Operands) -> list[str]:
    """The switches for which another value would change the answer."""
    conversion = case.conversion
    answer, policy = conversion(**operands), conversion.policy

    def matters(*changes: tuple[str, Any]) -> bool:
        changed = replace(conversion, policy=policy.changed(**dict(changes)))
        return bool(differ(changed(**operands), answer)[0])

    names = [name for name, switch in SWITCHES.items() if switch.applies(conversion)]
    changes = [(name, value) for name in names for value in _other_values(policy, name)]
    deciding = dict(filter(matters, changes))
    if not deciding and answer.match[0] == Match.UNSPECIFIED:
        # Two switches may each leave the answer open, so that neither changes it alone.
        deciding = next((dict(pair) for pair in combinations(changes, 2) if matters(*pair)), {})
    return list(deciding)


def _is_fixed_by_operation(case: Case, name: str) -> bool:
    """Whether the switch keeps its value in the conversion when the profile changes it."""
    policy = case.policy
    changed = case.profile.extend("", "", **{name: _other_values(policy, name)[0]})
    kept = replace(case, profile=changed).policy
    return bool(kept.value(name) == policy.value(name))


def _other_values(policy: Policy, name: str) -> list[Any]:
    return [value for value in SWITCHES[name].choices if value != policy.value(name)]
