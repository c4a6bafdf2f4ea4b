"""The calls whose sums must round: real-looking data, and scales that are no powers of two."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fpconform.families.dot.factors import code_values, codes_of
from fpconform.families.dot.inputs.sides import COLUMN, DEPTH, TILE, Side, SideMaker, Sides
from fpconform.harness.arrays import Bits, Reals
from fpconform.model.formats import F8E8M0FNU, F32
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.dice import Dice, Size, nearest

_FEW_COLUMNS = [0, COLUMN, 2 * COLUMN, -1]
_BELL_OVER_MAXIMUM = 1.15  # A quantiser maps about three deviations to its largest value.
_TAME_TOP, _TAME_LEAST = 8.0, 0.5
_WIDEST_SPREAD = 12  # In binades. The two sides together then span f32's 24 bits.

_SCALE_PAIRS = (
    (3, 1),
    (1, 1 + 2.0**-9),
    (1, 1 + 2.0**-11),
    (2.0**-40 / 3, 2.0**40 / 7),
    (0, 1),
    (np.nan, 1),
    (1, np.nan),
)
"""Exact products, scales with a bit that bf16 or f16 lacks, two beyond f16, zero and NaN."""


@dataclass(frozen=True)
class InexactMaker:
    """Makes one side of each kind of call whose sums round."""

    maker: SideMaker
    dice: Dice

    tame: bool
    """Whether the result has a short range, so that values must stay near 1."""

    @property
    def _top(self) -> float:
        element = self.maker.element
        largest = float(code_values(element)[element.largest])
        return min(largest, _TAME_TOP) if self.tame else largest

    def _side(self, values: Reals, shift: int = 0, *, powers: bool = False) -> Side:
        """A side of these values. Its scales are near 2**shift, and differ by up to 8 times."""
        maker = self.maker
        if self.tame:
            values = np.where(np.abs(values) < _TAME_LEAST, 0, values)
        size = maker.scales_size(*values.shape)
        steps = np.cumsum(1 + self.dice.under(2, size), axis=1)
        exponents = shift - (steps + self.dice.under(3, (size[0], 1))) % 3
        has_mantissa = maker.scale != F8E8M0FNU and not powers
        mantissas = self.dice.mantissas(size) if has_mantissa else 1.0
        scales = nearest(maker.scale, np.ldexp(mantissas, exponents.astype(np.int32)))
        return Side(codes_of(maker.element, values), scales)

    def _signs(self, size: Size) -> Bits:
        return np.where(self.dice.under(2, size), -1, 1)

    def _near_one(self, size: Size) -> Reals:
        """Values from 1 up to 8."""
        return np.asarray(self.dice.mantissas(size) * 2.0 ** self.dice.under(3, size))

    def gaussian(self, rows: int, length: int) -> Side:
        """Data as from a quantiser: the elements fill their format, and the scales undo that."""
        values = self.dice.bell((rows, length)) * self._top * _BELL_OVER_MAXIMUM
        undoes = not self.tame and self.maker.scale in (F8E8M0FNU, F32)
        return self._side(values, -self.maker.element.largest_exponent if undoes else 0)

    def few_terms(self) -> Side:
        """Four terms of any size, so that the bound is narrow."""
        size, values = (DEPTH, len(_FEW_COLUMNS)), np.zeros((DEPTH, DEPTH))
        top = min(self._top, 2.0 ** (_WIDEST_SPREAD // 2))
        spreads = 1 + np.arange(DEPTH)[:, None] % (4 if self.tame else _WIDEST_SPREAD)
        sizes = self.dice.mantissas(size) * top / 2.0 ** (1 + self.dice.under(spreads, size))
        values[:, _FEW_COLUMNS] = sizes * self._signs(size)
        return self._side(values)

    def one_sign(self, length: int) -> Side:
        """A sum that only grows, and so loses ever more of each term."""
        return self._side(self._near_one((DEPTH, length)) * self._signs((DEPTH, 1)))

    def sparse(self, rows: int, length: int, *, powers: bool = False) -> Side:
        """One term in each 32, so that any one wrong scale is far outside the bound."""
        values = self._near_one((rows, length)) * self._signs((rows, length))
        return self._side(values * (np.arange(length) % TILE == COLUMN % TILE), powers=powers)

    def under_scale(self, scale: float) -> Side:
        """One term. Every second row of scales holds `scale`, and the others hold 1."""
        side = self.maker.single(codes_of(self.maker.element, self._near_one((DEPTH,))))
        side.scales[::2] = nearest(F32, np.array(scale))
        return side


def rounding_calls(x: InexactMaker, y: InexactMaker, coverage: Coverage) -> Iterator[Sides]:
    if coverage is Coverage.EDGES:
        return
    yield x.few_terms(), y.few_terms()
    yield x.gaussian(TILE, x.maker.block), y.gaussian(TILE, x.maker.block)
    if coverage is Coverage.EXHAUSTIVE:
        yield x.gaussian(DEPTH, DEPTH), y.gaussian(DEPTH, DEPTH)
        yield x.gaussian(16, 4 * DEPTH), y.gaussian(2 * DEPTH, 4 * DEPTH)
        yield x.one_sign(2 * DEPTH), y.one_sign(2 * DEPTH)


def f32_scale_calls(x: InexactMaker, y: InexactMaker, coverage: Coverage) -> Iterator[Sides]:
    if coverage is not Coverage.EDGES:
        # Only a power of two lets a weight-only kernel have x in a narrower type than f32.
        yield x.sparse(16, 5 * DEPTH, powers=True), y.sparse(3 * DEPTH, 5 * DEPTH)
    if coverage is Coverage.EXHAUSTIVE:
        yield x.sparse(2 * DEPTH, 3 * DEPTH), y.sparse(3 * DEPTH, 3 * DEPTH)
    if coverage is not Coverage.SMOKE:
        yield from ((x.under_scale(of_x), y.under_scale(of_y)) for of_x, of_y in _SCALE_PAIRS)
