"""Faults in where a vector instruction finds its elements and what it leaves alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.flags import flag_faults
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.harness.answers import Expected, reshape
from fpconform.harness.words import unpack
from fpconform.model.cases import Case
from fpconform.model.formats import FLAGS


def register_faults(case: Case) -> Iterator[Hypothesis]:
    moved = partial(Hypothesis, moves_elements=True)
    for index in case.operation.indices(case.source, case.target):
        if index != case.index:
            yield moved("wrong index: used index", str(index), partial(_at_index, index))
    if case.layout.result_format == FLAGS:
        yield from flag_faults(case)
        return
    yield from other_elements(case)
    if case.layout.kept:
        yield moved("clobbered old bits", "", _cleared)
        yield moved("old bits not cleared", "", _left)
    yield from conversion_faults(case)


def _at_index(index: int, seen: Evidence) -> Expected | None:
    other = replace(seen.case, index=index)
    if other.layout.operands.keys() - seen.rows.keys():
        return None
    return reshape(other.evaluate(seen.rows), (-1,))


def _cleared(seen: Evidence) -> Expected:
    return seen.right_except(seen.kept, 0)


def _left(seen: Evidence) -> Expected:
    old = unpack(seen.rows["old"], seen.case.target.bits, seen.case.layout.elements)
    return seen.right_except(seen.kept, old.ravel())
