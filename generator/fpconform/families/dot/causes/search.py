"""Chooses the faults that explain a case's wrong results, and that no call contradicts."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

from fpconform.families.dot.causes.evidence import FEWEST_WRONG, Answered, Trial
from fpconform.families.dot.causes.faults import likely_faults
from fpconform.families.dot.causes.kernels import Fault
from fpconform.families.dot.causes.misreading import misreadings
from fpconform.families.dot.causes.precision import lost_precision
from fpconform.families.dot.causes.shapes import Shapes, separating
from fpconform.families.dot.causes.stale import STALE_NAN, stale_trials
from fpconform.harness.arrays import Mask
from fpconform.model.cases import Case

_MOST_SEARCHES = 4
_MOST_FAULTS_TRIED = 8  # Trying one on every call takes about a tenth of a check's time.
_MOST_TRIED_IN_A_SEARCH = 3
_LARGEST_SEARCHED = 1 << 18  # In elements.
_LEAST_LIKENESS = 0.5

Blame = tuple[str, Answered, Mask]
"""A cause, a call, and the wrong results there that it explains."""


class _Finding(NamedTuple):
    fault: Fault

    shapes: Shapes
    """No call in these shapes contradicts the fault."""

    explained: dict[Answered, Mask]

    whole_calls: int
    """The number of calls in which the fault leaves nothing to explain."""


def find_causes(case: Case, calls: Sequence[Answered]) -> Iterator[Blame]:
    search = _Search(calls)
    failing = list(search.left)

    together, kinds = misreadings(case, calls)
    misread = None
    if kinds:
        misread = search.finding(together, (call.trial(together) for call in calls))
    if misread and not misread.shapes.conditions:
        yield from _by_kind(search.accept(misread), kinds)
    findings = list(search.among(list(likely_faults(case))))
    for fault, shapes, explained, _ in findings:
        yield from ((shapes.qualify(fault.name), *results) for results in explained.items())
    # The codes were read off one call, so a fault of position there would look like this too.
    if misread and misread.shapes.conditions and misread.whole_calls > 1:
        yield from _by_kind(search.accept(misread), kinds)

    may_be_rounding = search.left or any(finding.fault.only_rounds for finding in findings)
    if may_be_rounding and (cause := lost_precision(case, failing)):
        yield from ((cause, call, call.wrong) for call in failing)


def _by_kind(misread: _Finding, kinds: Sequence[Fault]) -> Iterator[Blame]:
    for call, results in misread.explained.items():
        for kind in kinds:
            yield misread.shapes.qualify(kind.name), call, results & call.changed_by(kind)


class _Search:
    def __init__(self, calls: Sequence[Answered]) -> None:
        self._calls = calls
        self._tried: list[Fault] = []
        self._stale = list(stale_trials(calls))
        # A single row hides the faults that mix rows up.
        by_size = sorted(calls, key=lambda call: (1 in call.shape, prod(call.shape)))
        self.left = {call: call.wrong for call in by_size if call.wrong.any()}
        """The wrong results that have no cause yet, with the smallest call first."""

    def among(self, faults: Sequence[Fault]) -> Iterator[_Finding]:
        """Screen every fault on a few small calls. Of those that fit one, take the best."""
        searched: set[int] = set()
        for _ in range(_MOST_SEARCHES):
            call = next((call for call in self.left if self._is_worth(call, searched)), None)
            if not call:
                return
            found = [*self._fitting(call, faults), self.finding(Fault(STALE_NAN), self._stale)]
            if best := max(filter(None, found), key=_merit, default=None):
                yield self.accept(best)
            if call in self.left:
                searched.add(call.shape.k)  # Calls of one K tend to be of one kind.

    def _is_worth(self, call: Answered, searched: set[int]) -> bool:
        is_small = call.x.codes.size + call.y.codes.size <= _LARGEST_SEARCHED
        return is_small and call.shape.k not in searched and self.left[call].sum() >= FEWEST_WRONG

    def _fitting(self, call: Answered, faults: Sequence[Fault]) -> Iterator[_Finding | None]:
        screened = [fault for fault in faults if call.likeness(fault) >= _LEAST_LIKENESS]
        fitting = [
            fault
            for fault in screened
            if fault not in self._tried and self._settles(call, call.trial(fault))
        ]
        if len(fitting) > 1:
            fitting.sort(key=lambda fault: -sum(other.likeness(fault) for other in self.left))
        most = min(_MOST_TRIED_IN_A_SEARCH, _MOST_FAULTS_TRIED - len(self._tried))
        for fault in fitting[:most]:
            self._tried.append(fault)
            finding = self.finding(fault, (other.trial(fault) for other in self._calls))
            yield finding
            if finding and not finding.shapes.conditions and finding.whole_calls == len(self.left):
                return

    def _settles(self, call: Answered, trial: Trial) -> bool:
        """Whether the fault explains all that was left in a call."""
        if trial.contradicts or call not in self.left:
            return False
        return bool(trial.explained[self.left[call]].all())

    def finding(self, fault: Fault, trials: Iterable[Trial]) -> _Finding | None:
        """What the fault explains, given its trial on each call. None if it does not hold up."""
        by_call = dict(zip(self._calls, trials, strict=True))
        settled = [call for call, trial in by_call.items() if self._settles(call, trial)]
        if sum(by_call[call].confirmed for call in settled) < FEWEST_WRONG:
            return None
        against = [call.shape for call, trial in by_call.items() if trial.contradicts]
        if not (shapes := separating([call.shape for call in settled], against)):
            return None
        if against and len(settled) == 1 and len(self.left) > 1:
            return None  # Within one small call, quite different faults can give the same results.
        explained = {
            call: by_call[call].explained & left
            for call, left in self.left.items()
            if shapes.include(call.shape)
        }
        whole = sum((results == self.left[call]).all() for call, results in explained.items())
        return _Finding(fault, shapes, explained, int(whole))

    def accept(self, finding: _Finding) -> _Finding:
        """Take the finding's results off `left`, and return it with only the newly explained."""
        explained = {
            call: results & self.left[call]
            for call, results in finding.explained.items()
            if call in self.left
        }
        left = self.left | {call: self.left[call] & ~found for call, found in explained.items()}
        self.left = {call: results for call, results in left.items() if results.any()}
        return finding._replace(explained=explained)


def _merit(finding: _Finding) -> tuple[int, int]:
    return finding.whole_calls, -len(finding.shapes.conditions)
