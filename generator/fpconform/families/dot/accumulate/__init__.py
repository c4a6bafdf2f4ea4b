"""One step of a hardware unit, bit for bit. See docs/families/accumulate.md."""

from fpconform.families import Family
from fpconform.families.dot.accumulate.causes import diagnose
from fpconform.families.dot.accumulate.explain import explain_step
from fpconform.families.dot.accumulate.inputs import step_inputs
from fpconform.families.dot.accumulate.operations import STEPS
from fpconform.families.dot.accumulate.profiles import UNITS
from fpconform.families.dot.accumulate.switches import UnitSwitches

ACCUMULATE = Family(
    heading="accumulate",
    operations=STEPS,
    inputs=step_inputs,
    switches=UnitSwitches,
    profiles=UNITS,
    diagnose=diagnose,
    explain=explain_step,
)
