"""A backend's results for the calls of a tensor operation, and the causes found so far."""

import numpy as np

from fpconform.families.blocks.tensors.faults import Inputs
from fpconform.harness.answers import Expected, Match, rejects
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.calls import Call
from fpconform.vectors.table import Table

ELEMENTS, BLOCKS = 0, 1
"""The numbers of a call's results. Only a quantiser has the second, which is its scales."""


class AnsweredCall:
    """A call, and what the backend made of it. Its lists have a matrix for each result."""

    def __init__(self, table: Table, call: Call, got: Bits, left: Mask) -> None:
        self.case, self.parts, self.x = table.case, call.parts, call.operands["x"]
        self.inputs = Inputs(table.case, call.operands)
        self.right = [part.answer(table.answer) for part in call.parts]
        self.got = [part.of(got) for part in call.parts]
        self.left = [part.of(left) for part in call.parts]
        """The wrong results that have no cause yet, as views of the table's."""

    @property
    def count(self) -> int:
        return sum(int(np.count_nonzero(left)) for left in self.left)

    @property
    def has_wrong_scales(self) -> bool:
        return len(self.parts) > BLOCKS and bool(self.left[BLOCKS].any())

    def rejected(self, number: int, answer: Expected) -> Mask:
        return rejects(answer, self.got[number], self.parts[number].layout.encoding)

    def nans(self, number: int) -> Mask:
        return self.parts[number].layout.nans.holds(self.got[number])


class Findings:
    def __init__(self, table: Table, got: Bits, wrong: Mask) -> None:
        self.case, self.left = table.case, wrong.copy()
        self.calls = [
            AnsweredCall(table, call, got, self.left)
            for call in table.calls
            # A declined call has no answers.
            if (table.answer.match[call.places] != Match.UNSPECIFIED.value).any()
        ]
        self.causes: dict[str, Mask] = {}
        """The wrong results that each cause explains."""

    def blame(
        self, cause: str, call: AnsweredCall, number: int, places: Mask | bool = True
    ) -> None:
        results = places & call.left[number]
        explained = self.causes.setdefault(cause, np.zeros_like(self.left))
        call.parts[number].of(explained)[results] = True
        call.left[number][results] = False
