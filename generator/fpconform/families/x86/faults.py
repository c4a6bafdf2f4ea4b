"""Faults in masks, biases and the part of a register that is written."""

from collections.abc import Iterator

import numpy as np

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.registers import (
    placement_fault,
    rest_left,
)
from fpconform.families.x86.operations import Masking, vector_operation
from fpconform.families.x86.profiles import BIAS_BITS
from fpconform.harness.answers import Expected, reshape
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.cases import Case
from fpconform.model.registers import (
    old_elements,
)


def x86_faults(case: Case) -> Iterator[Hypothesis]:
    masking = vector_operation(case).masking
    yield from other_elements(case)
    yield placement_fault("register not zeroed above the result", rest_left)
    yield placement_fault("upper half of the result not written", _half_written)
    if masking is not Masking.NONE:
        yield placement_fault("mask ignored", _mask_ignored)
    if masking is Masking.MERGE:
        yield placement_fault("masked elements cleared, not kept", _masked_cleared)
    if masking is Masking.ZERO:
        yield placement_fault("masked elements kept, not cleared", _masked_kept)
    if case.conversion.is_stochastic:
        yield placement_fault("bias read from the odd bytes", _odd_bytes)
    yield from conversion_faults(case)


def _old(seen: Evidence) -> Bits:
    return old_elements(seen.case, seen.rows).ravel()


def _masked_out(seen: Evidence) -> Mask:
    masked_out = np.zeros_like(seen.kept)
    masked_out[~seen.kept] = ~vector_operation(seen.case).active(seen.case, seen.rows).ravel()
    return masked_out


def _half_written(seen: Evidence) -> Expected:
    case = seen.case
    is_upper = np.arange(case.layout.elements) >= vector_operation(case).count(case) // 2
    return seen.right_except(np.resize(is_upper, len(seen.x)) & ~seen.kept, _old(seen))


def _mask_ignored(seen: Evidence) -> Expected:
    return seen.right_except(_masked_out(seen), seen.convert())


def _masked_cleared(seen: Evidence) -> Expected:
    return seen.right_except(_masked_out(seen), 0)


def _masked_kept(seen: Evidence) -> Expected:
    return seen.right_except(_masked_out(seen), _old(seen))


def _odd_bytes(seen: Evidence) -> Expected:
    rows = {**seen.rows, "seed": seen.rows["seed"] >> BIAS_BITS}
    return reshape(seen.case.evaluate(rows), (-1,))
