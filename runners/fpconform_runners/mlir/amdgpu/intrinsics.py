"""AMD's conversion intrinsics: which operation of the model each is, and what it answers."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fpconform
from fpconform import InputError, Match
from fpconform_runners.mlir_cpu import width

Bits = NDArray[Any]


# By the name after llvm.amdgcn.cvt., which ends with the result's type and the source's.
# W is a wide type and N a narrow one. Two operands called x are the halves of one.
_INTRINSICS = {
    "f32.N": ("ext_packed_fp8", "x index"),
    "pk.f32.N": ("ext_packed_fp8.pair", "x index"),
    "pk.N.f32": ("packed_trunc_2xfp8", "x x old index"),
    "sr.N.f32": ("packed_stoch_round_fp8", "x seed old index"),
    "scalef32.pk.W.N": ("scaled_ext_packed", "x scale index"),
    "scalef32.pk.N.f32": ("packed_scaled_trunc", "old x x scale index"),
    "scalef32.pk.N.b?f16": ("packed_scaled_trunc", "old x scale index"),
    "scalef32.pk32.W.N": ("scaled_ext_packed32", "x scale"),
    "scalef32.pk32.N.b?f16": ("packed_scaled_trunc32", "x scale"),
    "scalef32.2xpk16.N.f32": ("packed_scaled_trunc32", "x x scale"),
    "scalef32.sr.pk32.N.W": ("packed_scaled_stoch_round32", "x seed scale"),
    "scale.pk8.W.N": ("scaled_ext_packed8", "x scale index"),
    "scale.pk16.W.N": ("scaled_ext_packed16", "x scale index"),
}
_FORMATS = {
    "fp4": "f4E2M1FN",
    "fp6": "f6E2M3FN",
    "bf6": "f6E3M2FN",
    "fp8": "f8E4M3FN",
    "bf8": "f8E5M2",
}
_FORMATS_BY_CHIP = {"gfx942": {"fp8": "f8E4M3FNUZ", "bf8": "f8E5M2FNUZ"}}


class Answers(NamedTuple):
    """Two results that the hardware might give, as words. They differ where the model is open."""

    first: Bits
    second: Bits


@dataclass(frozen=True)
class Instruction:
    op: str
    src: str
    dst: str
    profile: str

    roles: tuple[str, ...]
    """What each of the intrinsic's operands is."""

    def answers(self, operands: dict[str, Bits], index: int) -> Answers:
        """The results if `old` were zero."""
        try:
            want = self._expected(operands, index, old=0)
        except InputError:
            # Unless this raises too, the index is a reserved one, and anything may happen.
            want = self._expected(operands, 0, old=0)
            want.match[...], want.bits[...] = Match.UNSPECIFIED, 0
        first = pack(want.bits, self.dst)
        if not want.match.any():
            return Answers(first, first)
        # All ones is a NaN in each format that has more than one.
        ones = want.bits.dtype.type((1 << width(self.dst)) - 1)
        second = np.where(want.match == Match.EITHER, want.other, want.bits)
        second[want.match == Match.UNSPECIFIED] = ones
        if not self.dst.endswith("FNUZ"):
            second[want.match == Match.ANY_NAN] = ones
        return Answers(first, pack(second, self.dst))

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


_kept_bits: dict[tuple[Instruction, int], int] = {}


def find_instruction(name: str, profile: str) -> Instruction:
    """llvm.amdgcn.cvt.`name`, as the chip of `profile` executes it."""
    formats = _FORMATS | _FORMATS_BY_CHIP.get(profile.partition("-")[0], {})
    for pattern, (op, roles) in _INTRINSICS.items():
        if re.fullmatch(pattern.replace("W", "(b?f16|f32)").replace("N", "[fb][pf][468]"), name):
            target, source = (formats.get(each, each) for each in name.split(".")[-2:])
            return Instruction(f"amdgpu.{op}", source, target, profile, tuple(roles.split()))
    raise NotImplementedError(f"the lowering uses llvm.amdgcn.cvt.{name}, which has no model here")


def pack(elements: Bits, format_name: str) -> Bits:
    """(rows, elements) to (rows, words). The elements fill whole words."""
    bits = width(format_name)
    if bits < 8:
        spread = np.unpackbits(elements[..., None], axis=-1, count=bits, bitorder="little")
        elements = np.packbits(spread.reshape(len(elements), -1), axis=-1, bitorder="little")
    return np.ascontiguousarray(elements).view(np.uint32)


def unpack(words: Bits, format_name: str) -> Bits:
    """(rows, words) to (rows, elements)."""
    bits = width(format_name)
    if bits >= 8:
        return words.view(f"u{bits // 8}")
    spread = np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")
    return np.packbits(spread.reshape(len(words), -1, bits), axis=-1, bitorder="little")[..., 0]
