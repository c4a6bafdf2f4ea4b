"""A backend that gives a record's answers, in order. The harness makes the calls of `check`."""

from collections import deque
from itertools import count, groupby

import numpy as np

from fpconform.backends.calling import Adapter, as_returned
from fpconform.backends.shared_library import overrun, refuse_status, unwritten
from fpconform.harness.arrays import Bits
from fpconform.harness.errors import BackendError, InputError, UnacceptableError
from fpconform.model.cases import Case
from fpconform.model.layout import Column
from fpconform.verify.harness_record.reading import How, RecordedCase, Values


class Playback(Adapter):
    """The harness may have cut a call up, so answers are counted in rows and not in calls."""

    def __init__(self, recorded: RecordedCase, case: Case) -> None:
        self._case_id = case.id
        self._ending, self._declined = recorded.ending, recorded.declined
        self._pieces = deque(_pieces(recorded.values, case.layout.output))
        self._left = sum(map(len, self._pieces))
        self._numbers = count()
        self._ends_well = self._ending.how is How.RETURNED and not self._ending.detail
        self.ran_out = False

    @property
    def is_spent(self) -> bool:
        """Whether the record holds no further answer and no error."""
        return self._ends_well and not self._left

    def __call__(self, case: Case, x: Bits, **others: Bits) -> object:
        if case.id != self._case_id:  # The search for causes may ask about other cases.
            raise NotImplementedError
        call = case.layout.calls.call({"x": x, **others})
        values = sum(part.rows * part.layout.per_row for part in call.parts)
        got = np.zeros(values, case.layout.output.dtype)
        if not self._answers(len(got)):
            self._end()
        filled, wanted = 0, min(len(got), self._left)
        while filled < wanted:
            piece = self._pieces.popleft()
            used = min(len(piece), wanted - filled)
            got[filled : filled + used] = piece[:used]
            if used < len(piece):
                self._pieces.appendleft(piece[used:])
            filled += used
        self._left -= wanted
        if next(self._numbers) in self._declined:
            raise NotImplementedError
        return as_returned(call.returned(got))

    def _answers(self, values: int) -> bool:
        """Whether the record answers a call that has so many values."""
        if self._ending.how is How.SPARE_BITS:
            return bool(self._left)  # The harness stops in the middle of a call that it has cut up.
        # The last values are the output of the call that went wrong, if one did.
        return values <= self._left if self._ends_well else values < self._left

    def _end(self) -> None:
        how, detail, rows = self._ending
        match how:
            case How.RETURNED:
                refuse_status(detail)
            case How.UNWRITTEN:
                raise unwritten(detail, rows)
            case How.WROTE_BEFORE | How.WROTE_PAST:
                raise overrun(rows, before=how is How.WROTE_BEFORE)
            case How.UNRUN:
                raise UnacceptableError("the harness lacked the memory or the data for it")
        self.ran_out = True
        raise BackendError("the record has no more answers")


def _pieces(lines: list[Values], output: Column) -> list[Bits]:
    """A run takes no memory, so a sweep's billions of answers fit."""
    pieces: list[Bits] = []
    for is_run, group in groupby(lines, lambda line: line.repeats > 1):
        if is_run:
            pieces += [np.broadcast_to(_read(run.digits, output)[0], run.repeats) for run in group]
        else:
            pieces.append(_read("".join(line.digits for line in group), output))
    return pieces


def _read(digits: str, output: Column) -> Bits:
    if len(digits) % (2 * output.dtype.itemsize):
        raise InputError(f"its values are not {output.dtype}")
    return np.frombuffer(bytes.fromhex(digits), output.dtype.newbyteorder(">"))
