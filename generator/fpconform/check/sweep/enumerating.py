"""Runs every input of a case whose answers are quick to compute, such as `fma`'s 2^24 triples.

A row's place has its operands' codes side by side, with `x` lowest. A line is every `x` with one
value of the others. The counts and the digest are exact; failures come from a sample of lines.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fpconform.backends.calling import Bound
from fpconform.base.workers import leave_word
from fpconform.check.annotation import after_verdict, annotated, with_errors
from fpconform.check.pictures.marking import table_picture
from fpconform.check.pictures.picture import Picture, overlay
from fpconform.check.plan import Task
from fpconform.check.results import Result, Status
from fpconform.harness.answers import Expected, rejects
from fpconform.harness.arrays import Bits, Mask, Operands, thin
from fpconform.harness.counts import Counts
from fpconform.harness.digest import MODULUS, digest_runs
from fpconform.harness.errors import BackendError, having_accepted
from fpconform.harness.running import Answers
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table

_CALL_BITS = 18
_WRONG_LINES_OF_A_CALL = 64
_WRONG_LINES = 192
_STRIDE = 37  # From one call's other line to the next one's, so that `y` varies.
_OTHER_LINES = 64  # They refute the hypotheses that fit only the wrong ones.


def run_every_input(backend: Bound, task: Task) -> Result:
    tally, error = _Tally(task), None
    try:
        with having_accepted():
            for start, operands, answer in _calls(task.case):
                got = backend({name: values.copy() for name, values in operands.items()})
                tally.add(start, operands, answer, got)
    except BackendError as raised:
        error = raised
    result = tally.result()
    return result.ending_in(error) if error else result


def _calls(case: Case) -> Iterator[tuple[int, Operands, Expected]]:
    """Each call's first place, operands and answers. Only the last operand differs between them."""
    answers = case.operation.enumeration(case)
    assert answers
    last, bits = list(case.layout.operands)[-1], case.layout.input_bits
    size, shift = 1 << min(bits, _CALL_BITS), bits - case.source.bits
    first = _operands_at(case, np.arange(size, dtype=np.uint32))
    for start in range(0, 1 << bits, size):
        codes = range(start >> shift, start + size >> shift)
        yield start, first | {last: first[last] + codes.start}, answers(codes)


def _operands_at(case: Case, places: Bits) -> dict[str, Bits]:
    bits, names = case.source.bits, case.layout.operands
    return {
        name: (places >> number * bits & (1 << bits) - 1).astype(case.source.dtype)
        for number, name in enumerate(names)
    }


class _Tally:
    def __init__(self, task: Task) -> None:
        self._task, self._case, self._line = task, task.case, 1 << task.case.source.bits
        self._counts, self._wrong, self._digest = Counts(), 0, 0
        self._wrong_lines: dict[int, Bits] = {}
        self._other_lines: dict[int, Bits] = {}
        """The backend's results, by the line's first place."""

        self._picture: Picture | None = None
        self._errors: list[str] = []

    def add(self, start: int, operands: Operands, answer: Expected, got: Bits) -> None:
        results = self._case.layout.results
        wrong = rejects(answer, got, results.encoding)
        self._counts += Counts.of(answer.match)
        offset = len(self._other_lines) * _STRIDE % (len(got) // self._line) * self._line
        self._other_lines[start + offset] = got[offset:][: self._line].copy()
        if not wrong.any():
            return
        places = start + np.flatnonzero(wrong)
        self._wrong += len(places)
        self._digest += digest_runs(places, places + 1, got[wrong], results.nans)
        leave_word(self._so_far())
        with after_verdict(self._errors):
            self._keep(start, got, wrong)
            table = Table(self._case, Coverage.EXHAUSTIVE, operands, answer)
            self._picture = overlay(self._picture, table_picture(table, got, wrong))

    def _keep(self, start: int, got: Bits, wrong: Mask) -> None:
        lines = np.flatnonzero(wrong.reshape(-1, self._line).any(axis=1))
        for offset in (thin(lines, _WRONG_LINES_OF_A_CALL) * self._line).tolist():
            self._wrong_lines[start + offset] = got[offset:][: self._line].copy()

    def _so_far(self) -> Result:
        return replace(
            self._task.unanswered(Status.FAIL if self._wrong else Status.PASS, ""),
            **vars(self._counts),
            inputs=self._counts.results,
            wrong=self._wrong,
            digest=self._digest % MODULUS,
        )

    def result(self) -> Result:
        result = self._so_far()
        if not self._wrong_lines:
            return with_errors(result, self._errors)
        lines = self._other_lines | self._wrong_lines
        kinds = ((self._wrong_lines, _WRONG_LINES), (self._other_lines, _OTHER_LINES))
        starts = np.union1d(*(thin(np.array(list(kept)), most) for kept, most in kinds))
        operands = _operands_at(self._case, (starts[:, None] + np.arange(self._line)).ravel())
        table = Table(self._case, Coverage.EXHAUSTIVE, operands, self._case.evaluate(operands))
        answers = Answers(table.vectors)
        answers.add(table.calls[0], np.concatenate([lines[start] for start in starts.tolist()]))
        result = annotated(result, table, answers, None)
        return with_errors(replace(result, picture=self._picture), self._errors)
