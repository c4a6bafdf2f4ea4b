"""Names the causes of failures by testing hypotheses on samples of the results."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.patterns import Pattern
from fpconform.diagnosis.symptoms import symptoms
from fpconform.diagnosis.trials import Causes, screen, supported_causes, unexplained
from fpconform.harness.answers import Expected, Match, take
from fpconform.harness.arrays import Bits, Mask, Rows, thin
from fpconform.harness.replay import rows_of_waves
from fpconform.model.cases import Case
from fpconform.vectors.table import Table

# The sizes of the two samples: a small one screens the hypotheses, and a large one tests the rest.
_SCREENED_RESULTS = 1 << 9
_TESTED_RESULTS = 1 << 16
_FEWEST_WAVES = 4
_ROUNDS = 3

_NOISE_SHARE = 0.5  # Where more results are wrong, no cause is named beside an unknown fault.

# Shares of the wrong results. Among many that nothing explains, a few fit something by chance.
_LEAST_NAMED_SHARE = 0.75  # What the causes must explain, of the results that look like theirs.
_LEAST_SCREENED_SHARE = 0.5  # The same for noise in the small sample, which may be unlucky.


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
    """A diagnoser that tests `faults`. An operation without `elements` needs its own `kind`."""
    return lambda table, *results: _diagnose(faults(table.case), kind, table, *results)


@np.errstate(all="ignore")
def _diagnose(
    hypotheses: Iterable[Hypothesis],
    kind: type[Evidence],
    table: Table,
    got: Bits,
    intervals: Bits,
    listed: Sequence[int],
) -> list[Diagnosis]:
    if not intervals.any():
        return [Diagnosis()] * len(listed)
    everything = kind(table.case, table.operands, table.answer, got, intervals != 0)
    is_shown = np.isin(intervals, listed).ravel()
    seen, places = _sample(everything, _TESTED_RESULTS, np.ones_like(is_shown), is_shown)
    is_noisy = bool(everything.wrong.sum() > _NOISE_SHARE * table.checked)
    causes = _in_rounds(list(hypotheses), seen, is_shown[places], is_noisy=is_noisy)
    numbers = intervals.ravel()[places]
    causes = _apart_from_the_rest(causes, seen, numbers)
    is_named = _named(causes, seen, numbers)
    if is_noisy and is_named.sum() < _LEAST_NAMED_SHARE * seen.wrong.sum():
        causes = {}
    found = {cause: set(numbers[mask & is_named].tolist()) for cause, mask in causes.items()}
    return [
        Diagnosis(tuple(cause for cause in found if number in found[cause])) for number in listed
    ]


def _sample(seen: Evidence, size: int, *groups: Mask) -> tuple[Evidence, Rows]:
    """About `size` results of each group, in whole waves, and their places in `seen`."""
    layout = seen.case.layout
    width = layout.wave * layout.elements
    most = max(size // width, _FEWEST_WAVES)
    chosen = [thin(np.flatnonzero(group.reshape(-1, width).any(axis=1)), most) for group in groups]
    waves = np.unique(np.concatenate(chosen))
    rows, places = rows_of_waves(waves, layout.wave), rows_of_waves(waves, width)
    operands = {name: values[rows] for name, values in seen.rows.items()}
    results = take(seen.right, places), seen.got[places], seen.wrong[places]
    return type(seen)(seen.case, operands, *results), places


def _in_rounds(
    hypotheses: Sequence[Hypothesis], seen: Evidence, is_shown: Mask, *, is_noisy: bool
) -> Causes:
    """Each round takes away what the earlier ones explained, and fits every hypothesis afresh."""
    causes: Causes = {}
    whole = seen
    for _ in range(_ROUNDS):
        groups = seen.wrong, seen.wrong & is_shown, seen.right.match != Match.UNSPECIFIED
        plausible, share = screen(hypotheses, _sample(seen, _SCREENED_RESULTS, *groups)[0])
        if not plausible or (is_noisy and not causes and share < _LEAST_SCREENED_SHARE):
            break  # That keeps a very wrong backend cheap.
        found = supported_causes(plausible, seen, whole)
        for cause, explained in found.items():
            causes[cause] = causes.get(cause, explained) | explained
        left = unexplained(found, seen)
        if not (found and left.any()):
            break
        match = np.where(seen.wrong & ~left, np.uint8(Match.UNSPECIFIED), seen.right.match)
        right = Expected(seen.right.bits, match, seen.right.other)
        seen = type(seen)(seen.case, seen.rows, right, seen.got, left)
    return causes


def _named(causes: Causes, seen: Evidence, intervals: Bits) -> Mask:
    """The wrong results of the intervals in which every result is explained."""
    return seen.wrong & ~np.isin(intervals, intervals[unexplained(causes, seen)])


def _apart_from_the_rest(causes: Causes, seen: Evidence, intervals: Bits) -> Causes:
    """Drop each cause whose results look like unexplained ones: it may be a part of that fault."""
    left = seen.wrong & ~_named(causes, seen, intervals)
    if not left.any():
        return causes
    layout = seen.case.layout
    formats = layout.format_number(np.arange(len(left)) % layout.elements)
    looks = symptoms(seen.case, seen.got, seen.right.bits, None, formats)

    def stands(explained: Mask) -> bool:
        alike = seen.wrong & np.isin(looks, looks[explained])
        of_intervals = len(np.unique(intervals[alike & ~left])) / len(np.unique(intervals[alike]))
        of_results = 1 - left[alike].mean()
        return bool(min(of_intervals, of_results) >= _LEAST_NAMED_SHARE)

    is_much_left = left.sum() > (1 - _LEAST_NAMED_SHARE) * seen.wrong.sum()
    standing = {
        cause: explained
        for cause, explained in causes.items()
        if stands(explained) and not (is_much_left and explained.sum() == 1)
    }
    if len(standing) < len(causes):  # What a dropped cause explained is now unknown too.
        return _apart_from_the_rest(standing, seen, intervals)
    return causes
