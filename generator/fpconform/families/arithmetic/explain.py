"""One result in words, up to its rounding."""

from collections.abc import Iterator

from fpconform.families.arithmetic.kinds import PREDICATES, Comparison, MathFunction, Rounded
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.decimals import floats
from fpconform.model.exact import FINITE, UNKNOWN, Exact
from fpconform.model.numbers import Number, value_of

_RELATIONS = {"?": "unordered", "<": "less", ">": "greater", "=": "equal"}


def explain_operation(case: Case, operands: Operands) -> Iterator[tuple[str, str]]:
    values = {name: str(value_of(case.source, int(codes[0]))) for name, codes in operands.items()}
    formula = case.operation.formula(case, values)
    if isinstance(case.operation, Comparison):
        relations = [_RELATIONS[sign] for sign in list(PREDICATES.values())[case.index]]
        if relations:
            yield "rule", f"{formula} is 1 for operands that are {' or '.join(relations)}"
        else:
            yield "rule", f"{formula} is always 0"
    elif rounds := exact_result(case, operands):
        _, value = rounds
        if value.kind[0] == UNKNOWN:
            yield "exact", f"{formula} has no value in {case.target.name}"
        elif value.kind[0] == FINITE and value.significand[0] & 1:  # The sticky bit: inexact.
            yield "exact", f"{formula} is about {floats(value)[0]:.12g}"
        else:
            yield "exact", f"{formula} = {Number.of(value)}"
        if isinstance(case.operation, MathFunction):
            yield "rule", "an inexact result may be either neighbour, unless it must be the nearest"


def exact_result(case: Case, operands: Operands) -> tuple[Conversion, Exact] | None:
    if not isinstance(case.operation, Rounded):
        return None
    conversion = case.operation.conversion(case)
    return conversion, case.operation.value(conversion, operands)
