"""Arrays of raw bits."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bits: TypeAlias = NDArray[Any]
"""Raw bits in an unsigned integer type."""

Mask: TypeAlias = NDArray[np.bool_]
Reals: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.intp]
Operands: TypeAlias = Mapping[str, Bits]


@cache
def unsigned_type(bits: int) -> np.dtype[Any]:
    """The smallest unsigned type that holds `bits` bits."""
    # Spelt by size: min_scalar_type would give ulonglong for 64 bits, which torch refuses.
    return np.dtype(f"u{next(size for size in (1, 2, 4, 8) if bits <= 8 * size)}")


def run_starts(*columns: Bits) -> Rows:
    """The rows at which any of the one-dimensional columns differs from the row before."""
    changed = np.zeros(len(columns[0]), np.bool_)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changed)


def distinct(values: Bits) -> Bits:
    """As `np.unique`, whose first call imports `numpy.ma` and so slows a small check."""
    ascending = np.sort(values, axis=None)
    return ascending[run_starts(ascending)]


def thin(values: Bits, most: int) -> Bits:
    """At most `most` evenly spaced values, the first and the last among them."""
    if len(values) <= most:
        return values
    return values[np.arange(most) * (len(values) - 1) // (most - 1)]


def little_endian(values: Bits) -> Bits:
    return np.ascontiguousarray(values, values.dtype.newbyteorder("<"))


def hex_width(bits: int) -> int:
    return (bits + 3) // 4


def hex_code(code: int, bits: int) -> str:
    """`0x` and as many digits as the widest code of `bits` bits has."""
    return f"0x{code:0{hex_width(bits)}x}"


def occurrence(items: Bits) -> Rows:
    """For each item, how many equal items come before it."""
    order = np.argsort(items, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(items)) - np.searchsorted(items[order], items[order])
    return counts
