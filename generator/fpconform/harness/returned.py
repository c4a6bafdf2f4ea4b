"""What a backend must return for a case, and how that is read."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .arrays import Bits, Mask, unsigned_type
from .errors import BackendError
from .shapes import Axes
from .tensors import typed_array
from .words import WORD_BITS, unpack, word_count

SCALE_BITS = 8

RESULT = "result"
"""The name of a call's only result, and of the column of results in a file."""

CODES, SCALES = "codes", "scales"
"""The results of a call that quantises a matrix. A code is judged under its block's scale."""


class PartlyAnswered(np.ndarray[Any, Any]):
    """A matrix from `adapt`, which could not give the kernel the inputs of all its results."""

    fpconform_unanswered: Mask

    @classmethod
    def of(cls, results: Bits, unanswered: Mask) -> "PartlyAnswered":
        marked = results.view(cls)
        marked.fpconform_unanswered = unanswered
        return marked


def unanswered_in(results: object) -> Mask | None:
    """The mask of a `PartlyAnswered`, or None for any other results."""
    # A generated suite has its own copy of that class, so `isinstance` would miss it.
    return getattr(results, "fpconform_unanswered", None)


class NanRange(NamedTuple):
    """A code is NaN if `low <= (bits & mask) <= high`. No code is if `low > high`."""

    mask: int
    low: int
    high: int

    def holds(self, bits: Bits) -> Mask:
        masked = bits & self.mask
        result: Mask = (masked >= self.low) & (masked <= self.high)
        return result


NO_NANS = NanRange(0, 1, 0)


class Encoding(NamedTuple):
    """What a comparison needs to know of a format."""

    nans: NanRange

    sign_mask: int
    """0 if the format has no sign."""

    ignored_bits: int = 0
    """The bits that are not judged. They are clear in every answer."""

    def rank(self, bits: Bits) -> Bits:
        """Integers in the order of the numbers that the codes stand for. Both zeros give 0."""
        sign = bits & self.sign_mask
        magnitude = (bits ^ sign).astype(np.int64)
        ranks: Bits = np.where(sign, -magnitude, magnitude)
        return ranks


@dataclass(frozen=True)
class ResultLayout:
    bits: int
    """The width of one result."""

    encoding: Encoding

    float_type: str | None = None
    """The name of the results' own type in numpy, ml_dtypes and torch."""

    elements: int = 1
    """The results in a row."""

    packed_bits: int = 0
    """The room that a result takes in a row of words. 0: each has an array element of its own."""

    scale: Encoding | None = None
    """If set, a row's first result is a scale of this encoding, and the rest are its elements."""

    axes: Axes = ()
    """The axes of a matrix. Its call's shape then gives its rows and `elements`."""

    @property
    def nans(self) -> NanRange:
        return self.encoding.nans

    @property
    def widest(self) -> int:
        """The width of a row's widest result."""
        return SCALE_BITS if self.scale else self.bits

    @property
    def stored_bits(self) -> int:
        """The width of a returned value."""
        return WORD_BITS if self.packed_bits else self.widest

    @property
    def dtype(self) -> np.dtype[Any]:
        return unsigned_type(self.stored_bits)

    @property
    def per_row(self) -> int:
        """The returned values in a row."""
        return word_count(self.packed_bits, self.elements) if self.packed_bits else self.elements

    @property
    def row_shape(self) -> tuple[int, ...]:
        """The shape of one row's results, once they are read."""
        return (self.elements,) if self.packed_bits or self.elements > 1 else ()

    def read(self, answer: object, *rows: int) -> Bits:
        """One code for each result. Raises `BackendError` for a malformed answer."""
        array = self._as_bits(answer)
        grid = (*rows, self.per_row)
        wanted = rows if self.per_row == 1 else grid
        if array.shape not in (wanted, grid):
            raise BackendError(f"returned shape {array.shape}, not {wanted}")
        if self.packed_bits:
            words = array.reshape(-1, self.per_row)
            used_in_last = (self.packed_bits * self.elements) % WORD_BITS or WORD_BITS
            refuse_spare_bits(words[:, -1], used_in_last)
            array = unpack(words, self.packed_bits, self.elements)
        refuse_spare_bits(array[..., 1:] if self.scale else array, self.bits)
        return array.reshape(rows + self.row_shape)

    def with_one_nan(self, results: Bits) -> Bits:
        """Rows of results, with each NaN as the top of its range."""
        same = np.where(self.nans.holds(results), self.nans.high, results)
        if self.scale:
            scales, nans = results[:, 0], self.scale.nans
            same[:, 0] = np.where(nans.holds(scales), nans.high, scales)
        return same

    def _as_bits(self, answer: object) -> Bits:
        dtype = self.dtype
        if type(answer) is np.ndarray and answer.dtype == dtype:  # The rest would slow a sweep.
            return answer
        if isinstance(answer, list | tuple | int):
            return _from_integers(answer, dtype)
        if not hasattr(answer, "__array__"):
            raise BackendError(f"returned {type(answer).__name__}, not an array of {dtype}")
        typed = typed_array(answer)
        bits = typed.as_bits(dtype, None if self.packed_bits else self.float_type)
        if bits is None:
            raise BackendError(f"returned an array of {typed.type_name}, not of {dtype}")
        return bits


def block_place(place: int) -> str:
    """The name of a result in a row that starts with a scale."""
    return f"element {place - 1}" if place else "the scale"


def _from_integers(answer: object, dtype: np.dtype[Any]) -> Bits:
    items = np.array(answer, dtype=object)
    limit = 1 << 8 * dtype.itemsize
    if all(isinstance(item, int | np.integer) and 0 <= item < limit for item in items.flat):
        return items.astype(dtype)
    raise BackendError(f"returned a list of something other than {dtype} values")


def refuse_spare_bits(values: Bits, used: int) -> None:
    if used < 8 * values.itemsize and (largest := int(values.max(initial=0))) >> used:
        message = f"returned {largest:#x}, with spare bits set above the low {used}"
        raise BackendError(message, "set spare bits")
