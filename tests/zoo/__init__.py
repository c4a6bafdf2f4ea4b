"""Backends with the kinds of fault that are reported in public trackers.

None imports fpconform. To add one, write a function in a module below and decorate it with `fault`.
"""

from zoo import codes, packed, rounding, vector_code
from zoo.parts import FAULTS

__all__ = ["FAULTS", "codes", "packed", "rounding", "vector_code"]
