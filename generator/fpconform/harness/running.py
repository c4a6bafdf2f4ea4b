"""Runs a table through a backend that has accepted its case, and judges every answer given."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from .answers import Expected, Match, take, wrong_results
from .arrays import Bits, Mask, Operands, Rows
from .counts import Counts
from .digest import MODULUS, digest_runs, digest_table
from .errors import BackendError, having_accepted
from .frequencies import Miss, run_trials, seeds
from .replay import ReplayPlan
from .returned import NO_NANS, ResultLayout

SEED_IGNORED = "the answer never differs between seeds"

_SEEDS = 64  # Even a unit with one random bit rounds a tie both ways under some of these.
_MOST_RESULTS_RESEEDED = 128  # Roughly.


class Vectors(Protocol):
    @property
    def operands(self) -> Operands: ...
    @property
    def answer(self) -> Expected: ...
    @property
    def replay(self) -> ReplayPlan: ...


class Answers:
    """A backend's results for a table. The arrays have the shape of the table's answers."""

    def __init__(self, table: Vectors, layout: ResultLayout) -> None:
        self._table, self._layout = table, layout
        self.got = table.answer.bits.copy()
        """Each result's first wrong answer, or else its answer in the call of the whole table."""

        self.wrong = np.zeros(self.got.shape, np.bool_)
        self.wrong_at_first = self.wrong.copy()
        self.unjudged = self.wrong.copy()
        """The elements whose scale was wrong in the call of the whole table."""

        self.counts = Counts()
        self.replayed: list[Bits] = []
        self.ignores_seeds = False
        self.misses: list[Miss] = []
        self.trials_run = 0
        self.error: BackendError | None = None

    def run(
        self,
        call: Callable[[Operands], Bits],
        for_zeros: Bits,
        on_wrong: Callable[["Answers"], None] = lambda answers: None,
    ) -> None:
        """`for_zeros` is the answer to the first call. `on_wrong` is told before any replay."""
        table, calls = self._table, self._table.replay.calls()
        try:
            with having_accepted():
                self.add_table(call(self._operands(np.arange(len(self.got)))))
                if self.wrong.any():
                    on_wrong(self)
                try:
                    for rows in calls:
                        self.replayed.append(call(self._operands(rows)).copy())
                finally:
                    if self.replayed:
                        rows = np.concatenate(calls[: len(self.replayed)])
                        self._add(rows, np.concatenate(self.replayed))
                if table.replay.seeded is not None:
                    self._try_seeds(call, table.replay.seeded)
                if table.replay.trials and not self.ignores_seeds:
                    self.misses.extend(run_trials(call, table.replay.trials, self._layout))
                    self.trials_run = len(table.replay.trials.quarters)
        except BackendError as error:
            self.error = error
        # Only as a last resort, since released baselines have digests without it.
        if not self.wrong_count:
            self._add_zeros(for_zeros)

    def add_table(self, got: Bits) -> None:
        match = self._table.answer.match
        self.got = got.copy()  # A backend may reuse its output buffer.
        self.wrong = wrong_results(self._table.answer, self.got, self._layout)
        self.wrong_at_first = self.wrong.copy()
        if self._layout.scale:
            self.unjudged = self.wrong[:, :1] & (match != Match.UNSPECIFIED.value)
            self.unjudged[:, 0] = False
            match = match[~self.unjudged]
        self.counts = Counts.of(match, int(np.count_nonzero(self.unjudged)))

    def blame_seeds(self, place: int) -> None:
        """Count one result as wrong for ignoring its seed, so that digests and baselines see it."""
        self.ignores_seeds = True
        self.wrong.flat[place] = True

    @property
    def wrong_count(self) -> int:
        return int(np.count_nonzero(self.wrong)) + len(self.misses)

    @property
    def digest(self) -> int:
        """The trials' places follow the table's."""
        places = self.got.size + np.array([miss.place for miss in self.misses], np.intp)
        got = np.array([miss.got for miss in self.misses], self.got.dtype)
        of_trials = digest_runs(places, places + 1, got, self._layout.nans)
        return (self._digest_of(self.wrong) + of_trials) % MODULUS

    @property
    def unjudged_digest(self) -> int:
        return self._digest_of(self.unjudged) if self.counts.unjudged else 0

    def _digest_of(self, results: Mask) -> int:
        return digest_table(self._layout.with_one_nan(self.got), results, NO_NANS)

    def _operands(self, rows: Rows) -> dict[str, Bits]:
        return {name: values[rows] for name, values in self._table.operands.items()}

    def _add(self, rows: Rows, got: Bits) -> None:
        """Judge a further call of these rows. A result counts once, with its first wrong answer."""
        wrong = wrong_results(take(self._table.answer, rows), got, self._layout)
        newly_wrong = wrong & ~self.wrong[rows]
        places = np.arange(self.got.size).reshape(self.got.shape)[rows][newly_wrong]
        places, first = np.unique(places, return_index=True)
        self.got.flat[places] = got[newly_wrong][first]
        self.wrong.flat[places] = True

    def _add_zeros(self, got: Bits) -> None:
        """Judge the first call, of zeros, if it is one row and the table has that row."""
        columns = [each.reshape(len(each), -1) for each in self._table.operands.values()]
        rows = np.flatnonzero(~np.any([each.any(axis=1) for each in columns], axis=0))[:1]
        if len(rows) == len(got):
            self._add(rows, got)
            self.counts = replace(self.counts, checked=max(self.counts.checked, self.wrong_count))

    def _try_seeds(self, call: Callable[[Operands], Bits], seeded: int) -> None:
        # A unit may round some inputs without its seed, such as those with subnormal results.
        others = np.flatnonzero(self._table.answer.match == Match.EITHER.value)
        step = (len(others) // _MOST_RESULTS_RESEEDED) | 1  # Odd, to reach every element of a row.
        others = others[::step]
        if not any(self._reads_seed(call, place) for place in [seeded, *others.tolist()]):
            self.blame_seeds(seeded)

    def _reads_seed(self, call: Callable[[Operands], Bits], place: int) -> bool:
        """Whether a result differs between seeds. One that is wrong anyway ends the trials too."""
        wave, elements = self._table.replay.wave, self.got[0].size
        first_row = place // elements // wave * wave
        rows = np.tile(first_row + np.arange(wave), _SEEDS)
        operands = self._operands(rows)
        got = call({**operands, "seed": seeds(_SEEDS, operands["seed"]).repeat(wave, axis=0)})
        self._add(rows, got)
        answers = got.reshape(_SEEDS, -1)[:, place - first_row * elements]
        return bool((answers != answers[0]).any() or self.wrong.flat[place])
