"""Judges stochastic rounding by how often it rounds away from zero.

A trial is one row of inputs that lie a quarter, a half or three quarters of the way between two
values. It runs under `SEED_COUNT` fixed seeds, and each element's count of roundings away from
zero may be off by `TOLERANCE`. By Hoeffding's bound, a right unit is off by more with a
probability under 2 exp(-2 * 256^2 / 4096), or 3e-14, for each element of each trial.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .answers import Expected, Match, take, wrong_results
from .arrays import Bits, Operands
from .digest import mix
from .returned import ResultLayout

SEED_COUNT = 4096
TOLERANCE = 256

WRONG_FREQUENCY = "rounds away from zero at the wrong rate"

TRIAL_PREFIX = "trial_"
"""The prefix of the trials' columns in a generated suite."""


class Trials(NamedTuple):
    """One row for each trial. The seeds in `operands` only give their shape."""

    operands: Operands

    answer: Expected
    """Where the match is EITHER, `other` is the neighbour farther from zero."""

    quarters: Bits
    """The quarters of its runs in which each trial should round away from zero."""

    @property
    def columns(self) -> dict[str, Bits]:
        answer = self.answer
        answers = {"expected": answer.bits, "match": answer.match, "other": answer.other}
        return {**self.operands, **answers, "quarters": self.quarters}


class Miss(NamedTuple):
    """A wrong result of a trial."""

    place: int

    got: int
    """The first answer that is not allowed, or else the neighbour that came too often."""

    frequency: str | None
    """In words, how often it was rounded away from zero. None if an answer is not allowed."""


def seeds(count: int, like: Bits) -> Bits:
    """Rows of fixed pseudo-random seeds, of the same shape as the rows of `like`."""
    numbers = np.arange(1, count * like[0].size + 1, dtype=np.uint64)
    return (mix(numbers) >> 32).astype(np.uint32).reshape(count, *like.shape[1:])


def run_trials(
    call: Callable[[Operands], Bits], trials: Trials, layout: ResultLayout
) -> Iterator[Miss]:
    for trial, quarters in enumerate(trials.quarters.tolist()):
        rows = np.full(SEED_COUNT, trial)
        operands = {name: values[rows] for name, values in trials.operands.items()}
        got = call({**operands, "seed": seeds(SEED_COUNT, operands["seed"])})
        wrong = wrong_results(take(trials.answer, rows), got, layout).reshape(SEED_COUNT, -1)
        for element, answers in enumerate(got.reshape(SEED_COUNT, -1).T):
            place = trial * layout.elements + element
            if wrong[:, element].any():
                yield Miss(place, int(answers[wrong[:, element].argmax()]), None)
            elif trials.answer.match.flat[place] == Match.EITHER:
                yield from _count(trials.answer, place, answers, quarters)


def _count(answer: Expected, place: int, got: Bits, quarters: int) -> Iterator[Miss]:
    nearer, farther = int(answer.bits.flat[place]), int(answer.other.flat[place])
    count, wanted = int(np.count_nonzero(got == farther)), SEED_COUNT * quarters // 4
    if abs(count - wanted) > TOLERANCE:
        words = f"for {count:,} of {SEED_COUNT:,} seeds, not about {wanted:,}"
        yield Miss(place, farther if count > wanted else nearer, words)
