"""Faults in where an instruction on registers finds its elements and what it leaves alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.flags import flag_faults
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis, Predict
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits
from fpconform.model.cases import Case
from fpconform.model.formats import FLAGS
from fpconform.model.registers import old_elements


def placement_fault(kind: str, predict: Predict) -> Hypothesis:
    """A fault in which elements are read or written, and not in how they are converted."""
    return Hypothesis(kind, "", predict, moves_elements=True)


def other_indices(case: Case, kind: str = "wrong index: used index") -> Iterator[Hypothesis]:
    for index in case.operation.indices(case.source, case.target):
        if index != case.index:
            yield Hypothesis(kind, str(index), partial(_at_index, index), moves_elements=True)


def register_faults(case: Case) -> Iterator[Hypothesis]:
    """The likely faults of any `RegisterOperation`, for a family that names none of its own."""
    yield from other_indices(case)
    if case.layout.result_format == FLAGS:
        yield from flag_faults(case)
        return
    yield from other_elements(case)
    if case.layout.kept:
        yield placement_fault("clobbered old bits", rest_zeroed)
        yield placement_fault("old bits not cleared", rest_left)
    yield from conversion_faults(case)


def old_results(seen: Evidence) -> Bits:
    """What the destination held in the place of each result."""
    return old_elements(seen.case, seen.rows).ravel()


def rest_zeroed(seen: Evidence) -> Expected:
    """The elements that are not converted become zero."""
    return seen.right_except(seen.kept, 0)


def rest_left(seen: Evidence) -> Expected:
    """The elements that are not converted keep what the destination held."""
    return seen.right_except(seen.kept, old_results(seen))


def result_repeated(seen: Evidence) -> Expected:
    """The elements that are not converted get a copy of the results."""
    return seen.right_except(seen.kept, seen.convert())


def _at_index(index: int, seen: Evidence) -> Expected | None:
    other = replace(seen.case, index=index)
    if other.layout.operands.keys() - seen.rows.keys():
        return None
    return seen.evaluate(other)
