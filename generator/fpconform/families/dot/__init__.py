"""Matrix products of narrow elements, with and without block scales."""

from fpconform.families import Family
from fpconform.families.dot.causes import diagnose
from fpconform.families.dot.explain import explain_sum
from fpconform.families.dot.inputs import product_inputs
from fpconform.families.dot.lit import LIT
from fpconform.families.dot.operations import PRODUCTS
from fpconform.families.dot.probing import PROBES
from fpconform.families.dot.switches import DotSwitches

DOT = Family(
    operations=PRODUCTS,
    inputs=product_inputs,
    switches=DotSwitches,
    diagnose=diagnose,
    accumulator=PROBES,
    explain=explain_sum,
    lit=LIT,
)
