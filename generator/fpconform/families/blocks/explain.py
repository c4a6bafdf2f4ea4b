"""How a block's scale follows from its maximum, for `explain`."""

from collections.abc import Iterator

from fpconform.families.blocks.block import largest_magnitude
from fpconform.families.blocks.mx import SCALE_RULES
from fpconform.families.blocks.quantiser import Quantiser
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.exact import FINITE
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.numbers import Number, exact_text, grid_value, value_of


def explain_block(case: Case, operands: Operands) -> Iterator[tuple[str, str]]:
    operation = case.operation
    yield "rule", operation.summary
    if isinstance(operation, Quantiser):
        yield "steps", f"{operation.chooses.name}, and then {operation.converts.name}"
    if operation not in SCALE_RULES:
        return
    element = case.target
    maximum = Number.of(case.conversion.read(largest_magnitude(case.source, operands["x"])))
    largest = grid_value(element, element.largest)
    yield "element", f"largest {exact_text(largest)}, of exponent {element.largest_exponent}"
    if maximum.kind == FINITE:
        scale = int(case.evaluate(operands).bits[0])
        scaled = maximum.size / value_of(F8E8M0FNU, scale).size
        text = f"the maximum / 2^{scale - F8E8M0FNU.bias} = {exact_text(scaled)}"
        yield "scaled", f"{text}, which mx.quantize clamps" if scaled > largest else text
