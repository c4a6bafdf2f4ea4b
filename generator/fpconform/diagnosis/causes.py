"""Names the causes of failures by testing hypotheses. docs/failures.md gives the rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fpconform.diagnosis.codes import CODES, ONE_ANSWER, other_formats
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.rounding import ROUNDING
from fpconform.families.amd.faults import packing
from fpconform.families.blocks.block import Block
from fpconform.families.blocks.faults import blocks
from fpconform.harness.answers import Match, rejects, take
from fpconform.harness.arrays import Bits, Mask, Rows, thin
from fpconform.model.cases import Case
from fpconform.vectors.table import Table

_SCREENED_RESULTS = 1 << 9
_TESTED_RESULTS = 1 << 16
_FEWEST_WAVES = 4
_MOST_CAUSES = 4
_LEAST_SHARE = 0.75
"""Of the wrong results. Among many that nothing explains, a few fit something by chance."""


@dataclass(frozen=True, eq=False)
class _Trial:
    """How the results came out for which a hypothesis predicts a wrong answer."""

    hypothesis: Hypothesis
    confirmed: Mask
    refuted: Mask


def diagnose(table: Table, got: Bits, intervals: Bits, listed: Sequence[int]) -> list[str | None]:
    """The cause of each listed interval.

    `intervals` has the results' shape. It numbers the interval of each wrong result from 1, and is
    0 for the other results.
    """
    case = table.case
    unknown: list[str | None] = [None] * len(listed)
    if not intervals.any():
        return unknown
    by_wave = intervals.reshape(table.rows // case.layout.wave, -1)
    failing = np.flatnonzero(by_wave.any(axis=1))
    shown = np.flatnonzero(np.isin(by_wave, listed).any(axis=1))

    def sample(results: int, *families: Rows) -> tuple[Evidence, Bits]:
        most = max(results // by_wave.shape[1], _FEWEST_WAVES)
        waves = np.unique(np.concatenate([thin(family, most) for family in families]))
        rows = (waves[:, None] * case.layout.wave + np.arange(case.layout.wave)).ravel()
        operands = {name: values[rows] for name, values in table.operands.items()}
        seen = Evidence(case, operands, take(table.answer, rows), got[rows], intervals[rows] != 0)
        return seen, intervals[rows].ravel()

    # Most hypotheses fall on a few wrong results, which keeps a very wrong backend cheap.
    seen, _ = sample(_SCREENED_RESULTS, failing, shown)
    hopeful = [trial for trial in _try(_hypotheses(case), seen) if _is_hopeful(trial, seen)]
    if not hopeful or 2 * np.any([each.confirmed for each in hopeful], 0).sum() < seen.wrong.sum():
        return unknown

    seen, numbers = sample(_TESTED_RESULTS, np.arange(len(by_wave)), shown)
    trials = _try((trial.hypothesis for trial in hopeful), seen)
    causes = _select(trials, seen)
    rivals = [each for each in trials if (each.confirmed & _unexplained(causes, seen)).sum() > 1]
    # Part of what a refuted hypothesis explains may fit a narrower one, and yet not be its doing.
    causes = {
        cause: explained
        for cause, explained in causes.items()
        if not any(rival.confirmed[explained].all() for rival in rivals)
    }
    named = seen.wrong & ~np.isin(numbers, numbers[_unexplained(causes, seen)])
    if named.sum() < _LEAST_SHARE * seen.wrong.sum():
        return unknown
    found = {
        cause: set(np.unique(numbers[mask & named]).tolist()) for cause, mask in causes.items()
    }
    return ["; ".join(each for each in found if number in found[each]) or None for number in listed]


def _hypotheses(case: Case) -> Iterable[Hypothesis]:
    # A recipe's results are not each one conversion, which the other hypotheses assume.
    if isinstance(case.operation, Block) and not case.conversion.is_scaled:
        return blocks(case)
    return (*packing(case), *CODES, *ROUNDING, *other_formats(case), ONE_ANSWER)


def _unexplained(causes: dict[str, Mask], seen: Evidence) -> Mask:
    return reduce(lambda left, explained: left & ~explained, causes.values(), seen.wrong)


def _try(hypotheses: Iterable[Hypothesis], seen: Evidence) -> list[_Trial]:
    nans, trials = seen.case.layout.result_format.nans, []
    for hypothesis in hypotheses:
        predicted = hypothesis.predict(seen)
        if predicted is None:
            continue
        claimed = rejects(seen.right, predicted.bits, nans) & (predicted.match != Match.UNSPECIFIED)
        if hypothesis.moves_elements:
            # A result that the profile leaves open may be moved to a place where it does not.
            claimed |= seen.wrong & (predicted.match == Match.UNSPECIFIED)
        else:
            claimed &= seen.converted
        missed = rejects(predicted, seen.got, nans)
        trials.append(_Trial(hypothesis, claimed & ~missed & seen.wrong, claimed & missed))
    return trials


def _is_hopeful(trial: _Trial, seen: Evidence) -> bool:
    confirmed = int(trial.confirmed.sum())
    return confirmed > 0 and confirmed >= min(trial.refuted.sum(), seen.wrong.sum() / 8)


def _select(trials: Sequence[_Trial], seen: Evidence) -> dict[str, Mask]:
    """A few causes, and the results that each explains."""
    causes: dict[str, Mask] = {}
    left = np.ones_like(seen.wrong)
    for _ in range(_MOST_CAUSES):
        # One fault can hide another, so results that have a cause no longer count either way.
        rest = [
            _Trial(each.hypothesis, each.confirmed & left, each.refuted & left) for each in trials
        ]
        rest = [each for each in rest if each.confirmed.sum() >= each.hypothesis.least_results]
        unrefuted = [each for each in rest if not each.refuted.any()]
        candidates = unrefuted or [each for each in rest if _holds_in_a_band(each, seen)]
        if not candidates:
            break
        best = max(candidates, key=lambda each: int(each.confirmed.sum()))
        details = dict.fromkeys(
            each.hypothesis.detail
            for each in candidates
            if each.hypothesis.kind == best.hypothesis.kind
            and np.array_equal(each.confirmed, best.confirmed)
        )
        cause = f"{best.hypothesis.kind} {' or '.join(details)}".strip()
        cause += "" if unrefuted else best.hypothesis.band_note
        causes[cause] = causes.get(cause, best.confirmed) | best.confirmed
        left &= ~best.confirmed
    return causes


def _holds_in_a_band(trial: _Trial, seen: Evidence) -> bool:
    """Whether it is never refuted between the least and the greatest magnitude that confirm it."""
    answers = len(np.unique(seen.right.bits[trial.confirmed]))
    if not 0 < trial.hypothesis.band_answers <= answers:
        return False
    if len(np.unique(seen.x[trial.confirmed])) < 2:
        return False
    band, refuted = seen.rank[trial.confirmed], seen.rank[trial.refuted]
    return not ((refuted >= band.min()) & (refuted <= band.max())).any()
