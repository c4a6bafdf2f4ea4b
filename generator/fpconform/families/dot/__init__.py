"""Matrix products of narrow elements, with and without scales."""

from fpconform.families import Family
from fpconform.families.dot.causes import diagnose
from fpconform.families.dot.explain import explain_sum
from fpconform.families.dot.inputs import first_inputs, later_inputs
from fpconform.families.dot.lit import LIT
from fpconform.families.dot.operations import PRODUCTS
from fpconform.families.dot.probing import PROBES
from fpconform.families.dot.switches import BOUNDED, DotSwitches

DOT = Family(
    heading="dot",
    operations=PRODUCTS,
    inputs=first_inputs,
    later_inputs=(later_inputs,),
    switches=DotSwitches,
    profiles=(BOUNDED,),
    diagnose=diagnose,
    accumulator=PROBES,
    explain=explain_sum,
    lit=LIT,
)
