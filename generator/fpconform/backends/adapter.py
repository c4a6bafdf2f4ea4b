"""The base of the backends that fpconform itself wraps around other code."""

from abc import ABC, abstractmethod

from fpconform.harness.arrays import Bits
from fpconform.model.cases import Case


class Adapter(ABC):
    """Called like a Python backend, but with the whole case, since it needs the layout."""

    @abstractmethod
    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits: ...
