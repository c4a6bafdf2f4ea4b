"""Faults in how FPMR's scale fields are read."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.diagnosis.registers import register_faults
from fpconform.families.arm.fpmr import SELECTORS, Selector, powers_of_two
from fpconform.families.arm.operations import ArmConvert
from fpconform.harness.answers import Expected
from fpconform.model.cases import Case


def arm_faults(case: Case) -> Iterator[Hypothesis]:
    instruction = ArmConvert.of(case).instruction(case)
    own = instruction.selector
    for other in SELECTORS:
        if other != own:
            bits = min(instruction.scale_bits, other.scale.width)
            predict = partial(_scaled_by, replace(own, scale=other.scale), bits)
            yield Hypothesis("wrong scale field: read", other.scale.name, predict)
    widths = {own.bits_for_f16, own.bits_otherwise, own.scale.width}
    for bits in sorted(widths - {instruction.scale_bits}):
        kind = f"wrong width of {own.scale.name}: read"
        yield Hypothesis(kind, f"{bits} bits", partial(_scaled_by, own, bits))
    yield from register_faults(case)


def _scaled_by(selector: Selector, bits: int, seen: Evidence) -> Expected:
    scales = powers_of_two(selector.exponents(seen.rows["fpmr"], bits))
    return seen.convert(scale=np.repeat(scales, seen.case.layout.elements))
