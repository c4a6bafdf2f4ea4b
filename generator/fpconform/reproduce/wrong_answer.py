"""A failure in numbers, as reproducers need it. A report has it as text."""

from collections.abc import Mapping
from dataclasses import dataclass

from fpconform.check.results import Failure
from fpconform.harness.returned import NanRange
from fpconform.model.cases import Case
from fpconform.reproduce.calls import Calls, failing_row, number


@dataclass(frozen=True)
class WrongAnswer:
    """A backend's own reproducer gets this, so its fields are public."""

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


def wrong_answer(
    case: Case, route: str, options: Mapping[str, str], failure: Failure, calls: Calls
) -> WrongAnswer:
    target = case.layout.format_at(failure.element)
    nans = target.nans
    allowed = [number(failure.expected, target.bits)]
    any_nan = failure.match == "any_nan"
    if any_nan:
        allowed.clear()
    elif failure.other:
        other = number(failure.other, target.bits)
        allowed.append(other)
        any_nan = nans.low <= other & nans.mask <= nans.high
    return WrongAnswer(
        route,
        options,
        failing_row(case, failure),
        calls.calls[0].length,
        number(failure.got, target.bits),
        tuple(allowed),
        nans if any_nan and target.has_nan else None,
        failure.match == "within",
    )
