"""Counts the inputs of a suite's table that some other stimulus reaches."""

from collections.abc import Iterable

import numpy as np

from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.digest import mix
from fpconform.vectors.table import Table


class Boundaries:
    """A boundary input is one element's `x` with its scales, in any place and under any seed.

    Whole rows would not do: no other stimulus repeats a row's 32 elements, or its seed. If the
    operation has no `elements`, a boundary input is a whole row.
    """

    def __init__(self, table: Table) -> None:
        self._case = table.case
        self._keys = np.unique(self._keys_of(table.operands))
        self._reached = np.zeros(len(self._keys), np.bool_)

    @property
    def count(self) -> int:
        return len(self._keys)

    @property
    def reached(self) -> int:
        return int(np.count_nonzero(self._reached))

    def add(self, operands: Operands) -> None:
        if not self._reached.all():
            given = np.sort(self._keys_of(operands))  # `np.isin` takes fifty times as long.
            places = np.searchsorted(given, self._keys)
            self._reached |= given.take(places, mode="clip") == self._keys

    def _keys_of(self, operands: Operands) -> Bits:
        if elements := self._case.elements:
            operands = {name: bits.ravel() for name, bits in elements.operands(operands).items()}
        columns = [values for name, values in sorted(operands.items()) if name != "seed"]
        return row_hashes(np.zeros(len(columns[0]), np.uint64), columns)


def row_hashes(start: Bits, columns: Iterable[Bits]) -> Bits:
    """Each row's 64-bit `start`, mixed with its values."""
    hashes = start
    for values in columns:
        for column in values.reshape(len(start), -1).T:
            hashes = mix(~hashes ^ column)
    return hashes
