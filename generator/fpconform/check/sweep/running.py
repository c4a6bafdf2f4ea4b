"""Runs a range of inputs through a backend and judges it by steps, computing no reference."""

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fpconform.base.workers import leave_word
from fpconform.check.annotation import after_verdict, with_errors
from fpconform.check.failure import MOST_FAILURES, Code, Failure
from fpconform.check.listing import outcome
from fpconform.check.pictures.marking import SweepPicture
from fpconform.check.plan import Task
from fpconform.check.results import Result, Status
from fpconform.check.symptoms import EXAMPLES
from fpconform.diagnosis.symptoms import symptoms
from fpconform.harness.answers import Match, rejects, take
from fpconform.harness.arrays import Bits, occurrence, run_starts
from fpconform.harness.calling import Caller
from fpconform.harness.digest import MODULUS, digest_runs
from fpconform.harness.errors import BackendError, having_accepted
from fpconform.model.cases import Case
from fpconform.model.steps import Sweep
from fpconform.vectors.sweeps import SCALE_PLACE, Consecutive, scale_operand

CHUNK = 1 << 19
"""Rows in a call: enough to hide the call's own cost, and few enough to stay in cache."""

_steps = lru_cache(maxsize=4)(Sweep.steps)


def run_part(backend: Caller, task: Task, number: int, for_zeros: Bits) -> Result:
    try:
        return _run_part(backend, task, number, for_zeros, in_place=True)
    except _InputsChangedError:
        return _run_part(backend, task, number, for_zeros, in_place=False)


class _InputsChangedError(Exception):
    """The backend wrote to its inputs, so later calls had other ones than they were judged by."""


def _run_part(
    backend: Caller, task: Task, number: int, for_zeros: Bits, *, in_place: bool
) -> Result:
    scale, inputs = task.part(number)
    tally = _Tally(task, scale)
    error = None
    try:
        with having_accepted():
            _sweep(backend, task.case, inputs, tally, in_place=in_place)
    except BackendError as raised:
        error = raised
    if inputs.start == tally.scale_bits == 0:
        tally.add_zeros(for_zeros)
    result = tally.result(inputs)
    return result.ending_in(error) if error else result


def _sweep(backend: Caller, case: Case, inputs: range, tally: "_Tally", *, in_place: bool) -> None:
    """`in_place` makes each call's inputs from the last one's, while the answers are right."""
    size = min(CHUNK, len(inputs))
    starts, x = inputs[::size], Consecutive(case.source.dtype, size)
    scales = np.empty(size, case.scale_format.dtype) if case.conversion.is_scaled else None
    first, last = starts[0], starts[-1]
    for start in starts:
        operands = {"x": x.advanced() if in_place and start != first else x.written(start)}
        if scales is not None:
            scales.fill(tally.scale_bits)
            operands["scale"] = scales
        tally.add(start, np.ascontiguousarray(backend(operands)))
        # Comparing all the inputs is slow, but the last call's alone would not show a change
        # that a later call undoes.
        is_suspect = tally.wrong or operands["x"][0] != start
        if in_place and (is_suspect or start in (first, last)):
            is_intact = x.holds(start)
            if not is_intact and start != first:
                raise _InputsChangedError
            in_place = is_intact and not tally.wrong
        if tally.wrong:
            leave_word(tally.counts())


@lru_cache(maxsize=2)
def _repeated(code: int) -> bytes:
    return bytes([code]) * CHUNK


class _Tally:
    def __init__(self, task: Task, scale: int) -> None:
        case = task.case
        assert case.sweep
        steps = _steps(case.sweep, scale)
        self.scale_bits = scale_operand(case, scale) if case.conversion.is_scaled else 0
        self._task, self._base, self._nans = task, scale << SCALE_PLACE, case.layout.results.nans
        # Lists, since numpy's scalars are slow.
        self._first, self._last = steps.first.tolist(), steps.last.tolist()
        self._bits, self._match = steps.answer.bits.tolist(), steps.answer.match.tolist()
        self._steps = steps
        self._picture = SweepPicture(case, steps, scale, self.scale_bits)
        self._answered = self.wrong = self._unspecified = self._within = self._digest = 0
        self._runs: list[list[int]] = []  # Start, stop, got, step and symptom.
        self._examples: Counter[int] = Counter()
        self._errors: list[str] = []

    def add(self, start: int, got: Bits) -> None:
        self._answered += len(got)
        step = bisect_right(self._first, start) - 1
        while len(got):
            segment = got[: self._last[step] + 1 - start]
            if self._match[step] == Match.UNSPECIFIED:
                self._unspecified += len(segment)
            else:
                self._judge(start, segment, step)
            if self._match[step] == Match.WITHIN:
                self._within += len(segment)
            start, got, step = start + len(segment), got[len(segment) :], step + 1

    def add_zeros(self, got: Bits) -> None:
        """The answer to the first call counts only as a last resort, as in a table."""
        if not self.wrong and self._match[0] != Match.UNSPECIFIED:
            self._judge(0, got, 0)
            self._answered = max(self._answered, self.wrong)

    def _judge(self, start: int, segment: Bits, step: int) -> None:
        low, any_nan = int(segment[0]), self._match[step] == Match.ANY_NAN
        if _repeated(low).startswith(segment.data):  # A memcmp: results are single bytes.
            mask, least, most = self._nans
            is_right = least <= (low & mask) <= most if any_nan else low == self._bits[step]
            if is_right:
                return
            starts = np.zeros(1, np.intp)
        else:
            starts = run_starts(segment)
        stops, got = np.append(starts[1:], len(segment)) + start, segment[starts]
        answer = take(self._steps.answer, slice(step, step + 1))
        wrong = rejects(answer, got, self._task.case.layout.results.encoding)
        starts, stops, got = starts[wrong] + start, stops[wrong], got[wrong]
        self.wrong += int((stops - starts).sum())
        self._digest += digest_runs(starts + self._base, stops + self._base, got, self._nans)
        if len(got) and not self._errors:
            with after_verdict(self._errors):
                self._list(starts, stops, got, step)
                self._picture.add(step, starts, stops, got)

    def _list(self, starts: Bits, stops: Bits, got: Bits, step: int) -> None:
        """Keep the first runs, one more than is reported, and then examples of each symptom."""
        case = self._task.case
        codes = np.arange(1 << case.layout.results.bits, dtype=got.dtype)
        scale = (
            np.array([self.scale_bits], case.scale_format.dtype)
            if case.conversion.is_scaled
            else None
        )
        kinds = symptoms(case, codes, np.array([self._bits[step]], got.dtype), scale)
        room = max(MOST_FAILURES + 2 - len(self._runs), 1)
        rare = np.array([self._examples[kind] < EXAMPLES for kind in kinds.tolist()])
        later = room + np.flatnonzero(rare[got[room:]])
        later = later[occurrence(kinds[got[later]]) < EXAMPLES]
        for place in [*range(min(room, len(got))), *later]:
            first, stop, bits = int(starts[place]), int(stops[place]), int(got[place])
            kind = int(kinds[bits])
            if self._runs and self._runs[-1][1:4] == [first, bits, step]:
                self._runs[-1][1] = stop
            elif len(self._runs) <= MOST_FAILURES or self._examples[kind] < EXAMPLES:
                self._runs.append([first, stop, bits, step, kind])
                self._examples[kind] += 1

    def result(self, inputs: range) -> Result:
        result = self.counts()
        with after_verdict(self._errors):
            result = replace(result, failures=tuple(self._failure(*run) for run in self._runs))
            result = replace(result, picture=self._picture.picture(inputs))
        return with_errors(result, self._errors)

    def _failure(self, start: int, stop: int, got: int, step: int, symptom: int) -> Failure:
        case = self._task.case
        scale = Code.of(case.scale_format, self.scale_bits)
        return Failure(
            first=Code.of(case.conversion.source, start),
            last=Code.of(case.conversion.source, stop - 1),
            **outcome(case.layout.result_format, got, self._steps.answer, step),
            count=stop - start,
            operands={"scale": (scale,)} if case.conversion.is_scaled else {},
            symptom=symptom,
        )

    def counts(self) -> Result:
        return replace(
            self._task.unanswered(Status.FAIL if self.wrong else Status.PASS, ""),
            inputs=self._answered,
            checked=self._answered - self._unspecified,
            within=self._within,
            wrong=self.wrong,
            unspecified=self._unspecified,
            digest=self._digest % MODULUS,
        )
