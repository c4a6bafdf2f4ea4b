"""The fields of FPMR, the register that gives a conversion its formats and its scale."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import from_integers
from fpconform.model.formats import F32


class Field(NamedTuple):
    name: str
    shift: int
    width: int

    def holding(self, values: Bits | int) -> Bits:
        """FPMR with these values in this field, and zeros elsewhere."""
        return (np.asarray(values, np.uint64) & (1 << self.width) - 1) << self.shift


@dataclass(frozen=True)
class Selector:
    """The fields that an instruction obeys."""

    format: Field
    scale: Field

    signed: bool
    """Whether the scale is 2^n for a signed n, and not 2^-n for an unsigned one."""

    bits_for_f16: int
    """The low bits of the scale field that count, if the wide format is f16."""

    bits_otherwise: int

    def exponents(self, fpmr: Bits, bits: int) -> Bits:
        """The power of two by which values are multiplied, from the field's low `bits` bits."""
        low = (fpmr >> self.scale.shift & (1 << bits) - 1).astype(np.int64)
        half = 1 << bits - 1
        return (low ^ half) - half if self.signed else -low


DESTINATION = Selector(
    Field("F8D", 6, 3), Field("NSCALE", 24, 8), signed=True, bits_for_f16=5, bits_otherwise=8
)
FIRST_SOURCE = Selector(
    Field("F8S1", 0, 3), Field("LSCALE", 16, 7), signed=False, bits_for_f16=4, bits_otherwise=6
)
SECOND_SOURCE = replace(FIRST_SOURCE, format=Field("F8S2", 3, 3), scale=Field("LSCALE2", 32, 6))
SELECTORS = (DESTINATION, FIRST_SOURCE, SECOND_SOURCE)

OSM = Field("OSM", 14, 1)
OSC = Field("OSC", 15, 1)


def powers_of_two(exponents: Bits) -> Bits:
    """2^n for each exponent, as f32 bits, since E8M0 lacks the least of them, 2^-128."""
    return nearest_bits(from_integers(np.ones_like(exponents), exponents), F32)
