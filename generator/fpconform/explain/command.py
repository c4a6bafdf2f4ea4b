"""`fpconform explain`: from the user's texts to the lines that it prints."""

from collections.abc import Iterator, Sequence

from fpconform.explain.call import call_lines
from fpconform.explain.conversion import conversion_lines
from fpconform.explain.terminal import explanation_text
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case


def explained(
    case: Case, value: str, scale: str | None, seed: str | None, operands: Sequence[str]
) -> Iterator[str]:
    """`operands` are the values of --operand."""
    name = case.operation.name
    conversion = case.conversion if case.elements and case.elements.converts else None
    if seed is not None and not (conversion and conversion.is_stochastic):
        raise InputError("--seed goes with stochastic rounding")
    is_scaled = conversion.is_scaled if conversion else "scale" in case.layout.operands
    if scale is not None and not is_scaled:
        raise InputError(f"{name} takes no scale, so no --scale")
    if conversion:
        if operands:
            raise InputError(f"{name} is explained for one element, so it takes no --operand")
        return explanation_text(case, conversion_lines(case, value, scale, seed))
    given = {"x": value}
    if scale is not None:
        given["scale"] = scale
    for text in operands:
        operand, equals, values = text.partition("=")
        operand = operand.strip().lower()
        if not equals:
            raise InputError(f"--operand takes NAME=VALUE, not {text!r:.40}")
        if operand in given:
            raise InputError(f"{operand} is given twice")
        given[operand] = values
    return explanation_text(case, call_lines(case, given))
