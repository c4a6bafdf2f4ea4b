"""Runs a table through a backend. Vector code has lanes and tails, so some rows run again.

The plan counts in waves, which for most cases are single rows. One call holds the spread `LANES`
times over. The spread's length is odd, so each of its waves meets every position modulo `LANES`.
Then the spread is cut into short calls of odd length.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple, Self

import numpy as np

from .answers import Expected, rejects, take
from .arrays import Bits, Mask, Rows, run_starts, thin
from .errors import BackendError, DeclinedError
from .returned import NanRange

LANES = 32

_LONGEST_FIRST = (63, 33, 31, 17, 15, 9)
_THEN_REPEATED = (1, 3, 5, 7)
_RESULTS_PER_KIND = 256
_FEWEST_WAVES = 3


@dataclass(frozen=True, eq=False)
class ReplayPlan:
    spread: Bits
    """The waves that run again."""

    lengths: Bits
    """The waves in each call. The calls follow each other round the spread, wrapping."""

    wave: int

    @classmethod
    def for_answers(cls, answer: Expected, wave: int) -> Self:
        spread = _spread(answer, wave)
        lengths = [LANES * len(spread), *_short_calls(len(spread))]
        return cls(spread.astype(np.uint32), np.array(lengths, np.uint32), wave)

    def calls(self) -> list[Rows]:
        """The table's rows in each call."""
        ends = np.cumsum(self.lengths, dtype=np.intp)
        rows = rows_of_waves(np.resize(self.spread, ends[-1]), self.wave)
        return np.split(rows, ends[:-1] * self.wave)


def rows_of_waves(waves: Bits, wave: int) -> Rows:
    return (waves.astype(np.intp)[:, None] * wave + np.arange(wave)).ravel()


def _spread(answer: Expected, wave: int) -> Rows:
    """An odd number of waves: each kind of answer, and the rows between which answers change."""
    rows = len(answer.bits)
    most = max(_RESULTS_PER_KIND // (wave * answer.bits[0].size), _FEWEST_WAVES)
    bits, match = answer.bits.reshape(rows, -1)[:, 0], answer.match.reshape(rows, -1)[:, 0]
    starts = run_starts(bits, match)
    kinds = (
        np.sort(np.unique(bits, return_index=True)[1]),
        starts,
        np.append(starts[1:], rows) - 1,
    )
    chosen = [thin(kind, most) for kind in kinds] + [np.unique(match, return_index=True)[1]]
    waves = np.unique(np.concatenate(chosen) // wave)
    return waves if len(waves) % 2 else np.append(waves, waves[0])


def _short_calls(spread_length: int) -> list[int]:
    """The calls of up to 7 waves alone go round the spread, so each wave is in a loop's tail."""
    lengths = list(_LONGEST_FIRST)
    repeated = cycle(_THEN_REPEATED)
    while sum(lengths) < sum(_LONGEST_FIRST) + max(spread_length, sum(_THEN_REPEATED)):
        lengths.append(next(repeated))
    return lengths


class Answered(NamedTuple):
    """A backend's results for a table. `got` and the masks have the shape of its answers."""

    got: Bits
    """Each result's first wrong answer, or else its answer in the first call."""

    wrong: Mask
    wrong_at_first: Mask

    replayed: Bits
    """The results of the plan's calls, joined."""


def answer_table(
    answers: Callable[[Rows], Bits], want: Expected, plan: ReplayPlan, nans: NanRange
) -> Answered:
    """`answers` calls the backend on some of the table's rows, and gives an array of its own."""
    got = answers(np.arange(len(want.bits)))
    calls = plan.calls()
    try:
        replayed = np.concatenate([answers(rows) for rows in calls])
    except DeclinedError:
        raise BackendError("declined a replay of inputs that it had answered") from None

    rows = np.concatenate(calls)
    wrong_at_first = rejects(want, got, nans)
    newly_wrong = rejects(take(want, rows), replayed, nans) & ~wrong_at_first[rows]
    places = np.arange(got.size).reshape(got.shape)[rows][newly_wrong]
    places, first = np.unique(places, return_index=True)
    got.flat[places] = replayed[newly_wrong][first]
    wrong = wrong_at_first.copy()
    wrong.flat[places] = True
    return Answered(got, wrong, wrong_at_first, replayed)
