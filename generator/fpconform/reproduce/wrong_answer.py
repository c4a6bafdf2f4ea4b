"""A failure as a backend's own reproducer gets it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fpconform.check.failure import Failure
from fpconform.harness.answers import Match
from fpconform.harness.errors import InputError
from fpconform.harness.returned import NanRange
from fpconform.model.formats import Format


@dataclass(frozen=True)
class WrongAnswer:
    """Its fields are public."""

    route: str

    options: Mapping[str, str]
    """Those that `check` ran the backend with."""

    operands: Mapping[str, tuple[int, ...]]
    """The raw bits of the failing row, by operand, with `x` first."""

    rows: int
    """The length of a call that shows the failure."""

    got: int

    allowed: tuple[int, ...]
    """The right answers. Empty if only a NaN is right."""

    nans: NanRange | None
    """The NaN codes, `low <= bits & mask <= high`, if any NaN is right."""

    is_range: bool = False
    """Whether every number between the two `allowed` ones is right too."""


def right_answers(kind: Format, failure: Failure) -> tuple[tuple[int, ...], NanRange | None]:
    """`allowed` and `nans`, for a result of this format."""
    codes = [code.bits for code in (failure.expected, failure.other) if code]
    if max(failure.got.bits, *codes) >> kind.bits:
        raise InputError(f"the failure's answers do not fit in {kind.bits} bits")
    nans = kind.nans if kind.has_nan else None
    if failure.match is Match.ANY_NAN:
        return (), nans
    is_nan = failure.other and kind.nans.holds(np.array(failure.other.bits, kind.dtype))
    return tuple(codes), nans if is_nan else None
