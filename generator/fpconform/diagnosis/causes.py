"""Names the causes of failures by testing hypotheses on samples of the results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.patterns import Pattern
from fpconform.harness.answers import Match, take, wrong_results
from fpconform.harness.arrays import Bits, Mask, Rows, thin
from fpconform.harness.replay import rows_of_waves
from fpconform.model.cases import Case
from fpconform.vectors.table import Table

# The sizes of the two samples: a small one screens the hypotheses, and a large one tests the rest.
_SCREENED_RESULTS = 1 << 9
_TESTED_RESULTS = 1 << 16
_FEWEST_WAVES = 4
_MOST_CAUSES = 4

# Shares of the wrong results. Among many that nothing explains, a few fit something by chance.
_LEAST_NAMED_SHARE = 0.75  # What the causes together must explain.
_LEAST_SCREENED_SHARE = 0.5  # The same in the first, small sample, which may be unlucky.
_SHARE_DESPITE_REFUTATIONS = 0.125  # A hypothesis that explains this much may hold in one band.

_FEWEST_BAND_INPUTS = 2


class Diagnosis(NamedTuple):
    causes: tuple[str, ...] = ()

    detail: str = ""
    """What went into the first result, where a failure has no room for its whole inputs."""

    pattern: Pattern | None = None
    """What was observed, if no cause fits. A `Diagnoser` leaves it out."""


Diagnoser = Callable[[Table, Bits, Bits, Sequence[int]], list[Diagnosis]]
"""`diagnose(table, got, intervals, listed)` gives a diagnosis for each listed interval.

`intervals` has the results' shape. It numbers the interval of each wrong result from 1, and is 0
for the other results.
"""


def by_hypotheses(
    faults: Callable[[Case], Iterable[Hypothesis]], kind: type[Evidence] = Evidence
) -> Diagnoser:
    """Operations without `elements` need their own `kind` of evidence."""
    return lambda table, *results: _diagnose(faults(table.case), kind, table, *results)


@dataclass(frozen=True, eq=False)
class _Trial:
    """How the results came out for which a hypothesis predicts a wrong answer."""

    hypothesis: Hypothesis
    confirmed: Mask
    refuted: Mask


def _diagnose(
    hypotheses: Iterable[Hypothesis],
    kind: type[Evidence],
    table: Table,
    got: Bits,
    intervals: Bits,
    listed: Sequence[int],
) -> list[Diagnosis]:
    unknown = [Diagnosis()] * len(listed)
    if not intervals.any():
        return unknown
    by_wave = intervals.reshape(table.rows // table.case.layout.wave, -1)
    failing = np.flatnonzero(by_wave.any(axis=1))
    shown = np.flatnonzero(np.isin(by_wave, listed).any(axis=1))

    def sample(results: int, *groups: Rows) -> tuple[Evidence, Bits]:
        most = max(results // by_wave.shape[1], _FEWEST_WAVES)
        waves = np.unique(np.concatenate([thin(group, most) for group in groups]))
        rows = rows_of_waves(waves, table.case.layout.wave)
        operands = {name: values[rows] for name, values in table.operands.items()}
        right, wrong = take(table.answer, rows), intervals[rows] != 0
        return kind(table.case, operands, right, got[rows], wrong), intervals[rows].ravel()

    plausible = _screen(hypotheses, sample(_SCREENED_RESULTS, failing, shown)[0])
    if not plausible:
        return unknown
    seen, numbers = sample(_TESTED_RESULTS, np.arange(len(by_wave)), shown)
    causes = _unrivalled_causes(_try(plausible, seen), seen)
    # An interval gets a name only if every one of its results is explained.
    named = seen.wrong & ~np.isin(numbers, numbers[_unexplained(causes, seen)])
    if named.sum() < _LEAST_NAMED_SHARE * seen.wrong.sum():
        return unknown
    found = {cause: set(numbers[mask & named].tolist()) for cause, mask in causes.items()}
    return [
        Diagnosis(tuple(cause for cause in found if number in found[cause])) for number in listed
    ]


def _screen(hypotheses: Iterable[Hypothesis], seen: Evidence) -> list[Hypothesis]:
    """The hypotheses worth a full test. Dropping the rest keeps a very wrong backend cheap."""
    plausible = [trial for trial in _try(hypotheses, seen) if _is_plausible(trial, seen)]
    explained = np.any([trial.confirmed for trial in plausible], axis=0).sum()
    if explained < _LEAST_SCREENED_SHARE * seen.wrong.sum():
        return []
    return [trial.hypothesis for trial in plausible]


def _unrivalled_causes(trials: Sequence[_Trial], seen: Evidence) -> dict[str, Mask]:
    """The selected causes, less those that a rival hypothesis covers.

    A rival explains all that the cause does, and several results that no cause explains. The
    narrower cause may then fit only by chance.
    """
    causes = _select(trials, seen)
    left = _unexplained(causes, seen)
    rivals = [each for each in trials if (each.confirmed & left).sum() > 1]
    return {
        cause: explained
        for cause, explained in causes.items()
        if not any(rival.confirmed[explained].all() for rival in rivals)
    }


def _unexplained(causes: dict[str, Mask], seen: Evidence) -> Mask:
    left = seen.wrong
    for explained in causes.values():
        left = left & ~explained
    return left


def _try(hypotheses: Iterable[Hypothesis], seen: Evidence) -> list[_Trial]:
    layout = seen.case.layout.results
    nans = layout.nans
    other_nan = seen.wrong & nans.holds(seen.got) & nans.holds(seen.right.bits)
    trials = []
    for hypothesis in hypotheses:
        predicted = hypothesis.predict(seen)
        if predicted is None:
            continue
        claimed = wrong_results(seen.right, predicted.bits, layout)
        claimed &= predicted.match != Match.UNSPECIFIED
        if hypothesis.moves_elements:
            # A result that the profile leaves open may be moved to a place where it does not.
            claimed |= seen.wrong & (predicted.match == Match.UNSPECIFIED)
        else:
            claimed &= seen.converted
            if not hypothesis.tells_nans_apart:
                claimed &= ~other_nan
        missed = wrong_results(predicted, seen.got, layout)
        trials.append(_Trial(hypothesis, claimed & ~missed & seen.wrong, claimed & missed))
    return trials


def _is_plausible(trial: _Trial, seen: Evidence) -> bool:
    confirmed = int(trial.confirmed.sum())
    enough = min(trial.refuted.sum(), _SHARE_DESPITE_REFUTATIONS * seen.wrong.sum())
    return confirmed > 0 and confirmed >= enough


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
        if not unrefuted:
            cause += best.hypothesis.band_note
        causes[cause] = causes.get(cause, best.confirmed) | best.confirmed
        left &= ~best.confirmed
    return causes


def _holds_in_a_band(trial: _Trial, seen: Evidence) -> bool:
    """Whether nothing refutes the hypothesis within the band of magnitudes that confirm it."""
    answers = len(np.unique(seen.right.bits[trial.confirmed]))
    if not 0 < trial.hypothesis.band_answers <= answers:
        return False
    if len(np.unique(seen.x[trial.confirmed])) < _FEWEST_BAND_INPUTS:
        return False
    band, refuted = seen.rank[trial.confirmed], seen.rank[trial.refuted]
    return not ((refuted >= band.min()) & (refuted <= band.max())).any()
