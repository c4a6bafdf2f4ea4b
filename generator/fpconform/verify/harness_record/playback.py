"""A backend that gives a record's answers, in order. The harness makes the calls of `check`."""

from collections import deque
from itertools import groupby

import numpy as np

from fpconform.backends.calling import Adapter
from fpconform.backends.shared_library import overrun, refuse_status, unwritten
from fpconform.harness.arrays import Bits
from fpconform.harness.errors import BackendError, InputError, UnacceptableError
from fpconform.model.cases import Case
from fpconform.model.layout import Column
from fpconform.verify.harness_record.reading import How, RecordedCase, Values


class Playback(Adapter):
    """The harness may have cut a call up, so answers are counted in rows and not in calls."""

    def __init__(self, recorded: RecordedCase, output: Column) -> None:
        self._ending, self._output = recorded.ending, output
        self._pieces = deque(_pieces(recorded.values, output))
        self._left = sum(map(len, self._pieces))
        how, detail, rows = self._ending
        self._ends_well = how is How.RETURNED and not detail
        if not self._ends_well and how is not How.SPARE_BITS:
            self._left -= rows * output.per_row  # The output of a call that went wrong.
        self.ran_out = False

    @property
    def is_spent(self) -> bool:
        """Whether the record holds no further answer and no error."""
        return self._ends_well and not self._left

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        got = np.zeros(len(x) * self._output.per_row, self._output.dtype)
        # At spare bits the harness stops in the middle of a call that it has cut up.
        if len(got) > self._left and not (self._ending.how is How.SPARE_BITS and self._left):
            self._end()
        filled, wanted = 0, min(len(got), self._left)
        while filled < wanted:
            piece = self._pieces.popleft()
            count = min(len(piece), wanted - filled)
            got[filled : filled + count] = piece[:count]
            if count < len(piece):
                self._pieces.appendleft(piece[count:])
            filled += count
        self._left -= wanted
        return got.reshape(self._output.shape(len(x)))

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
    for is_run, group in groupby(lines, lambda each: each.repeats > 1):
        if is_run:
            pieces += [np.broadcast_to(_read(one, output)[0], count) for one, count in group]
        else:
            pieces.append(_read("".join(each.digits for each in group), output))
    return pieces


def _read(digits: str, output: Column) -> Bits:
    if len(digits) % (2 * output.dtype.itemsize):
        raise InputError(f"its values are not {output.dtype}")
    return np.frombuffer(bytes.fromhex(digits), output.dtype.newbyteorder(">"))
