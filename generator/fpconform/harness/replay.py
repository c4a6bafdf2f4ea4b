"""Vector code has lanes and tails, so some rows are run again in other places.

The plan counts in waves, which for most cases are single rows. One call holds the spread `LANES`
times over. The spread's length is odd, so each of its waves meets every position modulo `LANES`.
Then the spread is cut into short calls of odd length.
"""

from itertools import cycle

import numpy as np

from fpconform.harness.arrays import Rows, run_starts, thin
from fpconform.vectors.table import Table

LANES = 32

_LONGEST_FIRST = (63, 33, 31, 17, 15, 9)
_THEN_REPEATED = (1, 3, 5, 7)
_RESULTS_PER_FAMILY = 256
_FEWEST_WAVES = 3


def spread(table: Table) -> Rows:
    """An odd number of waves: each kind of answer, and the rows between which answers change."""
    layout = table.case.layout
    most = max(_RESULTS_PER_FAMILY // (layout.wave * layout.elements), _FEWEST_WAVES)
    bits = table.answer.bits.reshape(table.rows, -1)[:, 0]
    match = table.answer.match.reshape(table.rows, -1)[:, 0]
    starts = run_starts(bits, match)
    families = (
        np.sort(np.unique(bits, return_index=True)[1]),
        starts,
        np.append(starts[1:], table.rows) - 1,
    )
    rows = [thin(family, most) for family in families] + [np.unique(match, return_index=True)[1]]
    waves = np.unique(np.concatenate(rows) // layout.wave)
    return waves if len(waves) % 2 else np.append(waves, waves[0])


def short_calls(spread_length: int) -> list[int]:
    """The lengths of the short calls. They follow each other round the spread, wrapping.

    The calls of up to 7 waves alone go round it once, so each wave is once in a loop's tail.
    """
    lengths = list(_LONGEST_FIRST)
    repeated = cycle(_THEN_REPEATED)
    while sum(lengths) < sum(_LONGEST_FIRST) + max(spread_length, sum(_THEN_REPEATED)):
        lengths.append(next(repeated))
    return lengths


def replay_calls(table: Table) -> list[Rows]:
    """The rows of each call."""
    waves = spread(table)
    lengths = [LANES * len(waves), *short_calls(len(waves))]
    wave = table.case.layout.wave
    rows = (np.resize(waves, sum(lengths))[:, None] * wave + np.arange(wave)).ravel()
    return np.split(rows, np.cumsum(lengths[:-1]) * wave)
