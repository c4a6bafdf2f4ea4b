"""The operations, under MLIR's names."""

from fpconform.families.arithmetic import functions, picks, results
from fpconform.families.arithmetic.kinds import Comparison, MathFunction, Picked, Rounded

_ROUNDED = (
    ("addf", "{x} + {y}", "a sum", results.add),
    ("subf", "{x} - {y}", "a difference", results.subtract),
    ("mulf", "{x} * {y}", "a product", results.multiply),
    ("divf", "{x} / {y}", "a quotient", results.divide),
    ("remf", "fmod({x}, {y})", "the remainder of a truncated quotient", results.remainder),
    ("fma", "{x} * {y} + {z}", "a product plus z, rounded once", results.multiply_add),
    ("sqrt", "sqrt({x})", "a square root", results.square_root),
)
_PICKED = (
    ("minimumf", "minimum({x}, {y})", "the lesser of two, or NaN if either is", picks.minimum),
    ("maximumf", "maximum({x}, {y})", "the greater of two, or NaN if either is", picks.maximum),
    ("minnumf", "minnum({x}, {y})", "the lesser of two, ignoring a NaN", picks.minnum),
    ("maxnumf", "maxnum({x}, {y})", "the greater of two, ignoring a NaN", picks.maxnum),
    ("negf", "-({x})", "a value with the other sign", picks.negate),
    ("absf", "abs({x})", "a value without its sign", picks.absolute),
)
_MATH = (
    ("exp", "e to a power", functions.exp),
    ("exp2", "two to a power", functions.exp2),
    ("log", "a natural logarithm", functions.log),
    ("log2", "a logarithm to base two", functions.log2),
    ("tanh", "a hyperbolic tangent", functions.tanh),
    ("rsqrt", "one over a square root", results.reciprocal_root),
)

ROUNDED = {
    name: Rounded(name=name, notation=notation, summary=summary, result=result)
    for name, notation, summary, result in _ROUNDED
}
PICKED = {
    name: Picked(name=name, notation=notation, summary=summary, pick=pick)
    for name, notation, summary, pick in _PICKED
}
MATH = {
    name: MathFunction(name=name, notation=f"{name}({{x}})", summary=summary, result=result)
    for name, summary, result in _MATH
}
CMPF = Comparison(
    name="cmpf", notation="{predicate}({x}, {y})", summary="a comparison, as 0 or 1 in an i8"
)
OPERATIONS = (
    *ROUNDED.values(),
    *PICKED.values(),
    CMPF,
    *MATH.values(),
    *(operation.flags() for operation in ROUNDED.values()),
)
