"""A vendor's own packed instructions, declared in TOML files. See docs/families/own.md."""

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.families import Family
from fpconform.families.own.faults import instruction_faults
from fpconform.families.own.inputs import instruction_inputs

OWN = Family(operations=(), inputs=instruction_inputs, diagnose=by_hypotheses(instruction_faults))
