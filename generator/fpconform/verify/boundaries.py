"""Counts the inputs of a suite's table that some other stimulus reaches."""

import numpy as np

from fpconform.harness.arrays import Bits, Operands
from fpconform.vectors.table import Table


class Boundaries:
    """A boundary input is one element's `x` with its scales, in any place and under any seed.

    Whole rows would not do: no other stimulus repeats a row's 32 elements, or its seed.
    """

    def __init__(self, table: Table) -> None:
        self._case = table.case
        inputs = self._inputs(table.operands)
        self._values = [np.unique(each) for each in inputs]
        self._keys = np.unique(self._keys_of(inputs))
        self._reached = np.zeros(len(self._keys), np.bool_)

    @property
    def count(self) -> int:
        return len(self._keys)

    @property
    def reached(self) -> int:
        return int(np.count_nonzero(self._reached))

    def add(self, operands: Operands) -> None:
        if not self._reached.all():
            self._reached |= np.isin(self._keys, self._keys_of(self._inputs(operands)))

    def _inputs(self, operands: Operands) -> list[Bits]:
        inputs = self._case.operation.element_operands(self._case, operands)
        return [values.ravel() for name, values in sorted(inputs.items()) if name != "seed"]

    def _keys_of(self, inputs: list[Bits]) -> Bits:
        """A number for each input all of whose parts are somewhere in the table."""
        keys = np.zeros(len(inputs[0]), np.int64)
        known = np.ones(len(keys), np.bool_)
        for values, given in zip(self._values, inputs, strict=True):
            places = np.searchsorted(values, given)
            known &= values.take(places, mode="clip") == given
            keys = keys * len(values) + places
        return keys[known]
