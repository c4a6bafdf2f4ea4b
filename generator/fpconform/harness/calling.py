"""Calls a backend's function."""

import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from .arrays import Bits, Operands
from .errors import BackendError, DeclinedError, describe_exception
from .returned import ResultLayout

Function = Callable[..., object]
Settings = Mapping[str, str | int | None]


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


def zeros_like_wave(operands: Operands, wave: int) -> Operands:
    """The operands of a case's first call, which finds out whether the backend supports it."""
    return {name: np.zeros((wave, *each.shape[1:]), each.dtype) for name, each in operands.items()}
