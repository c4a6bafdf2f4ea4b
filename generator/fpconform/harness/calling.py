"""Calls a backend's function."""

import inspect
import re
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from .arrays import Bits, Operands
from .errors import BackendError, DeclinedError, describe_exception
from .returned import ResultLayout

Function = Callable[..., object]
Settings = Mapping[str, str | int | None]

SECOND_SOURCE = "-y_"
"""What stands before `src2`, at the end of a case's id."""


class CaseNames(NamedTuple):
    """A case as files name it. Absent strings are empty; an absent index is 0."""

    id: str
    op: str
    src: str
    dst: str
    profile: str
    rounding: str
    scale_format: str
    index: int  # type: ignore[assignment]  # Hides tuple.index, which nothing needs.

    @property
    def src2(self) -> str:
        """The format of a matrix product's `y`. It is no field, since backends unpack those."""
        found = re.search(rf"{SECOND_SOURCE}(\w+)$", self.id, re.IGNORECASE)
        return found[1] if found else ""

    def entry(self) -> dict[str, Any]:
        """The names as JSON files have them."""
        return {**self._asdict(), "src2": self.src2} if self.src2 else self._asdict()


class BackendCase(CaseNames):
    """A case as a backend gets it. It unpacks, compares and hashes as its names alone."""

    saturates: bool
    """Whether finite overflow gives the largest value."""

    settings: Settings
    """Each switch as it applies to the case, and what the profile says of its target."""

    @classmethod
    def of(cls, names: CaseNames, saturates: bool, settings: Settings) -> Self:
        case = cls(*names)
        case.saturates, case.settings = saturates, settings
        return case


def call_function(
    function: Function, case: object, operands: Operands, layout: ResultLayout
) -> Bits:
    """The backend's results, one code for each. The backend may change `operands`."""
    others = {name: values for name, values in operands.items() if name != "x"}
    if layout.is_product:
        _require_parameters(function, others)
        layout = replace(layout, elements=len(operands["y"]))
    try:
        answer = function(case, operands["x"], **others)
        return layout.read(answer, len(operands["x"]))  # A lazy array may do its work only now.
    except NotImplementedError as error:
        raise DeclinedError(" ".join(str(error).split())) from None
    except (BackendError, KeyboardInterrupt):
        raise
    except BaseException as error:  # SystemExit and pytest's skips too.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raised = f"raised {describe_exception(error)}"
        raise BackendError(f"{raised} ({place})", raised) from error


def _require_parameters(function: Function, operands: Operands) -> None:
    """Decline a matrix product for a function that does not take its operands.

    `--op 'mx.*'` selects products too, and a function that was written for blocks has no `y`.
    """
    try:
        inspect.signature(function).bind_partial(**operands)
    except TypeError:
        raise DeclinedError(f"the function does not take {', '.join(operands)}") from None
    except ValueError:
        pass  # A compiled function need not have a signature.


def zeros_like_wave(operands: Operands, wave: int) -> Operands:
    """The operands of a case's first call, which finds out whether the backend supports it."""
    return {name: np.zeros((wave, *each.shape[1:]), each.dtype) for name, each in operands.items()}
