"""How a block's scale follows from its maximum, for `explain`."""

from collections.abc import Iterator

from fpconform.families.blocks.mx import SCALE_RULES
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case, one_row
from fpconform.model.exact import INFINITE, NAN, ZERO
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.numbers import exact_text, grid_value, value_of

_SPECIAL = {ZERO: "takes the least scale", INFINITE: "is left open by MX 1.0", NAN: "gives NaN"}


def explain_scale(case: Case, x: int) -> Iterator[tuple[str, str]]:
    if case.operation not in SCALE_RULES:
        raise InputError(
            f"{case.operation.name} cannot be explained from one value, since its result depends "
            "on scales that are not E8M0; fpconform.expected() answers for a whole block"
        )
    element = case.target
    maximum = value_of(case.source, x)._replace(negative=False)
    largest = grid_value(element, element.largest)
    yield "rule", case.operation.summary
    yield "element", f"largest {exact_text(largest)}, of exponent {element.largest_exponent}"
    if maximum.kind in _SPECIAL:
        yield "clause", f"a maximum of {maximum} {_SPECIAL[maximum.kind]}"
        return
    scale = int(case.evaluate(one_row(case, x=x)).bits[0])
    scaled = maximum.size / value_of(F8E8M0FNU, scale).size
    text = f"the maximum / 2^{scale - F8E8M0FNU.bias} = {exact_text(scaled)}"
    yield "scaled", f"{text}, which mx.quantize clamps" if scaled > largest else text
