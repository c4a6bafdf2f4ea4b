"""Faults in where an instruction finds its operands and puts its results."""

from collections.abc import Iterator

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.registers import (
    old_results,
    other_indices,
    placement_fault,
    rest_zeroed,
    result_repeated,
)
from fpconform.families.own.flag_faults import row_flag_faults
from fpconform.families.own.instruction import Instruction
from fpconform.harness.answers import Expected
from fpconform.model.cases import Case


def instruction_faults(case: Case) -> Iterator[Hypothesis]:
    instruction = Instruction.of(case)
    if instruction.gives_flags:
        yield from other_indices(case)
        yield from row_flag_faults(case)
        return
    yield from other_elements(case)
    yield from other_indices(case)
    if instruction.groups.destination > 1:
        yield placement_fault("result written to every group", result_repeated)
    if instruction.placement(case).has_old:
        yield placement_fault("clobbered old bits", rest_zeroed)
        yield placement_fault("result ORed into the old bits", _merged_into_old)
    yield from conversion_faults(case)


def _merged_into_old(seen: Evidence) -> Expected:
    return seen.right_except(~seen.kept, seen.right.bits | old_results(seen))
