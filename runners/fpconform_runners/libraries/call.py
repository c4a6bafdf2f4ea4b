"""One call of a library, which a runner makes and a reproducer prints."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from fpconform_runners import Function
from fpconform_runners.common.cases import Case
from fpconform_runners.libraries.excerpt import excerpt

STANDALONE = "fpconform_runners.libraries.standalone"


@dataclass(frozen=True)
class LibraryCall:
    module: str
    function: str

    arguments: Mapping[str, object]
    """The function's keywords besides the operands. Each must be a Python literal."""

    def __call__(self, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
        function = getattr(import_module(self.module), self.function)
        result: np.ndarray = function(x, **operands, **self.arguments)
        return result

    def reproducer(self, operands: Collection[str]) -> tuple[str, str]:
        """The function's own source, and a `convert` that calls it with the arguments."""
        keywords = [f"{name}={name}" for name in operands if name != "x"]
        keywords += [f"{name}={value!r}" for name, value in self.arguments.items()]
        convert = (
            f"def convert({', '.join(operands)}):\n"
            f"    return {self.function}(x, {', '.join(keywords)})\n"
        )
        return "python", f"{excerpt(self.module, self.function)}\n\n{convert}"


def calling(call_for: Callable[[Case], LibraryCall]) -> Function:
    """The backend's function that makes each case's call."""
    return lambda case, x, **operands: call_for(case)(x, **operands)


def reproducing(call_for: Callable[[Case], LibraryCall]) -> Callable[[Case, Any], tuple[str, str]]:
    """The backend's reproducer, which prints the call of a case that has a wrong answer."""
    return lambda case, wrong: call_for(case).reproducer(wrong.operands)
