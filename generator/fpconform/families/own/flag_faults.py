"""Faults in the flags of an instruction, which all the elements of a row share."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np

from fpconform.diagnosis.flags import flag_faults
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis, Predict
from fpconform.diagnosis.registers import placement_fault
from fpconform.families.own.instruction import Instruction
from fpconform.harness.answers import Expected, join, reshape
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.cases import Case
from fpconform.model.flags import of_whole_rows
from fpconform.model.registers import convert_elements


class _Elements(Evidence):
    """Each converted element of some rows, with the flags that it raises alone."""

    def __init__(self, rows: Evidence) -> None:
        instruction = Instruction.of(rows.case)
        self._inputs = instruction.converted_operands(rows.case, rows.rows)
        self.shape = self._inputs["x"].shape
        got, wrong = (values.repeat(instruction.count) for values in (rows.got, rows.wrong))
        super().__init__(
            rows.case, rows.rows, convert_elements(rows.case, self._inputs), got, wrong
        )

    @cached_property
    def operands(self) -> dict[str, Bits]:
        return {name: values.ravel() for name, values in self._inputs.items()}


_elements_of = lru_cache(maxsize=1)(_Elements)


def _in_every_element(predict: Predict, seen: Evidence) -> Expected | None:
    elements = _elements_of(seen)
    predicted = predict(elements)
    return of_whole_rows(reshape(predicted, elements.shape)) if predicted else None


def _from_only(places: Mask, seen: Evidence) -> Expected:
    elements = _elements_of(seen)
    flags = reshape(elements.right, elements.shape)
    return of_whole_rows(Expected(flags.bits[:, places], flags.match[:, places], flags.other))


def _from_every_group(seen: Evidence) -> Expected:
    groups = Instruction.of(seen.case).groups
    first = seen.case.index - groups.selected(seen.case.index).source
    cases = (replace(seen.case, index=first + group) for group in range(groups.source))
    flags = reshape(join([seen.evaluate(case) for case in cases]), (groups.source, -1))
    return of_whole_rows(Expected(flags.bits.T, flags.match.T, flags.other.T))


def row_flag_faults(case: Case) -> Iterator[Hypothesis]:
    for hypothesis in flag_faults(case):
        predict = partial(_in_every_element, hypothesis.predict)
        yield replace(hypothesis, predict=predict, moves_elements=True, band_answers=0)
    yield placement_fault("elements that are not selected raise flags", _from_every_group)
    # Elements are numbered as in `x`.
    read = np.array(Instruction.of(case).placement(case).read)
    if len(read) > 1:
        for element in np.sort(read):
            lost = partial(_from_only, read != element)
            yield placement_fault(f"the flags of element {element} of x are lost", lost)
    if len(read) > 2:
        for element in (read.min(), read.max()):
            alone = partial(_from_only, read == element)
            yield placement_fault(f"only element {element} of x raises flags", alone)
