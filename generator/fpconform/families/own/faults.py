"""Faults in where an instruction finds its operands and puts its results."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.families.own.instruction import instruction_of
from fpconform.harness.answers import Expected, reshape
from fpconform.harness.words import unpack
from fpconform.model.cases import Case


def _at_index(index: int, seen: Evidence) -> Expected:
    return reshape(replace(seen.case, index=index).evaluate(seen.rows), (-1,))


def _old_zeroed(seen: Evidence) -> Expected:
    return seen.right_except(seen.kept, 0)


def _result_repeated(seen: Evidence) -> Expected:
    return seen.right_except(seen.kept, seen.convert())


def _merged_into_old(seen: Evidence) -> Expected:
    layout = seen.case.layout
    old = unpack(seen.rows["old"], layout.packed_bits, layout.elements).ravel()
    return seen.right_except(~seen.kept, seen.right.bits | old)


def instruction_faults(case: Case) -> Iterable[Hypothesis]:
    return *other_elements(case), *_selection(case), *conversion_faults(case)


def _selection(case: Case) -> Iterator[Hypothesis]:
    instruction = instruction_of(case)
    moved = partial(Hypothesis, moves_elements=True)
    for index in instruction.indices(case.source, case.target):
        if index != case.index:
            yield moved("wrong index: used index", str(index), partial(_at_index, index))
    if instruction.groups.destination > 1:
        yield moved("result written to every group", "", _result_repeated)
    if instruction.keeps_old:
        yield moved("clobbered old bits", "", _old_zeroed)
        yield moved("result ORed into the old bits", "", _merged_into_old)
