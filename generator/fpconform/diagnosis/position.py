"""The one hypothesis that the model cannot test, since it takes more calls to the backend."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fpconform.harness.answers import take, wrong_results
from fpconform.harness.arrays import Bits, Mask, Rows
from fpconform.harness.calling import Caller
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.harness.replay import LANES, rows_of_waves
from fpconform.harness.running import Answers
from fpconform.vectors.table import Table

POSITION_DEPENDENT = "position-dependent: right elsewhere in a call, or in a call of another length"

_MOST_ROWS_RETRIED = 1024
_NOISE_SHARE = Fraction(2, 3)  # A backend that is wrong more often is right only by chance.


class Positional(NamedTuple):
    results: Mask
    """The results that were right in one place and wrong in another."""

    is_typical: bool = False
    """Whether every failure that was retried depends on its place. The rest then likely do too."""


def position_dependent(call: Caller, table: Table, seen: Answers) -> Positional | None:
    """Retry failing rows in other places, to find the results that depend on their place.

    A record of the C suite holds these very calls, so they cannot change.
    """
    if seen.error or not (seen.replayed and seen.wrong.any()):
        return None
    calls, wrong_at_first = table.replay.calls(), seen.wrong_at_first
    layout = table.case.layout

    def answers(rows: Rows) -> Bits:
        return call({name: values[rows] for name, values in table.operands.items()}).copy()

    def wrong(rows: Rows, got: Bits) -> Mask:
        return wrong_results(take(table.answer, rows), got, layout.results)

    found = np.zeros_like(wrong_at_first)
    rows = np.concatenate(calls)
    wrong_in_replay = wrong(rows, np.concatenate(seen.replayed))
    changed = wrong_in_replay != wrong_at_first[rows]
    # Noise is right here and there too, but seldom, or not in the same places twice.
    if not changed.any() or int(wrong_at_first.sum()) > _NOISE_SHARE * table.checked:
        return None
    try:
        again = np.concatenate([answers(replayed) for replayed in calls])
        if (wrong(rows, again) != wrong_in_replay).any():
            return None
        np.logical_or.at(found, rows, changed)
        # Few of the first call's failures are among the replayed rows.
        waves = np.flatnonzero(wrong_at_first.reshape(table.rows // layout.wave, -1).any(axis=1))
        if len(waves):
            waves = np.repeat(waves[: _MOST_ROWS_RETRIED // layout.wave], LANES)
            rows = rows_of_waves(waves, layout.wave)
            np.logical_or.at(found, rows, wrong(rows, answers(rows)) != wrong_at_first[rows])
            return Positional(found, bool(found[rows][wrong_at_first[rows]].all()))
    except (DeclinedError, BackendError):
        pass  # The verdict rests on the earlier calls, and stands.
    return Positional(found)
