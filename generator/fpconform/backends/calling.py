"""Calls a backend of any kind on a case."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fpconform.base.workers import Watched
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.calling import Function, call_function, zeros_like_wave
from fpconform.model.cases import Case


class Adapter(ABC):
    """A backend that fpconform wraps around other code. It gets the whole case, for its layout."""

    files: Sequence[Path] = ()
    """The files that hold that code."""

    @abstractmethod
    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits: ...


def call(function: Function, case: Case, operands: Operands) -> Bits:
    """The backend's results, one code for each. The backend may change `operands`."""
    given = case if isinstance(function, Adapter) else case.for_backend
    with Watched():
        return call_function(function, given, operands, case.layout.results)


def ask_support(function: Function, case: Case) -> Bits:
    """The first call, of zeros. It alone may raise `DeclinedError`, before any table is built."""
    columns = case.layout.operands.items()
    empty = {name: np.empty(each.shape(0), each.dtype) for name, each in columns}
    return call(function, case, zeros_like_wave(empty, case.layout.wave)).copy()
