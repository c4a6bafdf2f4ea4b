"""Names the causes of wrong matrix products. No result of the case may contradict a cause."""

from collections.abc import Sequence

import numpy as np

from fpconform.diagnosis.causes import Diagnosis
from fpconform.families.dot.causes.evidence import answered_calls
from fpconform.families.dot.causes.search import find_causes
from fpconform.families.dot.explain import Terms
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.intervals import matrix_place
from fpconform.vectors.table import Table


def diagnose(table: Table, got: Bits, intervals: Bits, listed: Sequence[int]) -> list[Diagnosis]:
    wrong = intervals != 0
    causes = explained_results(table, got, wrong)
    places = np.flatnonzero(wrong)
    numbers = intervals[places]
    starts, stops = np.searchsorted(numbers, listed), np.searchsorted(numbers, listed, side="right")
    diagnoses = []
    for start, stop in zip(starts, stops, strict=True):
        found = {cause: explained[places[start:stop]] for cause, explained in causes.items()}
        # An interval gets a name only if every one of its results is explained.
        is_explained = np.any(list(found.values()), axis=0).all()
        names = tuple(cause for cause in found if is_explained and found[cause].any())
        place = matrix_place(table.calls, int(places[start]))
        operands = table.calls[place.call].operands
        terms = Terms(table.case, operands, place.row, place.column)
        diagnoses.append(Diagnosis(names, str(terms)))
    return diagnoses


def explained_results(table: Table, got: Bits, wrong: Mask) -> dict[str, Mask]:
    """Each cause, and the wrong results of the table that it explains."""
    causes: dict[str, Mask] = {}
    with np.errstate(all="ignore"):
        for cause, call, results in find_causes(table.case, answered_calls(table, got, wrong)):
            causes.setdefault(cause, np.zeros_like(wrong))[call.places] |= results.ravel()
    return causes
