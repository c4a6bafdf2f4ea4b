"""Finds a switch with which a backend that only loses precision would pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fpconform.families.dot.causes.evidence import FEWEST_WRONG, Answered
from fpconform.families.dot.causes.kernels import multiply
from fpconform.families.dot.switches import BOUNDED, switches_of
from fpconform.harness.answers import Match, rejects
from fpconform.model.cases import Case
from fpconform.model.formats import BF16, F16, F32
from fpconform.model.profiles.profile import OCP, Profile

_FEWEST_BITS = 4  # With fewer, hardly any sum has an answer.
_FEW_ROUNDINGS = 8


class _Looser(NamedTuple):
    """A profile that allows all that the case's does, and more."""

    cause: str
    profile: Profile

    bits: int
    """The precision that the profile still requires."""


def lost_precision(case: Case, failing: Sequence[Answered]) -> str | None:
    """The cause, if a looser profile accepts every result of the failing calls.

    A wide bound also accepts a long sum that lacks a term, or has no answer for it. So some call
    must be off by no more than a few roundings, and still be judged.
    """
    errors = {call: _worst_error(call) for call in failing if call.wrong.sum() >= FEWEST_WRONG}
    for choices in _choices(case):
        if not (looser := _first_passed(choices, failing)):
            continue
        limit = _FEW_ROUNDINGS * 2.0**-looser.bits
        if any(_stays_judged(looser, call) for call, error in errors.items() if error <= limit):
            return looser.cause
    return None


def _choices(case: Case) -> Iterator[list[_Looser]]:
    """For each switch, its looser values from the strictest on."""
    switches = switches_of(case)

    def with_bits(cause: str, switch: str, bits: int) -> _Looser:
        change: dict[str, Any] = {switch: bits}
        profile = case.profile.extend("", "", **change)
        text = f"lost precision, as from {cause}: the backend passes with {switch} = {bits}"
        return _Looser(text, profile, bits)

    if case.scale_format == F32:
        widths = [kind.mantissa_bits + 1 for kind in (F16, BF16)]
        fewer = [bits for bits in widths if bits < switches.scaled_bits]
        yield [with_bits("narrow scales", "scaled_bits", bits) for bits in fewer]
    fewer = list(range(switches.accumulator_bits - 1, _FEWEST_BITS - 1, -1))
    yield [with_bits("a narrow accumulator", "accumulator_bits", bits) for bits in fewer]
    if switches.exact_sums:
        way = f"the profile `{BOUNDED.name}`" if case.profile == OCP else "with exact_sums = false"
        cause = f"inexact adder, such as RDNA3's: the backend passes {way}"
        profile = case.profile.extend("", "", exact_sums=False)
        yield [_Looser(cause, profile, switches.accumulator_bits)]


def _first_passed(choices: Sequence[_Looser], calls: Sequence[Answered]) -> _Looser | None:
    """The strictest choice that every call passes. Passing one implies passing the later ones."""
    left = list(choices)
    for call in calls:
        while left and not _passes(left[0], call):
            del left[0]
    return left[0] if left else None


def _passes(looser: _Looser, call: Answered) -> bool:
    answer = replace(call.case, profile=looser.profile).evaluate(call.operands)
    return not rejects(answer, call.bits, call.case.target.encoding).any()


def _stays_judged(looser: _Looser, call: Answered) -> bool:
    answer = replace(call.case, profile=looser.profile).evaluate(call.operands)
    return bool((answer.match[call.wrong] != Match.UNSPECIFIED.value).sum() >= FEWEST_WRONG)


def _worst_error(call: Answered) -> float:
    """The largest error of a wrong result beyond its last rounding, over its terms' total."""
    total = multiply(np.abs(call.x.scaled()), np.abs(call.y.scaled()))
    storing = np.abs(call.got) * 2.0 ** -(call.case.target.mantissa_bits + 1)
    return float(((np.abs(call.got - call.sums) - storing) / total)[call.wrong].max())
