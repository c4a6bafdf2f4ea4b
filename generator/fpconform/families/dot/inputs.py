"""Chooses the calls of a matrix product. docs/families/dot.md says what each is for."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from fpconform.families.dot.operations import block_of
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.digest import mix
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.vectors import magnitudes
from fpconform.vectors.coverage import Coverage

COLUMN = 37
"""The value of k at which a call of single terms has them. It is in no first block or word."""

# Calls that are not about shape have sizes that a kernel with no tails can take.
_TILE, _DEPTH = 32, 128

_ROWS = (1, 7, 33, 129)
_LONG = 512
_LOWEST_EXPONENT = -6  # E4M3's least normal one. Twice it is still in f16's range.
_RUNGS = 13  # The ladders of both sides together then span f32's 24 bits.
_SMOKE_ROWS = ((129, 7), (7, 33), (33, 1), (1, 7))


class _Side(NamedTuple):
    """The codes of x or y: elements as (rows, K), and scales as (rows, blocks)."""

    elements: Bits
    scales: Bits


_Call = tuple[_Side, _Side]


def _power(source: Format, exponent: Bits | int) -> Bits:
    """The codes of normal powers of two."""
    return np.asarray((exponent + source.bias) << source.mantissa_bits)


def _random(seed: int, rows: int, columns: int, choices: int) -> Bits:
    """Numbers under `choices`, the same in every release."""
    counts = np.arange(rows * columns, dtype=np.uint64).reshape(rows, columns) + (seed << 32)
    return (mix(counts) % choices).astype(np.int64)


@dataclass(frozen=True)
class _Maker:
    """Makes one side of each kind of call."""

    element: Format
    scale: Format
    block: int
    salt: int

    @property
    def one(self) -> int:
        return int(_power(self.element, 0))

    @property
    def half(self) -> int:
        """The mantissa's top bit."""
        return 1 << (self.element.mantissa_bits - 1)

    @property
    def unit_scale(self) -> int:
        return int(_power(self.scale, 0))

    @property
    def every_scale(self) -> Bits:
        return np.arange(self.scale.magnitude_mask + 1)

    @property
    def edge_codes(self) -> Bits:
        """Zeros, NaNs, Inf, 1, and the ends of the subnormal and normal ranges."""
        sizes = np.append(magnitudes.specials(self.element), self.one)
        return np.unique([sizes, sizes | self.element.sign_mask])

    @property
    def edge_scales(self) -> Bits:
        """Both ends and NaN, and scales that bring those back into range."""
        top, unit = self.scale.largest, self.unit_scale
        return np.array([0, 1, unit // 2, unit, (unit + top) // 2, top - 1, top, top + 1])

    def filled(self, rows: int, length: int, code: int, scale: Bits | int | None = None) -> _Side:
        side = _Side(
            np.full((rows, length), code, np.uint8),
            np.full((rows, -(-length // self.block)), self.unit_scale, np.uint8),
        )
        if scale is not None:
            side.scales[:] = np.resize(scale, rows)[:, None]
        return side

    def single(self, codes: Bits | int, scales: Bits | None = None) -> _Side:
        """One element in each row, which has one scale in all its blocks."""
        rows = -(-max(np.size(codes), 1 if scales is None else len(scales)) // _TILE) * _TILE
        side = self.filled(rows, _DEPTH, 0, scales)
        side.elements[:, COLUMN] = np.resize(codes, rows)
        return side

    def crossed(self, codes: Bits, scales: Bits) -> _Side:
        return self.single(np.tile(codes, len(scales)), scales.repeat(len(codes)))

    def in_one_block(self, codes: Bits, scales: Bits) -> _Side:
        side = self.filled(len(codes), self.block, 0, scales)
        side.elements[:, COLUMN % self.block] = codes
        return side

    def special_pairs(self) -> _Side:
        """Two terms in different blocks, and in the last rows a NaN scale in a third."""
        codes = [0, self.one, self.one | self.element.sign_mask]
        if self.element.has_infinity:
            infinity = self.element.largest + 1
            codes += [infinity, infinity | self.element.sign_mask]
        side = self.filled(_TILE, _DEPTH, 0)
        side.elements[:, [1, -2]] = np.resize(list(product(codes, codes)), (_TILE, 2))
        side.scales[-2:, 2] = self.scale.canonical_nan
        return side

    def with_nan_scales(self) -> _Side:
        """NaN scales over ones. Over a zero, one that is read as Inf would still give NaN."""
        side = self.filled(_TILE, _DEPTH, self.one)
        np.fill_diagonal(side.scales, self.scale.canonical_nan)
        return side

    def ladder(self, *, by_scale: bool) -> _Side:
        """A first term that doubles from row to row, and a last one that stays."""
        source = self.scale if by_scale else self.element
        lowest = max(source.least_exponent, _LOWEST_EXPONENT)
        rungs = np.minimum(lowest + np.arange(_TILE) % _RUNGS, source.largest_exponent)
        side = self.filled(_TILE, _DEPTH, 0)
        side.elements[:, [0, -1]] = self.one
        climbing = side.scales if by_scale else side.elements
        climbing[:, 0], climbing[:, -1] = _power(source, rungs), _power(source, lowest)
        return side

    def dense(self, rows: int, length: int, *, halves: bool = False) -> _Side:
        """1s and 2s of either sign, with `halves` 1.5s and 3s too. Neighbouring scales differ."""
        seed = (rows * 4096 + length) * 8 + self.salt
        bits = _random(seed, rows, length, 8)
        exponent, sign, half = bits & 1, (bits >> 1) & 1, bits >> 2
        elements: Bits = _power(self.element, exponent) | (sign * self.element.sign_mask)
        if halves:
            elements |= half * self.half
        # No step between rows is a multiple of 7, and none between blocks is one of 3.
        steps = 1 + _random(seed + 2, rows, -(-length // self.block), 2)
        own = _LOWEST_EXPONENT + np.cumsum(1 + _random(seed + 4, rows, 1, 6), axis=0) % 7
        return _Side(elements, _power(self.scale, own + np.cumsum(steps, axis=1) % 3))

    def diagonal(self, length: int) -> _Side:
        side = self.dense(length, length, halves=True)
        return side._replace(elements=side.elements * np.eye(length, dtype=np.uint8))

    def nans(self, length: int) -> _Side:
        code = self.element.canonical_nan if self.element.has_nan else self.one
        return self.filled(_DEPTH, length, code, self.scale.canonical_nan)


def product_inputs(case: Case, coverage: Coverage) -> list[Operands]:
    assert case.second_source
    has_scales = bool(block_of(case))
    x, y = (
        _Maker(source, case.scale_format, block_of(case) or _TILE, salt)
        for salt, source in enumerate((case.source, case.second_source))
    )
    calls = [
        *_codes(x, y, coverage),
        *(_scales(x, y, coverage) if has_scales else ()),
        *_sums(x, y, coverage, has_scales=has_scales),
        *_shapes(x, y, coverage, has_scales=has_scales),
    ]
    matrices = [
        {"x": of_x.elements, "scale": of_x.scales, "y": of_y.elements, "y_scale": of_y.scales}
        for of_x, of_y in calls
    ]
    names = case.layout.operands
    return [{name: call[name].astype(np.uint8) for name in names} for call in matrices]


def _codes(x: _Maker, y: _Maker, coverage: Coverage) -> Iterator[_Call]:
    """The first call shows what each code is read as. `causes` relies on that."""
    if coverage is Coverage.EXHAUSTIVE:
        yield x.single(x.element.every_code()), y.single(y.element.every_code())
    else:
        yield x.single(x.edge_codes), y.single(y.edge_codes)
    yield x.special_pairs(), y.special_pairs()


def _scales(x: _Maker, y: _Maker, coverage: Coverage) -> Iterator[_Call]:
    one_and_a_half = x.one | x.half
    minus_one = y.one | y.element.sign_mask
    scales = x.every_scale if coverage is Coverage.EXHAUSTIVE else x.edge_scales
    yield x.single(one_and_a_half, scales), y.single(minus_one, scales)
    yield x.with_nan_scales(), y.with_nan_scales()
    if coverage is Coverage.SMOKE:
        return
    # One side's scale may bring back what the other's took out of range.
    ends = [np.array([0, 1, each.one, each.element.largest]) for each in (x, y)]
    yield x.crossed(ends[0], x.edge_scales), y.crossed(ends[1], y.edge_scales)
    if coverage is Coverage.EXHAUSTIVE:
        yield _every_code_and_scale(x), _one_and_zero(y)
        yield _one_and_zero(x), _every_code_and_scale(y)


def _every_code_and_scale(maker: _Maker) -> _Side:
    codes, scales = maker.element.every_code(), maker.every_scale
    return maker.in_one_block(np.tile(codes, len(scales)), scales.repeat(len(codes)))


def _one_and_zero(maker: _Maker) -> _Side:
    return maker.in_one_block(np.array([maker.one, 0]), np.array([maker.unit_scale]))


def _sums(x: _Maker, y: _Maker, coverage: Coverage, *, has_scales: bool) -> Iterator[_Call]:
    if coverage is Coverage.EDGES:
        return
    yield x.ladder(by_scale=has_scales), y.ladder(by_scale=has_scales)
    length = (5 if coverage is Coverage.EXHAUSTIVE else 2) * _TILE
    yield x.diagonal(length), y.dense(_TILE + 1, length, halves=True)
    if coverage is Coverage.EXHAUSTIVE:
        yield x.dense(_TILE + 1, length, halves=True), y.diagonal(length)
        yield x.filled(_TILE, 2 * _LONG, x.one), y.filled(_TILE, 2 * _LONG, y.one)
        yield x.dense(_DEPTH, _LONG + _DEPTH), y.dense(_DEPTH, _LONG + _DEPTH)


def _shapes(x: _Maker, y: _Maker, coverage: Coverage, *, has_scales: bool) -> Iterator[_Call]:
    if coverage is Coverage.EDGES:
        return
    lengths = [x.block, 3 * x.block, _LONG + x.block]
    if not has_scales:
        lengths.insert(1, x.block + 1)
    if coverage is Coverage.SMOKE:
        for (m, n), length in zip(_SMOKE_ROWS[-len(lengths) :], lengths, strict=True):
            yield x.dense(m, length), y.dense(n, length)
        return
    for length in lengths:
        # Kernels pad K to four blocks. NaNs that this call leaves in the padding spoil the next.
        padded = -(-length // (4 * x.block)) * 4 * x.block
        yield x.nans(padded), y.nans(padded)
        yield from ((x.dense(m, length), y.dense(n, length)) for m, n in product(_ROWS, _ROWS))
