"""Arithmetic as operations of MLIR's arith and math dialects."""

from dataclasses import replace

from fpconform.families.arithmetic.examples import examples
from fpconform.families.arithmetic.kinds import PREDICATES
from fpconform.families.arithmetic.operations import CMPF, MATH
from fpconform.mlir.arith import (
    ROUNDING_ATTRIBUTES,
    Arith,
    ArithOp,
    Kernel,
    missing_feature,
    missing_rounding,
)
from fpconform.model.cases import Case

_IN_MATH_DIALECT = ("fma", "sqrt", "absf", *MATH)
_WITH_ROUNDING_MODE = ("addf", "subf", "mulf", "divf", "fma")


def _op(case: Case) -> str:
    name = case.operation.name
    return f"math.{name}" if name in _IN_MATH_DIALECT else f"arith.{name}"


def _inexpressible(case: Case) -> str | None:
    if reason := missing_feature(case):
        return reason
    if case.target.is_float and case.target != case.source:
        return f"the result of {_op(case)} has the type of its operands"
    return missing_rounding(case, _op(case), takes_mode=case.operation.name in _WITH_ROUNDING_MODE)


def _build(case: Case) -> Kernel:
    source, target = case.source, case.target
    step = ArithOp(_op(case), source, target, ROUNDING_ATTRIBUTES[case.rounding], is_cast=False)
    steps: tuple[ArithOp, ...] = (step,)
    if case.operation == CMPF:
        truth = replace(target, name="i1", mantissa_bits=1, bias=0)
        compare = step._replace(target=truth, predicate=list(PREDICATES)[case.index], name="truth")
        steps = (compare, ArithOp("arith.extui", truth, target))
    return Kernel(source, target, None, steps, tuple(case.layout.operands)[1:])


KERNEL = Arith(_inexpressible, _build, routes=("main", "vector", "2d"), examples=examples)
