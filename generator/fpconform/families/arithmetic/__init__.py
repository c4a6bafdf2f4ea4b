"""Arithmetic on narrow floats: sums, products, comparisons, `fma` and math functions."""

from fpconform.families import Family
from fpconform.families.arithmetic.causes import diagnose
from fpconform.families.arithmetic.explain import exact_result, explain_operation
from fpconform.families.arithmetic.inputs import arithmetic_inputs
from fpconform.families.arithmetic.kernel import KERNEL
from fpconform.families.arithmetic.operations import OPERATIONS
from fpconform.families.arithmetic.own_casts import faults_of_own_casts
from fpconform.families.arithmetic.probes import switch_probes
from fpconform.families.arithmetic.switches import ArithmeticSwitches

ARITHMETIC = Family(
    heading="arithmetic",
    operations=OPERATIONS,
    inputs=arithmetic_inputs,
    switches=ArithmeticSwitches,
    kernel=KERNEL,
    switch_probes=switch_probes,
    diagnose=diagnose,
    retrace=faults_of_own_casts,
    explain=explain_operation,
    exact_result=exact_result,
)
