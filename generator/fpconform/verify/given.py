"""Judges any rows, however many, in bounded memory.

The counts and the digest are exact. Failures and their causes come from a sample: the first batch,
and the later rows that are wrong in a way that is still rare.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fpconform.check.annotation import after_verdict, with_errors
from fpconform.check.compare import judge, not_nearest
from fpconform.check.failure import Failure
from fpconform.check.pictures.marking import table_picture
from fpconform.check.pictures.picture import Picture, overlay
from fpconform.check.results import GIVEN, Result, Status
from fpconform.diagnosis.symptoms import symptoms
from fpconform.harness.arrays import Bits, Mask, Operands, Rows, occurrence
from fpconform.harness.counts import Counts
from fpconform.harness.digest import MODULUS, digest_runs
from fpconform.harness.errors import BackendError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.replay import rows_of_waves
from fpconform.harness.returned import NO_NANS
from fpconform.harness.running import Answers
from fpconform.model.rounding import Rounding
from fpconform.vectors.seeds import ignores_seeds, rounds_one_way
from fpconform.vectors.table import Table
from fpconform.vectors.widths import width
from fpconform.verify.boundaries import Boundaries, row_hashes
from fpconform.verify.records import RESULT

BATCH_RESULTS = 1 << 17

_EXAMPLES = 256  # Of each symptom.


class Given:
    """One case's rows, from one file or several. A row that is repeated counts each time."""

    def __init__(self, suite: Table) -> None:
        self._suite, self._case = suite, suite.case
        layout = self._case.layout
        self._batch_rows = max(BATCH_RESULTS // (layout.elements * layout.wave), 1) * layout.wave
        self._boundaries = Boundaries(suite)
        self._waiting: list[Operands] = []
        self._waiting_rows = 0
        self._sample: list[Operands] = []
        self._examples: Counter[int] = Counter()
        self._counts = Counts()
        self._rows = self._wrong = self._digest = self._unjudged_digest = self._kept = 0
        self._width, self._not_nearest = 0.0, 0
        self._picture: Picture | None = None
        self._error: BackendError | None = None
        self._annotation_errors: list[str] = []

    def add(self, operands: Operands, results: Bits) -> None:
        if self._error:
            return
        try:
            got = self._case.layout.results.read(results, len(results))
        except BackendError as error:
            self._error = error
            return
        self._waiting.append({**operands, RESULT: got})
        self._waiting_rows += len(got)
        while self._waiting_rows > self._batch_rows:
            rows = _joined(self._waiting)
            self._judge(_taken(rows, slice(self._batch_rows)))
            self._waiting = [_taken(rows, slice(self._batch_rows, None))]
            self._waiting_rows -= self._batch_rows

    def result(self) -> Result:
        """The verdict on all the rows. Call it once, after the last `add`."""
        self._waiting_rows -= self._waiting_rows % self._case.layout.wave  # An error may cut one.
        if self._waiting_rows:
            self._judge(_taken(_joined(self._waiting), slice(self._waiting_rows)))
        result = replace(
            Result.unanswered(self._case, MAIN_ROUTE, GIVEN, Status.PASS, ""),
            inputs=self._rows,
            boundaries=self._boundaries.count,
            reached=self._boundaries.reached,
            **vars(self._counts),
            width=self._width,
            not_nearest=self._not_nearest,
            wrong=self._wrong,
            digest=self._digest % MODULUS,
            unjudged_digest=self._unjudged_digest % MODULUS if self._counts.unjudged else None,
            picture=self._picture and replace(self._picture, kept=self._kept),
        )
        if self._wrong or self._counts.either:
            result = self._with_failures(result)
        return result.ending_in(self._error) if self._error else result.unless_nothing_checked()

    def _answered(self, rows: Operands) -> tuple[Table, Answers]:
        operands = {name: rows[name] for name in self._case.layout.operands}
        table = Table(self._case, self._suite.coverage, operands, self._case.evaluate(operands))
        answers = Answers(table.vectors)
        answers.add(table.calls[0], rows[RESULT])  # A table of rows is one call.
        return table, answers

    def _judge(self, rows: Operands) -> None:
        table, answers = self._answered(rows)
        self._boundaries.add(table.operands)
        chosen = np.arange(0)
        if answers.wrong.any():
            self._digest += _digest(table, answers.got, answers.wrong)
            if answers.counts.unjudged:
                self._unjudged_digest += _digest(table, answers.got, answers.unjudged)
            with after_verdict(self._annotation_errors):
                chosen = self._rarely_wrong(table, answers)
                picture = table_picture(table, answers.got, answers.wrong)
                self._picture = overlay(self._picture, picture)
                self._kept += picture.kept if picture else 0
        if not self._rows:
            chosen = np.arange(table.rows)
        if len(chosen):
            self._sample.append(_taken(rows, chosen))
        self._rows += table.rows
        self._counts += answers.counts
        self._width = max(self._width, width(self._case.layout, table.calls, table.answer))
        self._not_nearest += not_nearest(table, answers)
        self._wrong += answers.wrong_count

    def _rarely_wrong(self, table: Table, answers: Answers) -> Rows:
        layout, places = self._case.layout, np.flatnonzero(answers.wrong)
        elements = self._case.elements
        scale = elements.operands(table.operands).get("scale") if elements else None
        kinds = symptoms(
            self._case,
            answers.got.ravel()[places],
            table.answer.bits.ravel()[places],
            None if scale is None else scale.ravel()[places],
            layout.format_number(places % layout.elements),
        )
        distinct, numbers = np.unique(kinds, return_inverse=True)
        earlier = np.array([self._examples[kind] for kind in distinct.tolist()])
        wave_size = layout.elements * layout.wave
        rare = earlier[numbers] + occurrence(kinds) < max(_EXAMPLES // wave_size, 1)
        self._examples.update(kinds[rare].tolist())
        return rows_of_waves(np.unique(places[rare] // wave_size), layout.wave)

    def _with_failures(self, result: Result) -> Result:
        rows = _joined(self._sample)
        if self._case.layout.wave == 1:  # Neighbouring failures then form intervals.
            grids = [rows[name].reshape(len(rows["x"]), -1) for name in self._suite.operands]
            rows = _taken(rows, np.lexsort([column for grid in grids for column in grid.T]))
        table, answers = self._answered(rows)
        if self._counts.either and self._case.rounding is Rounding.STOCHASTIC:
            result = _with_seeds_judged(result, table, answers)
        if not result.wrong:
            return result
        of_sample = judge(table, answers, MAIN_ROUTE)
        failures = of_sample.failures
        if table.rows < self._rows:  # Right answers may lie between two of the sample's wrong ones.
            failures = tuple(map(_first_input, failures))
        result = replace(result, status=Status.FAIL, failures=failures)
        return with_errors(result, [*self._annotation_errors, *of_sample.annotation_errors])


def _with_seeds_judged(result: Result, table: Table, answers: Answers) -> Result:
    evidence = (table.case, table.operands, table.answer, answers.got)
    seeded = table.replay.seeded
    if seeded is not None and rounds_one_way(*evidence):
        newly_wrong = int(not answers.wrong.flat[seeded])
        answers.blame_seeds(seeded)
        return replace(result, wrong=result.wrong + newly_wrong)
    # Random stimulus seldom repeats an input, so the lack of a difference proves nothing.
    return result if ignores_seeds(*evidence) is False else result.with_too_few_seeds()


def _joined(parts: Sequence[Operands]) -> Operands:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _taken(rows: Operands, which: Rows | slice) -> Operands:
    return {name: values[which] for name, values in rows.items()}


def _digest(table: Table, got: Bits, results: Mask) -> int:
    """A result's place is a hash of its inputs, so the order of rows and files does not matter."""
    layout = table.case.layout
    rows, elements = np.nonzero(results.reshape(table.rows, -1))
    lanes = (np.arange(table.rows) % layout.wave).astype(np.uint64)
    hashes = row_hashes(lanes, table.operands.values())
    places = hashes[rows] + elements.astype(np.uint64)
    return digest_runs(places, places + 1, layout.results.with_one_nan(got)[results], NO_NANS)


def _first_input(failure: Failure) -> Failure:
    return replace(failure, last=failure.first, count=1)
