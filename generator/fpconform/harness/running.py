"""Runs a table through a backend that has accepted its case, and judges every answer given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .answers import Expected, Match, judge_results, put, take, wrong_results
from .arrays import Bits, Mask, Operands, Rows
from .calling import Caller, Support
from .calls import Call, CallLayout
from .counts import Counts
from .digest import MODULUS, digest_runs
from .errors import BackendError, having_accepted
from .frequencies import Miss, run_trials, seeds
from .replay import ReplayPlan
from .returned import NO_NANS, unanswered_in
from .shapes import Shape

SEED_IGNORED = "the answer never differs between seeds"

_SEEDS = 64  # Even a unit with one random bit rounds a tie both ways under some of these.
_MOST_RESULTS_RESEEDED = 128  # Roughly.


class Vectors(NamedTuple):
    """What judging needs of a table, whether it was just built or comes from a generated suite."""

    layout: CallLayout
    operands: Operands
    answer: Expected
    calls: Sequence[Call]
    editions: Sequence[int]


class Answers:
    """A backend's results for a table. The arrays have the shape of the table's answers."""

    def __init__(self, table: Vectors) -> None:
        self.table, self._layout = table, table.layout.first_result
        self.got = table.answer.bits.copy()
        """Each result's first wrong answer, or else its answer in the table's own call."""

        self.expected = Expected(
            self.got.copy(), table.answer.match.copy(), table.answer.other.copy()
        )
        """The answers that the results were held to. A matrix has none until it is answered."""

        if table.layout.has_matrices:
            self.expected.match[:] = Match.UNSPECIFIED
        self.wrong = np.zeros(self.got.shape, np.bool_)
        self.wrong_at_first = self.wrong.copy()
        self.unjudged = self.wrong.copy()
        """The elements whose scale was wrong in the table's own call."""

        self.counts = Counts()
        self.answered: list[Call] = []
        self.declined: Mapping[Shape, str] = {}
        self.replayed: list[Bits] = []
        self.ignores_seeds = False
        self.misses: list[Miss] = []
        self.trials_run = 0
        self.error: BackendError | None = None

    def run(
        self, backend: Caller, support: Support, plan: ReplayPlan, on_wrong: Callable[[], None]
    ) -> None:
        """`on_wrong` runs after each of the table's own calls that has a wrong answer."""
        self.declined = support.declined
        try:
            with having_accepted():
                for call in self.table.calls:
                    if call.shape in self.declined:
                        continue
                    copies = {name: values.copy() for name, values in call.operands.items()}
                    self.add(call, backend(copies))
                    if self.wrong[call.places].any():
                        on_wrong()
                self._replay(backend, plan)
        except BackendError as error:
            self.error = error
        # Only as a last resort, since released baselines have digests without it.
        if not (self.wrong_count or self.table.layout.has_matrices):
            self._add_zeros(support.for_zeros)

    def add(self, call: Call, got: Bits) -> None:
        """Judge one of the table's own calls."""
        self.got[call.places] = got
        answers = [part.answer(self.table.answer) for part in call.parts]
        if (unanswered := unanswered_in(got)) is not None:
            answers = [_unspecified_where(unanswered, answer) for answer in answers]
        results = [part.of(self.got) for part in call.parts]
        verdicts = judge_results(answers, results, self.table.layout.results)
        for part, answer, (held_to, wrong, unjudged) in zip(
            call.parts, answers, verdicts, strict=True
        ):
            part.of(self.wrong)[:] = part.of(self.wrong_at_first)[:] = wrong
            part.of(self.unjudged)[:] = unjudged
            put(part.answer(self.expected), slice(None), held_to)
            self.counts += Counts.of_judged(answer.match, unjudged)
        self.answered.append(call)

    def blame_seeds(self, place: int) -> None:
        """Count one result as wrong for ignoring its seed, so that digests and baselines see it."""
        self.ignores_seeds = True
        self.wrong.flat[place] = True

    @property
    def wrong_count(self) -> int:
        return int(np.count_nonzero(self.wrong)) + len(self.misses)

    @property
    def wrong_rows(self) -> tuple[int, ...]:
        """The first and the last row that have a wrong answer. Empty if none has."""
        rows = np.flatnonzero(self.wrong) // self.wrong[0].size
        return (int(rows[0]), int(rows[-1])) if len(rows) else ()

    @property
    def digest(self) -> int:
        """The digest of the wrong answers. The trials' places follow the first edition's."""
        start = self.table.editions[0] * self.got[0].size
        places = start + np.array([miss.place for miss in self.misses], np.intp)
        got = np.array([miss.got for miss in self.misses], self.got.dtype)
        of_trials = digest_runs(places, places + 1, got, self._layout.nans)
        return (self._digest_of(self.wrong) + of_trials) % MODULUS

    @property
    def unjudged_digest(self) -> int:
        return self._digest_of(self.unjudged) if self.counts.unjudged else 0

    def _digest_of(self, results: Mask) -> int:
        got = self.got.copy()
        for call in self.table.calls:
            for part in call.parts:
                if results[part.places].any():
                    got[part.places] = part.layout.with_one_nan(got[part.places])
        wrong = np.flatnonzero(results)
        return digest_runs(wrong, wrong + 1, got[results], NO_NANS)

    def _replay(self, backend: Caller, plan: ReplayPlan) -> None:
        calls = plan.calls()
        try:
            for rows in calls:
                self.replayed.append(backend(self._operands(rows)).copy())
        finally:
            if self.replayed:
                rows = np.concatenate(calls[: len(self.replayed)])
                self._add_rows(rows, np.concatenate(self.replayed))
        if plan.seeded is not None:
            self._try_seeds(backend, plan.seeded)
        if plan.trials and not self.ignores_seeds:
            self.misses.extend(run_trials(backend, plan.trials, self._layout))
            self.trials_run = len(plan.trials.quarters)

    def _operands(self, rows: Rows) -> dict[str, Bits]:
        return {name: values[rows] for name, values in self.table.operands.items()}

    def _add_rows(self, rows: Rows, got: Bits) -> None:
        """Judge a further call of these rows. A result counts once, with its first wrong answer."""
        wrong = wrong_results(take(self.table.answer, rows), got, self._layout)
        newly_wrong = wrong & ~self.wrong[rows]
        places = np.arange(self.got.size).reshape(self.got.shape)[rows][newly_wrong]
        places, first = np.unique(places, return_index=True)
        self.got.flat[places] = got[newly_wrong][first]
        self.wrong.flat[places] = True

    def _add_zeros(self, got: Bits) -> None:
        """Judge the first call, of zeros, if it is one row and the table has that row."""
        columns = [values.reshape(len(values), -1) for values in self.table.operands.values()]
        is_nonzero = np.any([column.any(axis=1) for column in columns], axis=0)
        rows = np.flatnonzero(~is_nonzero)[:1]
        if len(rows) == len(got):
            self._add_rows(rows, got)
            self.counts = replace(self.counts, checked=max(self.counts.checked, self.wrong_count))

    def _try_seeds(self, backend: Caller, seeded: int) -> None:
        # A unit may round some inputs without its seed, such as those with subnormal results.
        match = self.table.answer.match[: self.table.editions[0]]
        others = np.flatnonzero(match == Match.EITHER.value)
        step = (len(others) // _MOST_RESULTS_RESEEDED) | 1  # Odd, to reach every element of a row.
        others = others[::step]
        if not any(self._reads_seed(backend, place) for place in [seeded, *others.tolist()]):
            self.blame_seeds(seeded)

    def _reads_seed(self, backend: Caller, place: int) -> bool:
        """Whether a result differs between seeds, or is wrong for another reason."""
        wave, elements = self.table.layout.wave, self.got[0].size
        first_row = place // elements // wave * wave
        rows = np.tile(first_row + np.arange(wave), _SEEDS)
        operands = self._operands(rows)
        got = backend({**operands, "seed": seeds(_SEEDS, operands["seed"]).repeat(wave, axis=0)})
        self._add_rows(rows, got)
        answers = got.reshape(_SEEDS, -1)[:, place - first_row * elements]
        return bool((answers != answers[0]).any() or self.wrong.flat[place])


def _unspecified_where(where: Mask, answer: Expected) -> Expected:
    return replace(answer, match=np.where(where, np.uint8(Match.UNSPECIFIED), answer.match))
