"""Makes rows of a step from the exponents that their terms should have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fpconform.families.dot.factors import code_values, codes_of
from fpconform.harness.arrays import Bits, Mask, Reals
from fpconform.model.formats import Format
from fpconform.vectors.dice import Dice, Size


class StepRows(NamedTuple):
    """Rows of a step before any scale is applied. `x` and `y` have the shape (rows, group)."""

    x: Bits
    y: Bits
    addend: Reals


@dataclass(frozen=True)
class StepMaker:
    x: Format
    y: Format
    target: Format
    group: int
    dice: Dice

    @property
    def lowest(self) -> int:
        """The exponent of the least product."""
        return _lowest(self.x) + _lowest(self.y)

    @property
    def highest(self) -> int:
        """The exponent of the largest product of two powers of two."""
        return self.x.largest_exponent + self.y.largest_exponent

    def between(self, low: Bits | int, high: Bits | int, size: Size) -> Bits:
        """Random integers from `low` to `high`, with both ends included."""
        return low + self.dice.under(high - low + 1, size)

    def one_in(self, odds: int, size: Size) -> Mask:
        return np.asarray(self.dice.under(odds, size) == 0)

    def pick(self, size: Size, *choices: Bits | float) -> Bits:
        """Each place takes its value from one of the choices."""
        return np.asarray(
            np.choose(self.dice.under(len(choices), size), np.broadcast_arrays(*choices))
        )

    def signs(self, size: Size) -> Reals:
        return np.where(self.one_in(2, size), -1.0, 1.0)

    def mantissas(self, size: Size) -> Reals:
        """Values from 1 up to 2. Many decide a rounding: they set no bit, the top bit or all."""
        return self.pick(size, 1, 1, 1.5, float(np.nextafter(2, 0)), self.dice.mantissas(size))

    def products(self, exponents: Bits, signs: Reals) -> tuple[Bits, Bits]:
        """Factors whose exponents add up to these. Under `lowest`, or with no sign, one is 0."""
        size, reached = exponents.shape, np.clip(exponents, self.lowest, self.highest)
        least = np.maximum(_lowest(self.x), reached - self.y.largest_exponent)
        most = np.minimum(self.x.largest_exponent, reached - _lowest(self.y))
        of_x, x_signs = self.between(least, most, size), self.signs(size)
        x = np.ldexp(self.mantissas(size), of_x.astype(np.int32))
        y = np.ldexp(self.mantissas(size), (reached - of_x).astype(np.int32))
        is_absent, x_is_zero = (exponents < self.lowest) | (signs == 0), self.one_in(2, size)
        x[is_absent & x_is_zero], y[is_absent & ~x_is_zero] = 0, 0
        return codes_of(self.x, x * x_signs), codes_of(self.y, np.copysign(y, signs * x_signs))

    def values(self, x: Bits, y: Bits) -> Reals:
        return np.asarray(code_values(self.x)[x] * code_values(self.y)[y])

    def negated(self, x: Bits) -> Bits:
        return codes_of(self.x, -code_values(self.x)[x])


def _lowest(source: Format) -> int:
    return source.least_exponent - source.mantissa_bits
