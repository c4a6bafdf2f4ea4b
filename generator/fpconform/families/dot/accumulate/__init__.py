"""One step of a hardware unit, bit for bit. See docs/families/accumulate.md."""

from fpconform.families import Family
from fpconform.families.dot.accumulate.switches import UnitSwitches

ACCUMULATE = Family(operations=(), inputs=lambda case, coverage: [], switches=UnitSwitches)
