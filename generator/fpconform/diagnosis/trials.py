"""Tests hypotheses on one sample of results, and chooses those that the sample supports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.harness.answers import Match, wrong_results
from fpconform.harness.arrays import Mask

_MOST_CAUSES = 4
_MOST_DETAILS = 2
_FEWEST_BAND_INPUTS = 2
_LEAST_SHOWN_SHARE = 0.25

# A hypothesis that explains this share of the wrong results may hold in one band.
_SHARE_DESPITE_REFUTATIONS = 0.125

# Another fault may change some of the wrong answers that a hypothesis predicts.
_MOST_OVERRIDDEN_SHARE = 0.25  # Of those that came out as predicted.
_FEWEST_DESPITE_OVERRIDING = 16

_MOST_WRONG_BESIDE_A_LOOSE_CAUSE = 0.25  # A share of the results that it does not claim.

Causes = dict[str, Mask]
"""The results that each cause explains."""


@dataclass(frozen=True, eq=False)
class _Trial:
    """How the results came out for which a hypothesis predicts a wrong answer."""

    hypothesis: Hypothesis
    confirmed: Mask
    refuted: Mask

    claims: int
    """How many results the hypothesis predicts to be wrong, even if other causes explain them."""

    @property
    def is_mostly_hidden(self) -> bool:
        """Whether other causes hide so many of its claims that it cannot be told from rivals."""
        return bool((self.confirmed | self.refuted).sum() < _LEAST_SHOWN_SHARE * self.claims)

    def within(self, results: Mask) -> Self:
        return replace(self, confirmed=self.confirmed & results, refuted=self.refuted & results)


def screen(hypotheses: Iterable[Hypothesis], seen: Evidence) -> tuple[list[Hypothesis], float]:
    """The hypotheses that are worth a full test, and the share of wrong results that they fit."""
    plausible = [trial for trial in _try(hypotheses, seen, seen) if _is_plausible(trial, seen)]
    explained = np.any([trial.confirmed for trial in plausible], axis=0).sum()
    return [trial.hypothesis for trial in plausible], explained / seen.wrong.sum()


def supported_causes(hypotheses: Iterable[Hypothesis], seen: Evidence, whole: Evidence) -> Causes:
    """The selected causes, less those that a rival hypothesis covers.

    A rival explains all that the cause does, and several results that no cause explains. The
    narrower cause may then fit only by chance. `whole` is `seen` with nothing taken away.
    """
    trials = _try(hypotheses, seen, whole)
    causes = _select(trials, seen)
    left = unexplained(causes, seen)
    rivals = [trial for trial in trials if (trial.confirmed & left).sum() > 1]
    return {
        cause: explained
        for cause, explained in causes.items()
        if not any(rival.confirmed[explained].all() for rival in rivals)
    }


def unexplained(causes: Causes, seen: Evidence) -> Mask:
    left = seen.wrong
    for explained in causes.values():
        left = left & ~explained
    return left


def _try(hypotheses: Iterable[Hypothesis], seen: Evidence, whole: Evidence) -> list[_Trial]:
    layout = seen.case.layout.results
    nans = layout.nans
    other_nan = seen.wrong & nans.holds(seen.got) & nans.holds(seen.right.bits)
    taken_away = whole.wrong & ~seen.wrong
    trials = []
    for hypothesis in hypotheses:
        predicted = hypothesis.predict(seen)
        if predicted is None:
            continue
        claimed = wrong_results(whole.right, predicted.bits, layout)
        claimed &= predicted.match != Match.UNSPECIFIED
        hidden_claims = int((claimed & taken_away).sum())
        claimed &= ~taken_away
        if hypothesis.moves_elements:
            # A result that the profile leaves open may be moved to a place where it does not.
            claimed |= seen.wrong & (predicted.match == Match.UNSPECIFIED)
        else:
            claimed &= seen.converted
            if not hypothesis.tells_nans_apart:
                claimed &= ~other_nan
        missed = seen.rejected_by(predicted)
        confirmed = claimed & ~missed & seen.wrong
        claims = int(claimed.sum()) + hidden_claims
        trials.append(_Trial(hypothesis, confirmed, claimed & missed, claims))
    return trials


def _is_plausible(trial: _Trial, seen: Evidence) -> bool:
    confirmed = int(trial.confirmed.sum())
    enough = min(trial.refuted.sum(), _SHARE_DESPITE_REFUTATIONS * seen.wrong.sum())
    # A small sample may give a wrong parameter, and tells little of a band's ends.
    is_fitted = callable(trial.hypothesis.detail)
    return confirmed > 0 and (confirmed >= enough or is_fitted or _holds_in_a_band(trial, seen))


def _select(trials: Sequence[_Trial], seen: Evidence) -> Causes:
    """A few causes, and the results that each explains."""
    causes: Causes = {}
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
    enough = [trial for trial in enough if not trial.is_mostly_hidden]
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
    if best.hypothesis.vague_cause and len(details) > _MOST_DETAILS:
        return best.hypothesis.vague_cause
    return f"{kind} {' or '.join(details)}".strip()


def _is_unrefuted(trial: _Trial, seen: Evidence) -> bool:
    return not (trial.hypothesis.is_loose or trial.refuted.any())


def _is_only_overridden(trial: _Trial, seen: Evidence) -> bool:
    """Whether every result that the trial claims is wrong, and most in the predicted way."""
    confirmed, refuted = int(trial.confirmed.sum()), int(trial.refuted.sum())
    is_enough = confirmed >= max(_FEWEST_DESPITE_OVERRIDING, refuted / _MOST_OVERRIDDEN_SHARE)
    return refuted > 0 and is_enough and bool(seen.wrong[trial.refuted].all())


def _is_loose(trial: _Trial, seen: Evidence) -> bool:
    """Whether a third of a loose hypothesis's results are wrong, and few of the others."""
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
