"""Finds the built-in profiles that would allow some of a case's wrong answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fpconform.catalog.registry import PROFILES
from fpconform.check.results import Result
from fpconform.harness.answers import Match, wrong_results
from fpconform.harness.arrays import Bits, Mask, Operands, Rows, thin
from fpconform.harness.running import Answers
from fpconform.model.cases import Case
from fpconform.model.policy import SWITCHES
from fpconform.vectors.sweeps import swept_scales
from fpconform.vectors.table import Table

_ROWS_SCREENED = 256


def allowed_by_others(table: Table, answers: Answers) -> dict[str, int]:
    """How many of the wrong answers each profile requires, if it rejects no right answer.

    A profile that only leaves an answer open does not count, so that a bug is not called a policy.
    """
    case, layout = table.case, table.case.layout
    if layout.matrices or layout.wave > 1 or not answers.wrong.any():
        return {}
    failing = np.flatnonzero(answers.wrong.reshape(table.rows, -1).any(axis=1))

    def judged(other: Case, rows: Rows | slice) -> tuple[Mask, Mask]:
        """The wrong answers that `other` requires, and the right ones that it rejects."""
        operands = {name: values[rows] for name, values in table.operands.items()}
        required, rejected = required_and_rejected(other, operands, answers.got[rows])
        return required & answers.wrong[rows], rejected & ~answers.wrong[rows]

    def count(other: Case) -> int:
        if not judged(other, thin(failing, _ROWS_SCREENED))[0].any():
            return 0
        mended, broken = judged(other, slice(None))
        return 0 if broken.any() else int(mended.sum())

    by_rules: dict[object, int] = {deciding_rules(case): 0}
    found = {}
    for name, profile in PROFILES.items():
        other = replace(case, profile=profile)
        if other.unsupported_reason or other.layout != layout:
            continue
        if (rules := deciding_rules(other)) not in by_rules:
            by_rules[rules] = count(other)
        if by_rules[rules]:
            found[name] = by_rules[rules]
    return found


def required_and_rejected(case: Case, operands: Operands, got: Bits) -> tuple[Mask, Mask]:
    """Where the case's profile requires the answers, and where it forbids them."""
    answer = case.evaluate(operands)
    rejected = wrong_results(answer, got, case.layout.results)
    return ~rejected & (answer.match <= Match.ANY_NAN.value), rejected


def deciding_rules(case: Case) -> object:
    """The switches that decide the case's answers. Most profiles have the same values of them."""
    if not (case.elements and case.elements.converts):
        return case.policy
    conversion = case.conversion
    return tuple(
        conversion.policy.value(name) for name in SWITCHES if SWITCHES[name].applies(conversion)
    )


def profile_advice(failed: Sequence[Result]) -> str | None:
    """The profile that allows over half of these cases' wrong answers, and how to choose it."""
    totals: Counter[str] = Counter()
    tables = [result for result in failed if not swept_scales(result.coverage)]
    for result in tables:
        totals.update(result.allowed_by)
    if not totals:
        return None
    ((name, allowed),) = totals.most_common(1)
    wrong = sum(result.wrong for result in tables)
    if 2 * allowed <= wrong:  # Another profile would leave the main fault as it is.
        return None
    share = "all" if allowed == wrong else f"{allowed:,}"
    return (
        f"Of the tables' {wrong:,} wrong results, {share} are right under the profile {name}.\n"
        f"If that is the backend's policy, add `--profile {name}`."
    )
