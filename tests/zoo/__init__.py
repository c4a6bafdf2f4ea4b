"""Backends with the kinds of fault that are reported in public trackers.

None imports fpconform. To add one, write a function in a module below and decorate it with `fault`.
"""

from zoo import blocks, codes, packed, quantisers, rounding, vector_code
from zoo.parts import FAULTS

__all__ = ["FAULTS", "blocks", "codes", "packed", "quantisers", "rounding", "vector_code"]
