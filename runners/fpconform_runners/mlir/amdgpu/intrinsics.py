"""What AMD's conversion intrinsics answer, according to the model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import fpconform
from fpconform import InputError, Match, kernels
from fpconform_runners.mlir.arith import width
from fpconform_runners.mlir.lanes import Bits


@dataclass(frozen=True)
class IntrinsicModel:
    """One intrinsic, as the hardware of `profile` executes it."""

    op: str
    src: str
    dst: str
    profile: str

    roles: tuple[str, ...]
    """What each of the intrinsic's operands is."""

    def answers(self, operands: dict[str, Bits], index: int) -> tuple[Bits, Bits]:
        """Two results that the hardware might give if `old` were zero, as words.

        They differ where the model is open.
        """
        try:
            want = self._expected(operands, index, old=0)
        except InputError:
            # If index 0 works, the given index is a reserved one, and anything may happen.
            want = self._expected(operands, 0, old=0)
            want.match[...], want.bits[...] = Match.UNSPECIFIED, 0
        first = pack(want.bits, self.dst)
        if not want.match.any():
            return first, first
        # All ones is a NaN in each format that has more than one.
        ones = want.bits.dtype.type((1 << width(self.dst)) - 1)
        second = np.where(want.match == Match.EITHER, want.other, want.bits)
        second[want.match == Match.UNSPECIFIED] = ones
        if not self.dst.endswith("FNUZ"):
            second[want.match == Match.ANY_NAN] = ones
        return first, pack(second, self.dst)

    def kept_bits(self, operands: dict[str, Bits], index: int) -> int:
        """The bits of `old` that reach the result."""
        key = (self, index)
        if key not in _kept_bits:
            row = {name: values[:1] for name, values in operands.items()}
            try:
                low, high = (self._expected(row, index, old).bits for old in (0, 0xFFFFFFFF))
                _kept_bits[key] = int(pack(low ^ high, self.dst)[0, 0])
            except InputError:
                _kept_bits[key] = 0
        return _kept_bits[key]

    def _expected(self, operands: dict[str, Bits], index: int, old: int) -> fpconform.Expected:
        given: dict[str, Any] = {**operands, "old": old if "old" in self.roles else None}
        return fpconform.expected(
            self.op, self.src, self.dst, profile=self.profile, index=index, **given
        )


_kept_bits: dict[tuple[IntrinsicModel, int], int] = {}


def find_model(intrinsic: str, chip: str, profile: str) -> IntrinsicModel:
    found = kernels.intrinsics(chip).get(intrinsic)
    if not found:
        raise NotImplementedError(f"the lowering uses {intrinsic}, which has no model here")
    return IntrinsicModel(found.op, found.src, found.dst, profile, found.operands)


def pack(elements: Bits, format_name: str) -> Bits:
    """(rows, elements) to (rows, words). Spare bits are zero."""
    bits = width(format_name)
    if bits < 8:
        spread = np.unpackbits(elements[..., None], axis=-1, count=bits, bitorder="little")
        elements = np.packbits(spread.reshape(len(elements), -1), axis=-1, bitorder="little")
    octets = np.ascontiguousarray(elements).view(np.uint8)
    if spare := -octets.shape[1] % 4:
        octets = np.pad(octets, ((0, 0), (0, spare)))
    return octets.view(np.uint32)


def unpack(words: Bits, format_name: str) -> Bits:
    """(rows, words) to (rows, elements), spare bits included."""
    bits = width(format_name)
    if bits >= 8:
        return words.view(f"u{bits // 8}")
    spread = np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")
    return np.packbits(spread.reshape(len(words), -1, bits), axis=-1, bitorder="little")[..., 0]
