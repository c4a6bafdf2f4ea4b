"""How a block's scale follows from its maximum, for `explain`."""

from collections.abc import Iterator

import numpy as np

from fpconform.families.blocks.mx import SCALE_RULES
from fpconform.families.blocks.quantiser import Quantiser
from fpconform.families.blocks.special import SWITCH_OF
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case, one_row
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.numbers import Number, exact_text, grid_value, value_of
from fpconform.model.policy import SWITCHES


def explain_scale(case: Case, x: int) -> Iterator[tuple[str, str]]:
    if isinstance(case.operation, Quantiser) and case.operation.chooses in SCALE_RULES:
        parts = f"{case.operation.chooses.name} and {case.operation.converts.name}"
        raise InputError(f"{case.operation.name} has two steps: explain {parts}")
    if case.operation not in SCALE_RULES:
        raise InputError(
            f"{case.operation.name} cannot be explained from one value, since its result depends "
            "on scales that are not E8M0; fpconform.expected() answers for a whole block"
        )
    element = case.target
    maximum = Number.of(case.conversion.read(np.array([x], case.source.dtype)))
    largest = grid_value(element, element.largest)
    yield "rule", case.operation.summary
    yield "element", f"largest {exact_text(largest)}, of exponent {element.largest_exponent}"
    if name := SWITCH_OF.get(maximum.kind):
        switch, value = SWITCHES[name], getattr(case.conversion.policy, name)
        yield "clause", f"{name} = {switch.spelling(value)}: {switch.subject}"
        return
    scale = int(case.evaluate(one_row(case, x=x)).bits[0])
    scaled = maximum.size / value_of(F8E8M0FNU, scale).size
    text = f"the maximum / 2^{scale - F8E8M0FNU.bias} = {exact_text(scaled)}"
    yield "scaled", f"{text}, which mx.quantize clamps" if scaled > largest else text
