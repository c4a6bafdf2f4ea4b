"""Vector code has lanes and tails, so some rows of a table run again in other places.

The plan counts in waves, which for most cases are single rows. One call holds the sample `LANES`
times over. The sample's length is odd, so each of its waves meets every position modulo `LANES`.
Then the sample is cut into short calls of odd length.
"""

from dataclasses import dataclass
from itertools import cycle
from typing import Self

import numpy as np

from .answers import Expected
from .arrays import Bits, Rows, distinct, run_starts, thin
from .frequencies import Trials

LANES = 32

_LONGEST_FIRST = (63, 33, 31, 17, 15, 9)
_THEN_REPEATED = (1, 3, 5, 7)
_RESULTS_PER_KIND = 256
_FEWEST_WAVES = 3


@dataclass(frozen=True, eq=False)
class ReplayPlan:
    sample: Bits
    """The waves that run again."""

    lengths: Bits
    """The waves in each call. The calls follow each other round the sample, wrapping."""

    wave: int

    seeded: int | None = None
    """A result that stochastic rounding may take either way. Its wave runs again with new seeds."""

    trials: Trials | None = None
    """Inputs outside the table, which show how often stochastic rounding goes each way."""

    @classmethod
    def for_answers(cls, answer: Expected, wave: int) -> Self:
        sample = _sample(answer, wave)
        lengths = [LANES * len(sample), *_short_calls(len(sample))]
        return cls(sample.astype(np.uint32), np.array(lengths, np.uint32), wave)

    def calls(self) -> list[Rows]:
        """The table's rows in each call."""
        if not len(self.lengths):
            return []
        ends = np.cumsum(self.lengths, dtype=np.intp)
        rows = rows_of_waves(np.resize(self.sample, ends[-1]), self.wave)
        return np.split(rows, ends[:-1] * self.wave)


NO_REPLAYS = ReplayPlan(np.empty(0, np.uint32), np.empty(0, np.uint32), 1)
"""For calls on matrices, whose shapes find the faults of lanes and tails."""


def rows_of_waves(waves: Bits, wave: int) -> Rows:
    return (waves.astype(np.intp)[:, None] * wave + np.arange(wave)).ravel()


def _sample(answer: Expected, wave: int) -> Rows:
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
    waves = distinct(np.concatenate(chosen) // wave)
    return waves if len(waves) % 2 else np.append(waves, waves[0])


def _short_calls(sample_length: int) -> list[int]:
    """The calls of up to 7 waves alone go round the sample, so each wave is in a loop's tail."""
    lengths = list(_LONGEST_FIRST)
    repeated = cycle(_THEN_REPEATED)
    while sum(lengths) < sum(_LONGEST_FIRST) + max(sample_length, sum(_THEN_REPEATED)):
        lengths.append(next(repeated))
    return lengths
