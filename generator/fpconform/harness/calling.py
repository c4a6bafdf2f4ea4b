"""Calls a backend's function."""

import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .arrays import Bits, Operands
from .calls import CallLayout
from .errors import BackendError, DeclinedError, describe_exception
from .shapes import Shape

Function = Callable[..., object]
Settings = Mapping[str, str | float | None]

Caller = Callable[[Operands], Bits]
"""One case of a backend: from a call's operands to one code for each result."""


@dataclass(frozen=True)
class CaseNames:
    """A case as files name it. Absent strings are empty; an absent index is 0."""

    id: str
    op: str
    src: str
    dst: str
    profile: str
    rounding: str
    scale_format: str
    index: int
    src2: str = ""

    def entry(self) -> dict[str, Any]:
        """The names as JSON files have them."""
        return {name: value for name, value in vars(self).items() if value or name != "src2"}


@dataclass(frozen=True, kw_only=True)
class BackendCase(CaseNames):
    """A case as a backend gets it. It compares and hashes by its names."""

    saturates: bool = field(compare=False)
    """Whether finite overflow gives the largest value."""

    settings: Settings = field(compare=False, repr=False)
    """Each switch as it applies to the case, and what the profile says of its target."""


def call_function(function: Function, case: object, operands: Operands, layout: CallLayout) -> Bits:
    """The backend's results, one code for each. The backend may change `operands`."""
    # The operands' shapes say what the answer's must be, and a backend may set those of its views.
    views = {name: values.view() for name, values in operands.items()}
    try:
        answer = function(case, views.pop("x"), **views)
        return layout.read(answer, operands)  # A lazy array may do its work only now.
    except NotImplementedError as error:
        raise DeclinedError(" ".join(str(error).split())) from None
    except (BackendError, KeyboardInterrupt):
        raise
    except BaseException as error:  # SystemExit and pytest's skips too.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raised = f"raised {describe_exception(error)}"
        raise BackendError(f"{raised} ({place})", raised) from error


class Support(NamedTuple):
    """What a case's calls of zeros showed."""

    for_zeros: Bits
    """The answer to the last call that was not declined."""

    declined: Mapping[Shape, str] = {}
    """The shapes that the backend does not take, with its reasons."""


def ask_support(call: Caller, layout: CallLayout, calls: Iterable[Operands]) -> Support:
    """Make a call of zeros in each shape of `calls`, or of one wave of rows.

    These are the only calls that a backend may decline. Raises `DeclinedError` if it declines all.
    """
    rows = slice(None if layout.has_matrices else layout.wave)
    for_zeros, declined = None, {}
    by_shape = {layout.shape(operands): operands for operands in calls}
    for shape, operands in by_shape.items():
        try:
            zeros = {name: np.zeros_like(values[rows]) for name, values in operands.items()}
            for_zeros = call(zeros).copy()
        except DeclinedError as reason:
            declined[shape] = str(reason)
    if for_zeros is None:
        raise DeclinedError(next(iter(declined.values())))
    return Support(for_zeros, declined)
