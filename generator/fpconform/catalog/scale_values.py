"""Reads the scales that a caller of `expected` writes as plain numbers."""

import numpy as np
from numpy.typing import ArrayLike

from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError
from fpconform.harness.tensors import typed_array
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F32, F64, Format
from fpconform.model.policy import Policy

_LEAST_PLAIN_BITS = 1 << 20  # Under 0x00400000, which is the least E8M0 scale as an f32.
# Python's own numbers, and what numpy makes of them.
_FLOATS = {float, np.float64}
_INTEGERS = {int, np.int64}


def read_scale(name: str, value: ArrayLike, kind: Format) -> ArrayLike:
    """The raw bits of Python floats. Anything else is returned as it is, unless it is ambiguous."""
    if hasattr(value, "__array__") and not isinstance(value, float):
        typed = typed_array(value)
        if typed.type_name == "int64":  # What numpy and torch make of plain integers.
            _refuse_small_integers(name, typed.array, kind)
        return value
    items = np.asarray(value, dtype=object)
    types = set(map(type, items.flat))
    if not types or not types <= _FLOATS | _INTEGERS:
        return value
    if types <= _FLOATS:
        return _codes(name, items.astype(np.float64), kind)
    if types & _FLOATS:
        raise InputError(
            f"{name} mixes floats, which are values, with integers, which are raw bits"
        )
    _refuse_small_integers(name, items, kind)
    return value


def _refuse_small_integers(name: str, numbers: Bits, kind: Format) -> None:
    """As raw bits of f32 they would all be subnormal, so they were more likely meant as values."""
    if kind != F32 or not numbers.size:
        return
    largest = int(numbers.max())
    if 0 < largest < _LEAST_PLAIN_BITS:
        as_bits = np.uint32(largest).view(np.float32)
        raise InputError(
            f"{name} holds the integer {largest}: for the value {largest}, pass {largest}.0; "
            f"for raw bits, which mean {as_bits!s}, pass numpy.uint32({largest})"
        )


def _codes(name: str, values: Bits, kind: Format) -> Bits:
    """An f32 scale is rounded to nearest, as a cast would. A narrow one must be exact."""
    flat = values.ravel()
    codes = Conversion(F64, kind, Policy())(flat.view(np.uint64)).bits
    held = Conversion(kind, F64, Policy())(codes).bits.view(np.float64)
    if kind == F32:
        is_lost = (np.isinf(held) | (held == 0)) & (held != flat)
    else:
        is_lost = (held != flat) & ~np.isnan(flat)
    if is_lost.any():
        raise InputError(f"{name} holds {flat[is_lost][0]}, which is no value of {kind.name}")
    return codes.reshape(values.shape)
