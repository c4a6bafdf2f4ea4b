"""Sweeps: every input of a narrowing, judged by its step table."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import decode
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.grid import UNIT_SCALE

DEFAULT_SCALES = (0, UNIT_SCALE, 254)
ALL_SCALES = tuple(range(256))

NOTHING_SWEPT = (
    "the sweep: nothing was swept, as no case converts one 16- or 32-bit value with no seed"
)

_BLOCK = 1 << 14  # Inputs are made from this many offsets, which stay in cache.
_CACHE_LINE = 64

SCALE_PLACE = 32
"""A result's place in a sweep is its input, with its scale from this bit up."""


def read_scales(words: Sequence[str]) -> tuple[int, ...]:
    """E8M0 codes from the values of --scale."""
    scales: set[int] = set()
    for word in (word for listed in words for word in listed.lower().split(",")):
        scales.update(ALL_SCALES if word == "all" else [_scale_code(word)])
    return tuple(sorted(scales)) or DEFAULT_SCALES


def _scale_code(word: str) -> int:
    with suppress(ValueError):
        if (code := int(word, 16 if "x" in word else 10)) in ALL_SCALES:
            return code
    raise InputError(f"--scale takes E8M0 codes from 0 to 255, or `all`, not {word!r}")


def sweep_coverage(case: Case, scales: tuple[int, ...]) -> str:
    """The `coverage` of a sweep in reports and baselines."""
    if "scale" not in case.layout.operands:
        return "sweep"
    return "sweep:" + ("all" if scales == ALL_SCALES else ",".join(map(str, scales)))


def swept_scales(coverage: str) -> tuple[int, ...]:
    """The scales in a report's `coverage`: (0,) for an unscaled sweep, and none for a table."""
    kind, _, scales = coverage.partition(":")
    if kind != "sweep":
        return ()
    return read_scales([scales]) if scales else (0,)


def scale_operand(case: Case, scale: int) -> int:
    """The bits that the backend gets for an E8M0 code: an f32 scale has the same value."""
    if case.scale_format == F8E8M0FNU:
        return scale
    return int(nearest_bits(decode(F8E8M0FNU, np.array([scale], np.uint8)), case.scale_format)[0])


class Consecutive:
    """One array of consecutive inputs, which serves every call of a part."""

    def __init__(self, dtype: np.dtype[Any], size: int) -> None:
        # numpy aligns to less than a cache line, and a store across two is slow.
        room = np.empty(size * dtype.itemsize + _CACHE_LINE, np.uint8)
        skipped = -room.ctypes.data % _CACHE_LINE
        self._blocks = room[skipped:][: size * dtype.itemsize].view(dtype).reshape(-1, _BLOCK)
        self._offsets = np.arange(_BLOCK, dtype=dtype)
        self._firsts = np.arange(0, size, _BLOCK).astype(dtype)[:, None]

    def written(self, start: int) -> Bits:
        np.add(self._offsets, self._firsts + start, out=self._blocks)
        return self._blocks.ravel()

    def advanced(self) -> Bits:
        """The inputs after those that it holds. That is quicker than writing them anew."""
        self._blocks += self._blocks.size
        return self._blocks.ravel()

    def holds(self, start: int) -> bool:
        return np.array_equal(self._blocks, self._offsets + (self._firsts + start))
