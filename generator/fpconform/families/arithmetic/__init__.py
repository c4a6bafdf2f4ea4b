"""Arithmetic on narrow floats: sums, products, comparisons, `fma` and math functions."""

from fpconform.families import Family
from fpconform.families.arithmetic.inputs import arithmetic_inputs
from fpconform.families.arithmetic.kernel import KERNEL
from fpconform.families.arithmetic.operations import OPERATIONS
from fpconform.families.arithmetic.switches import ArithmeticSwitches

ARITHMETIC = Family(
    operations=OPERATIONS,
    inputs=arithmetic_inputs,
    switches=ArithmeticSwitches,
    kernel=KERNEL,
)
