"""Calls a backend of any kind on a case."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fpconform.base.workers import Watched
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.calling import Function, call_function
from fpconform.model.cases import Case


class Adapter(ABC):
    """A backend that fpconform wraps around other code. It gets the whole case, for its layout."""

    files: Sequence[Path] = ()
    """The files that hold that code."""

    is_one_conversion = False
    """True if the code is not told its case, so that a selection must have just one conversion."""

    @abstractmethod
    def __call__(self, case: Case, x: Bits, **others: Bits) -> object: ...


def call(function: Function, case: Case, operands: Operands) -> Bits:
    """The backend's results, one code for each. The backend may change `operands`."""
    given = case if isinstance(function, Adapter) else case.for_backend
    with Watched():
        return call_function(function, given, operands, case.layout.calls)


@dataclass(frozen=True)
class Bound:
    """A backend's function on one case. It is a `Caller`."""

    function: Function
    case: Case

    def __call__(self, operands: Operands) -> Bits:
        return call(self.function, self.case, operands)


def as_returned(results: Iterable[Bits]) -> object:
    """A call's one result as it is, or several as a tuple."""
    first, *others = results
    return (first, *others) if others else first
