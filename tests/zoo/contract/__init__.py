"""Faults in what only a chip's own files declare or ask for: further flags, and own formats."""

from zoo.contract import flags, formats
from zoo.contract.parts import CONTRACT_FAULTS

__all__ = ["CONTRACT_FAULTS", "flags", "formats"]
