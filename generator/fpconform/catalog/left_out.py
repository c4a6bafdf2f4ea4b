"""What a list of cases does not test, in lines for a summary."""

from collections.abc import Collection, Iterable, Mapping

from fpconform.harness.errors import first_few
from fpconform.model.cases import Case, LeftOut
from fpconform.model.rounding import Rounding

_MOST_OPERATIONS = 3


def left_out(cases: Collection[Case]) -> list[str]:
    """Lines on what these cases do not test, each with the option that would."""
    operations: dict[LeftOut, dict[str, None]] = {}
    for case in cases:
        if gap := case.operation.left_out(case):
            operations.setdefault(gap, {})[case.operation.name] = None
    return [
        *(f"{text} (see --rounding all)" for text in _roundings_text(_unused_roundings(cases))),
        *(
            f"{gap.subject}, in {first_few(list(names), _MOST_OPERATIONS)} (see {gap.option})"
            for gap, names in operations.items()
        ),
    ]


def unanswered_roundings(cases: Iterable[Case]) -> list[str]:
    """Lines on the roundings of these cases, which a backend declined."""
    return [f"{text}, selected but not answered" for text in _roundings_text(_roundings(cases))]


def _roundings(cases: Iterable[Case]) -> dict[str, set[Rounding]]:
    """The roundings that the cases use, by operation."""
    used: dict[str, set[Rounding]] = {}
    for case in cases:
        used.setdefault(case.operation.name, set()).add(case.rounding)
    return used


def _unused_roundings(cases: Collection[Case]) -> dict[str, set[Rounding]]:
    """The roundings that each operation has and none of its cases uses."""
    possible: dict[str, set[Rounding]] = {}
    for case in cases:
        roundings = case.operation.roundings_into(case.target)
        possible.setdefault(case.operation.name, set()).update(roundings)
    return {name: possible[name] - used for name, used in _roundings(cases).items()}


def _roundings_text(roundings: Mapping[str, set[Rounding]]) -> list[str]:
    """A phrase for each group of operations that have the same roundings."""
    operations: dict[str, list[str]] = {}
    for name, modes in roundings.items():
        if listed := ", ".join(mode.value for mode in Rounding if mode in modes):
            operations.setdefault(listed, []).append(name)
    return [f"{', '.join(names)} rounding {listed}" for listed, names in operations.items()]
