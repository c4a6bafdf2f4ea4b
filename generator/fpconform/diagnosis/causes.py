"""Names the causes of failures by testing hypotheses on samples of the results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.patterns import Pattern
from fpconform.diagnosis.symptoms import symptoms
from fpconform.harness.answers import Match, take, wrong_results
from fpconform.harness.arrays import Bits, Mask, Rows, thin
from fpconform.harness.replay import rows_of_waves
from fpconform.model.cases import Case
from fpconform.vectors.table import Table

# The sizes of the two samples: a small one screens the hypotheses, and a large one tests the rest.
_SCREENED_RESULTS = 1 << 9
_TESTED_RESULTS = 1 << 16
_FEWEST_WAVES = 4
_MOST_CAUSES = 6

# Shares of the wrong results. Among many that nothing explains, a few fit something by chance.
_LEAST_NAMED_SHARE = 0.75  # What the causes together must explain.
_LEAST_SCREENED_SHARE = 0.5  # The same in the first, small sample, which may be unlucky.
_SHARE_DESPITE_REFUTATIONS = 0.125  # A hypothesis that explains this much may hold in one band.

_NOISE_SHARE = 0.5  # Of the checked results. Where more are wrong, no fault is told from the rest.
_MOST_WRONG_BESIDE_A_LOOSE_CAUSE = 0.25
_FEWEST_BAND_INPUTS = 2

# Another fault may change some of the wrong answers that a hypothesis predicts.
_MOST_OVERRIDDEN_SHARE = 0.25  # Of those that came out as predicted.
_FEWEST_DESPITE_OVERRIDING = 16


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

    def within(self, results: Mask) -> Self:
        return replace(self, confirmed=self.confirmed & results, refuted=self.refuted & results)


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

    is_noisy = int(np.count_nonzero(intervals)) > _NOISE_SHARE * table.checked
    plausible = _screen(hypotheses, sample(_SCREENED_RESULTS, failing, shown)[0], is_noisy=is_noisy)
    if not plausible:
        return unknown
    seen, numbers = sample(_TESTED_RESULTS, np.arange(len(by_wave)), shown)
    causes = _unrivalled_causes(_try(plausible, seen), seen)
    # An interval gets a name only if every one of its results is explained.
    named = seen.wrong & ~np.isin(numbers, numbers[_unexplained(causes, seen)])
    if named.sum() < _LEAST_NAMED_SHARE * seen.wrong.sum():
        if is_noisy:
            return unknown
        causes = _apart_from_the_rest(causes, seen)
        named = seen.wrong & ~np.isin(numbers, numbers[_unexplained(causes, seen)])
    found = {cause: set(numbers[mask & named].tolist()) for cause, mask in causes.items()}
    return [
        Diagnosis(tuple(cause for cause in found if number in found[cause])) for number in listed
    ]


def _apart_from_the_rest(causes: dict[str, Mask], seen: Evidence) -> dict[str, Mask]:
    """The causes that stand beside an unknown fault: those that it does not look like."""
    layout, left = seen.case.layout, _unexplained(causes, seen)
    formats = layout.format_number(np.arange(len(left)) % layout.elements)
    looks = symptoms(seen.case, seen.got, seen.right.bits, None, formats)
    return {
        cause: explained
        for cause, explained in causes.items()
        if explained.sum() > 1
        and left[seen.wrong & np.isin(looks, looks[explained])].mean() <= 1 - _LEAST_NAMED_SHARE
    }


def _screen(
    hypotheses: Iterable[Hypothesis], seen: Evidence, *, is_noisy: bool
) -> list[Hypothesis]:
    """The hypotheses worth a full test. Dropping the rest keeps a very wrong backend cheap."""
    plausible = [trial for trial in _try(hypotheses, seen) if _is_plausible(trial, seen)]
    explained = np.any([trial.confirmed for trial in plausible], axis=0).sum()
    if is_noisy and explained < _LEAST_SCREENED_SHARE * seen.wrong.sum():
        return []
    return [trial.hypothesis for trial in plausible]


def _unrivalled_causes(trials: Sequence[_Trial], seen: Evidence) -> dict[str, Mask]:
    """The selected causes, less those that a rival hypothesis covers.

    A rival explains all that the cause does, and several results that no cause explains. The
    narrower cause may then fit only by chance.
    """
    causes = _select(trials, seen)
    left = _unexplained(causes, seen)
    rivals = [trial for trial in trials if (trial.confirmed & left).sum() > 1]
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
        missed = seen.rejected_by(predicted)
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
        rest = {trial.within(left): trial for trial in trials}
        test, candidates = _best_supported(list(rest), seen)
        if not candidates:
            break
        best = max(candidates, key=lambda trial: int(trial.confirmed.sum()))
        cause = _words(best, candidates, seen)
        if test is _holds_in_a_band:
            cause = best.hypothesis.band_cause or cause
        # An earlier cause may have fitted only as a part of this one.
        covered = [name for name in causes if rest[best].confirmed[causes[name]].all()]
        parts = [causes.pop(name) for name in {*covered, cause} & causes.keys()]
        causes[cause] = np.any([best.confirmed, *parts], axis=0)
        left &= ~best.confirmed
    return causes


def _best_supported(trials: Sequence[_Trial], seen: Evidence) -> tuple[object, list[_Trial]]:
    """The strictest test that some of the trials pass, and those trials."""
    enough = [trial for trial in trials if trial.confirmed.sum() >= trial.hypothesis.least_results]
    for test in (_is_unrefuted, _holds_in_a_band, _is_only_overridden, _is_loose):
        if passing := [trial for trial in enough if test(trial, seen)]:
            return test, passing
    return None, []


def _words(best: _Trial, candidates: Sequence[_Trial], seen: Evidence) -> str:
    kind = best.hypothesis.kind
    details = dict.fromkeys(
        trial.hypothesis.detail_for(seen)
        for trial in candidates
        if trial.hypothesis.kind == kind and np.array_equal(trial.confirmed, best.confirmed)
    )
    return f"{kind} {' or '.join(details)}".strip()


def _is_unrefuted(trial: _Trial, seen: Evidence) -> bool:
    return not (trial.hypothesis.is_loose or trial.refuted.any())


def _is_only_overridden(trial: _Trial, seen: Evidence) -> bool:
    """Whether all that it predicts to be wrong is wrong, and nearly all in the predicted way."""
    confirmed, refuted = int(trial.confirmed.sum()), int(trial.refuted.sum())
    is_enough = confirmed >= max(_FEWEST_DESPITE_OVERRIDING, refuted / _MOST_OVERRIDDEN_SHARE)
    return refuted > 0 and is_enough and bool(seen.wrong[trial.refuted].all())


def _is_loose(trial: _Trial, seen: Evidence) -> bool:
    """Whether it is a loose one, a third of whose results are wrong, while few others are."""
    if not trial.hypothesis.is_loose or 2 * trial.confirmed.sum() < trial.refuted.sum():
        return False
    others = seen.wrong[~(trial.confirmed | trial.refuted)]
    return bool(others.sum() < _MOST_WRONG_BESIDE_A_LOOSE_CAUSE * len(others))


def _holds_in_a_band(trial: _Trial, seen: Evidence) -> bool:
    """Whether nothing refutes the hypothesis within the band of magnitudes that confirm it."""
    answers = len(np.unique(seen.right.bits[trial.confirmed]))
    if not 0 < trial.hypothesis.band_answers <= answers:
        return False
    if len(np.unique(seen.x[trial.confirmed])) < _FEWEST_BAND_INPUTS:
        return False
    band, refuted = seen.rank[trial.confirmed], seen.rank[trial.refuted]
    return not ((refuted >= band.min()) & (refuted <= band.max())).any()
