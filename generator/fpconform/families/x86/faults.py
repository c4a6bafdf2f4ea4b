"""Faults in masks, biases and the part of a register that is written."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.registers import old_results, placement_fault, rest_left
from fpconform.families.x86.operations import Masking, X86Convert
from fpconform.families.x86.profiles import BIAS_BITS
from fpconform.harness.answers import Expected
from fpconform.model.cases import Case

_WRONG_MASKINGS = {
    Masking.NONE: "mask ignored",
    Masking.ZERO: "masked elements cleared, not kept",
    Masking.MERGE: "masked elements kept, not cleared",
}


def x86_faults(case: Case) -> Iterator[Hypothesis]:
    masking = X86Convert.of(case).masking
    yield from other_elements(case)
    yield placement_fault("register not zeroed above the result", rest_left)
    yield placement_fault("upper half of the result not written", _half_written)
    for other, kind in _WRONG_MASKINGS.items():
        if masking not in (Masking.NONE, other):
            yield placement_fault(kind, partial(_with_masking, other))
    if case.conversion.is_stochastic:
        yield placement_fault("bias read from the odd bytes", _odd_bytes)
    yield from conversion_faults(case)


def _half_written(seen: Evidence) -> Expected:
    case = seen.case
    is_upper = np.arange(case.layout.elements) >= X86Convert.of(case).count(case) // 2
    return seen.right_except(np.resize(is_upper, len(seen.x)) & ~seen.kept, old_results(seen))


def _with_masking(masking: Masking, seen: Evidence) -> Expected:
    operation = replace(X86Convert.of(seen.case), masking=masking)
    return seen.evaluate(replace(seen.case, operation=operation))


def _odd_bytes(seen: Evidence) -> Expected:
    return seen.evaluate(seed=seen.rows["seed"] >> BIAS_BITS)
