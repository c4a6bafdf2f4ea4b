"""Finds the switches that a profile leaves open, and that no value would fit a backend to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fpconform.check.results import Result
from fpconform.harness.answers import Match, wrong_results
from fpconform.harness.arrays import Bits, thin
from fpconform.model.policy import SWITCHES
from fpconform.vectors.table import Table

_OPEN = "unspecified"
_MOST_RESULTS = 512


def unfitted_switches(table: Table, got: Bits) -> tuple[str, ...]:
    """The open switches whose every value rejects one of the answers to unspecified inputs.

    Only a plain conversion is tried, since there each result depends on its `x` alone.
    """
    case = table.case
    if not (table.unspecified and case.elements and list(table.operands) == ["x"]):
        return ()
    if not case.elements.converts or case.layout.elements > 1:
        return ()
    rows = thin(np.flatnonzero(table.answer.match == Match.UNSPECIFIED.value), _MOST_RESULTS)
    conversion = case.conversion

    def trials(name: str) -> Iterator[bool]:
        """Whether each value fits, among those that give some of the rows an answer."""
        for value in SWITCHES[name].choices:
            policy = replace(conversion.policy, **{name: value})
            answers = replace(conversion, policy=policy)(table.operands["x"][rows])
            if (answers.match != Match.UNSPECIFIED.value).any():
                yield not wrong_results(answers, got[rows], case.layout.results).any()

    return tuple(
        name
        for name, switch in SWITCHES.items()
        if switch.spelling(conversion.policy.value(name)) == _OPEN
        and switch.applies(conversion)
        and set(trials(name)) == {False}
    )


def unfitted_lines(results: Sequence[Result]) -> Iterator[str]:
    examples = {name: result.id for result in results[::-1] for name in result.unfitted_switches}
    for name, case in examples.items():
        yield (
            f"Not judged: answers to unspecified inputs fit no value of the switch {name}, so no "
            f"profile can state them. See {case}."
        )
