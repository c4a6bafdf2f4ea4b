"""Makes x or y, with its scales, for each kind of call."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from fpconform.families.dot.factors import edge_codes
from fpconform.harness.arrays import Bits
from fpconform.harness.digest import mix
from fpconform.harness.shapes import Axes, Shape, extents
from fpconform.model.formats import Format

COLUMN = 37
"""The value of k at which a call of single terms has them. It is in no first block or word."""

# Calls that are not about shape have sizes that a kernel with no tails can take.
TILE, DEPTH = 32, 128

_LOWEST_EXPONENT = -6  # E4M3's least normal exponent. Its double is still in f16's range.
_RUNGS = 13  # The ladders of both sides together then span f32's 24 bits.


class Side(NamedTuple):
    """The codes of x or y: elements as (rows, K), and scales as (rows, blocks)."""

    elements: Bits
    scales: Bits


Sides = tuple[Side, Side]
"""The x and the y of one call."""


def power(source: Format, exponent: Bits | int) -> Bits:
    """The codes of normal powers of two."""
    return np.asarray((exponent + source.bias) << source.mantissa_bits)


def _random(seed: int, rows: int, columns: int, choices: int) -> Bits:
    """Numbers under `choices`, the same in every release."""
    counts = np.arange(rows * columns, dtype=np.uint64).reshape(rows, columns) + (seed << 32)
    return (mix(counts) % choices).astype(np.int64)


@dataclass(frozen=True)
class SideMaker:
    """Makes one side of each kind of call."""

    element: Format
    scale: Format

    axes: Axes
    """The axes of the scales. A product without scales makes some too, and drops them."""

    has_narrow_scales: bool
    salt: int

    @property
    def block(self) -> int:
        """The block's length along K, or a tile's if a row has one scale or none."""
        return self.axes[1].block or TILE

    @property
    def one(self) -> int:
        return int(power(self.element, 0))

    @property
    def half(self) -> int:
        """The mantissa's top bit."""
        return 1 << (self.element.mantissa_bits - 1)

    @property
    def unit_scale(self) -> int:
        return int(power(self.scale, 0))

    @property
    def every_scale(self) -> Bits:
        return np.arange(self.scale.magnitude_mask + 1)

    @property
    def edge_codes(self) -> Bits:
        return edge_codes(self.element)

    @property
    def edge_scales(self) -> Bits:
        """Both ends and NaN, and scales that bring those back into range."""
        top, unit = self.scale.largest, self.unit_scale
        return np.array([0, 1, unit // 2, unit, (unit + top) // 2, top - 1, top, top + 1])

    def scales_size(self, rows: int, length: int) -> tuple[int, int]:
        return extents(self.axes, Shape(rows, rows, length))

    def filled(self, rows: int, length: int, code: int, scale: Bits | int | None = None) -> Side:
        side = Side(
            np.full((rows, length), code, np.uint8),
            np.full(self.scales_size(rows, length), self.unit_scale, self.scale.dtype),
        )
        if scale is not None:
            side.scales[:] = np.resize(scale, len(side.scales))[:, None]
        return side

    def single(self, codes: Bits | int, scales: Bits | None = None) -> Side:
        """One element in each row, which has one scale in all its blocks."""
        count = max(np.size(codes), 1 if scales is None else len(scales))
        rows = -(-count // TILE) * TILE
        side = self.filled(rows, DEPTH, 0, scales)
        side.elements[:, COLUMN] = np.resize(codes, rows)
        return side

    def crossed(self, codes: Bits, scales: Bits) -> Side:
        return self.single(np.tile(codes, len(scales)), scales.repeat(len(codes)))

    def in_one_block(self, codes: Bits, scales: Bits) -> Side:
        side = self.filled(len(codes), self.block, 0, scales)
        side.elements[:, COLUMN % self.block] = codes
        return side

    def special_pairs(self) -> Side:
        """Two terms in different blocks, and in the last rows a NaN scale in any third one."""
        codes = [0, self.one, self.one | self.element.sign_mask]
        if self.element.has_infinity:
            infinity = self.element.largest + 1
            codes += [infinity, infinity | self.element.sign_mask]
        side = self.filled(TILE, DEPTH, 0)
        side.elements[:, [1, -2]] = np.resize(list(product(codes, codes)), (TILE, 2))
        side.scales[-2:, 2:3] = self.scale.canonical_nan
        return side

    def with_nan_scales(self) -> Side:
        """NaN scales over elements of 1. Over 0, a NaN misread as Inf would still give NaN."""
        side = self.filled(TILE, DEPTH, self.one)
        np.fill_diagonal(side.scales, self.scale.canonical_nan)
        return side

    def ladder(self, *, by_scale: bool) -> Side:
        """A first term that doubles from row to row, and a last one that stays."""
        source = self.scale if by_scale else self.element
        lowest = max(source.least_exponent, _LOWEST_EXPONENT)
        rungs = np.minimum(lowest + np.arange(TILE) % _RUNGS, source.largest_exponent)
        side = self.filled(TILE, DEPTH, 0)
        side.elements[:, [0, -1]] = self.one
        climbing = side.scales if by_scale else side.elements
        climbing[:, 0], climbing[:, -1] = power(source, rungs), power(source, lowest)
        return side

    def dense(self, rows: int, length: int, *, halves: bool = False) -> Side:
        """1s and 2s of either sign, with `halves` 1.5s and 3s too. Neighbouring scales differ."""
        seed = (rows * 4096 + length) * 8 + self.salt
        bits = _random(seed, rows, length, 8)
        exponent, sign, half = bits & 1, (bits >> 1) & 1, bits >> 2
        elements: Bits = power(self.element, exponent) | (sign * self.element.sign_mask)
        if halves:
            elements |= half * self.half
        # No step between rows is a multiple of 7, and none between blocks is one of 3.
        size = self.scales_size(rows, length)
        steps = 1 + _random(seed + 2, *size, 2)
        of_rows = _LOWEST_EXPONENT + np.cumsum(1 + _random(seed + 4, size[0], 1, 6), axis=0) % 7
        return Side(elements, power(self.scale, of_rows + np.cumsum(steps, axis=1) % 3))

    def positive(self, rows: int, length: int) -> Side:
        side = self.dense(rows, length, halves=True)
        return side._replace(elements=side.elements & self.element.magnitude_mask)

    def thinned(self, rows: int, length: int, spacing: int) -> Side:
        """One element in about `spacing`. In every second row they are all positive."""
        side = self.dense(rows, length, halves=True)
        side.elements[::2] &= self.element.magnitude_mask
        side.elements[_random(length, rows, length, spacing) > 0] = 0
        return side

    def diagonal(self, length: int) -> Side:
        side = self.dense(length, length, halves=True)
        return side._replace(elements=side.elements * np.eye(length, dtype=np.uint8))

    def nans(self, length: int) -> Side:
        code = self.element.canonical_nan if self.element.has_nan else self.one
        return self.filled(DEPTH, length, code, self.scale.canonical_nan)
