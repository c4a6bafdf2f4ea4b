"""Float formats. A format says what codes mean; what overflow gives belongs to a profile."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, IntFlag
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from fpconform.base.origin import Origin
from fpconform.harness.arrays import Bits, Mask, hex_code, unsigned_type
from fpconform.harness.errors import InputError, unknown
from fpconform.harness.returned import NO_NANS, Encoding, NanRange


class Specials(Enum):
    """Which codes are not finite numbers."""

    NONE = "none"
    IEEE = "ieee"  # The top exponent holds Inf and the NaNs.
    NAN_ALL_ONES = "nan_all_ones"  # No Inf. The top code of each sign is NaN.
    NAN_NEGATIVE_ZERO = "nan_negative_zero"  # No Inf. The code of -0 is the only NaN.
    INF_NAN_ALL_ONES = "inf_nan_all_ones"  # As NAN_ALL_ONES, with Inf just under the NaN.
    INF_NAN_NEGATIVE_ZERO = "inf_nan_negative_zero"  # As NAN_NEGATIVE_ZERO, with Inf on top.


_WITH_INFINITY = (Specials.IEEE, Specials.INF_NAN_ALL_ONES, Specials.INF_NAN_NEGATIVE_ZERO)
_NAN_ON_TOP = (Specials.NAN_ALL_ONES, Specials.INF_NAN_ALL_ONES)
NAN_AS_NEGATIVE_ZERO = (Specials.NAN_NEGATIVE_ZERO, Specials.INF_NAN_NEGATIVE_ZERO)


class Subnormals(Enum):
    """What the codes with exponent field 0 and a mantissa stand for."""

    IEEE = "ieee"
    ZERO = "zero"  # Each reads as a zero of its sign, and is never a result.
    NORMAL = "normal"  # They have a leading one, like all the others.


class Meaning(Enum):
    """What a format's bits are."""

    FLOAT = "float"
    SIGNED = "signed"  # An integer in two's complement. Its `Format` has no sign bit of its own.
    UNSIGNED = "unsigned"
    FLAGS = "flags"


class Flag(IntFlag):
    """IEEE 754's exceptions, in Berkeley TestFloat's bits, and one more that many chips have."""

    INEXACT = 0x01
    UNDERFLOW = 0x02
    OVERFLOW = 0x04
    DIVIDE_BY_ZERO = 0x08
    INVALID = 0x10
    SUBNORMAL_INPUT = 0x20


@dataclass(frozen=True)
class Format:
    """A binary format, nearly always of floats. A *magnitude* is a code without its sign bit."""

    name: str
    exponent_bits: int
    mantissa_bits: int
    bias: int
    specials: Specials
    signed: bool = True
    has_zero: bool = True  # Without zero there are no subnormals: exponent 0 is a normal one.
    aliases: tuple[str, ...] = field(default=(), compare=False)
    meaning: Meaning = Meaning.FLOAT
    subnormals: Subnormals = Subnormals.IEEE

    origin: Origin | None = field(default=None, compare=False, repr=False)
    """The file that declares it, if it is a user's own."""

    @property
    def magnitude_bits(self) -> int:
        return self.exponent_bits + self.mantissa_bits

    @cached_property
    def bits(self) -> int:
        return self.magnitude_bits + self.signed

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return unsigned_type(self.bits)

    @property
    def dtype_name(self) -> str | None:
        """The name of its float type in numpy or ml_dtypes."""
        return next((alias for alias in self.aliases if "float" in alias), None)

    @cached_property
    def is_float(self) -> bool:
        return self.meaning is Meaning.FLOAT

    @cached_property
    def is_narrow(self) -> bool:
        return self.is_float and self.bits <= 8

    @cached_property
    def sign_mask(self) -> int:
        return 1 << self.magnitude_bits if self.signed else 0

    @cached_property
    def magnitude_mask(self) -> int:
        return (1 << self.magnitude_bits) - 1

    @cached_property
    def has_infinity(self) -> bool:
        return self.specials in _WITH_INFINITY

    @cached_property
    def has_nan(self) -> bool:
        return self.specials is not Specials.NONE

    @cached_property
    def has_negative_zero(self) -> bool:
        return self.signed and self.specials not in NAN_AS_NEGATIVE_ZERO

    @property
    def negative_zero(self) -> int:
        """The code that a negative zero becomes: +0's, where there is no -0."""
        return self.sign_mask if self.has_negative_zero else 0

    @cached_property
    def least_exponent(self) -> int:
        """The exponent of the least normal value."""
        return (self.least_normal >> self.mantissa_bits) - self.bias

    @cached_property
    def least_normal(self) -> int:
        """The magnitude of the least normal value."""
        if not self.has_zero:
            return 0
        return 1 if self.subnormals is Subnormals.NORMAL else 1 << self.mantissa_bits

    @cached_property
    def has_gap(self) -> bool:
        """Whether the least normal value is next to zero, where subnormals would lie."""
        return self.subnormals is not Subnormals.IEEE

    @property
    def has_subnormals(self) -> bool:
        return self.is_float and not self.has_gap and self.least_normal > 1

    @cached_property
    def least_positive(self) -> int:
        """The magnitude that comes after zero."""
        return self.least_normal if self.has_gap else 1

    def deeper(self) -> "Format":
        """The format with one more binade, and subnormals below that.

        A value just under the least normal one has full precision there.
        """
        return replace(self, bias=self.bias + 1, subnormals=Subnormals.IEEE)

    @cached_property
    def largest(self) -> int:
        """The magnitude of the largest finite value. Inf, where there is one, comes next."""
        if self.specials is Specials.IEEE:
            return self.magnitude_mask - (1 << self.mantissa_bits)
        top = self.magnitude_mask - 1 if self.specials in _NAN_ON_TOP else self.magnitude_mask
        return top - 1 if self.has_infinity else top

    @cached_property
    def largest_exponent(self) -> int:
        return (self.largest >> self.mantissa_bits) - self.bias

    @cached_property
    def nans(self) -> NanRange:
        if self.specials in NAN_AS_NEGATIVE_ZERO:
            return NanRange(self.sign_mask | self.magnitude_mask, self.sign_mask, self.sign_mask)
        if not self.has_nan:
            return NO_NANS
        last_number = self.largest + 1 if self.has_infinity else self.largest
        return NanRange(self.magnitude_mask, last_number + 1, self.magnitude_mask)

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self.nans, self.sign_mask)

    @cached_property
    def canonical_nan(self) -> int:
        """The positive quiet NaN with no payload, or the format's only kind of NaN."""
        if self.specials is Specials.IEEE:
            return self.largest + 1 + (1 << (self.mantissa_bits - 1))
        return self.nans.high

    def is_subnormal(self, codes: Bits) -> Mask:
        magnitudes = codes & self.magnitude_mask
        small: Mask = (magnitudes != 0) & (magnitudes < self.least_normal)
        return small & self.has_subnormals

    def every_code(self) -> Bits:
        return np.arange(1 << self.bits, dtype=self.dtype)

    def hex(self, code: int) -> str:
        return hex_code(code, self.bits)


# fmt: off
F4E2M1FN = Format("f4E2M1FN", 2, 1, 1, Specials.NONE,
                  aliases=("float4_e2m1fn", "float4_e2m1fn_x2", "float4e2m1", "e2m1", "e2m1fn"))
F6E2M3FN = Format("f6E2M3FN", 2, 3, 1, Specials.NONE,
                  aliases=("float6_e2m3fn", "float6e2m3", "e2m3", "e2m3fn"))
F6E3M2FN = Format("f6E3M2FN", 3, 2, 3, Specials.NONE,
                  aliases=("float6_e3m2fn", "float6e3m2", "e3m2", "e3m2fn"))
F8E5M2 = Format("f8E5M2", 5, 2, 15, Specials.IEEE, aliases=("float8_e5m2", "e5m2"))
F8E4M3 = Format("f8E4M3", 4, 3, 7, Specials.IEEE, aliases=("float8_e4m3",))
F8E3M4 = Format("f8E3M4", 3, 4, 3, Specials.IEEE, aliases=("float8_e3m4", "e3m4"))
F8E4M3FN = Format("f8E4M3FN", 4, 3, 7, Specials.NAN_ALL_ONES, aliases=("float8_e4m3fn", "e4m3fn"))
F8E5M2FNUZ = Format("f8E5M2FNUZ", 5, 2, 16, Specials.NAN_NEGATIVE_ZERO,
                    aliases=("float8_e5m2fnuz", "e5m2fnuz"))
F8E4M3FNUZ = Format("f8E4M3FNUZ", 4, 3, 8, Specials.NAN_NEGATIVE_ZERO,
                    aliases=("float8_e4m3fnuz", "e4m3fnuz"))
F8E4M3B11FNUZ = Format("f8E4M3B11FNUZ", 4, 3, 11, Specials.NAN_NEGATIVE_ZERO,
                       aliases=("float8_e4m3b11fnuz", "e4m3b11fnuz"))
F8E8M0FNU = Format("f8E8M0FNU", 8, 0, 127, Specials.NAN_ALL_ONES, signed=False, has_zero=False,
                   aliases=("float8_e8m0fnu", "float8e8m0", "e8m0", "e8m0fnu", "ue8m0"))
F8E5M3FNU = Format("f8E5M3FNU", 5, 3, 15, Specials.NAN_ALL_ONES, signed=False,
                   aliases=("float8_e5m3fnu", "e5m3fnu", "ue5m3"))
# NVFP4's scale. It has no name in MLIR, so this one follows the pattern of those that do.
F7E4M3FNU = Format("f7E4M3FNU", 4, 3, 7, Specials.NAN_ALL_ONES, signed=False,
                   aliases=("ue4m3", "e4m3fnu", "f8E4M3FNU"))
F16 = Format("f16", 5, 10, 15, Specials.IEEE, aliases=("float16", "fp16", "half"))
BF16 = Format("bf16", 8, 7, 127, Specials.IEEE, aliases=("bfloat16",))
F32 = Format("f32", 8, 23, 127, Specials.IEEE, aliases=("float32", "fp32", "float"))
F64 = Format("f64", 11, 52, 1023, Specials.IEEE, aliases=("float64", "fp64", "double"))

NARROW = (F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E5M2, F8E4M3, F8E3M4, F8E4M3FN, F8E5M2FNUZ, F8E4M3FNUZ,
          F8E4M3B11FNUZ, F8E8M0FNU, F8E5M3FNU)
# fmt: on
MX_FORMATS = (F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E5M2, F8E4M3FN)
WIDE = (F16, BF16, F32, F64)
FORMATS = {kind.name: kind for kind in NARROW + WIDE}
"""The float formats that MLIR has a type for. A suite has the others only by name."""


def _integer_format(name: str, bits: int, meaning: Meaning, *aliases: str) -> Format:
    """Whole numbers are the subnormals of a format with no exponent, whose spacing is 1."""
    return Format(name, 0, bits, 1 - bits, Specials.NONE, False, aliases=aliases, meaning=meaning)


FLAGS = _integer_format("flags", 8, Meaning.FLAGS)
INTEGERS = tuple(
    _integer_format(f"i{bits}", bits, Meaning.SIGNED, f"int{bits}", f"uint{bits}")
    for bits in (8, 16, 32)
)
"""As in MLIR, the operation says whether an integer is signed."""

AS_UNSIGNED = {
    kind: _integer_format(f"u{kind.bits}", kind.bits, Meaning.UNSIGNED) for kind in INTEGERS
}

_P3109_KINDS = {
    "se": Specials.INF_NAN_NEGATIVE_ZERO,
    "sf": Specials.NAN_NEGATIVE_ZERO,
    "ue": Specials.INF_NAN_ALL_ONES,
    "uf": Specials.NAN_ALL_ONES,
}


def _p3109(width: int, precision: int, kind: str) -> Format:
    signed = kind.startswith("s")
    magnitude_bits = width - 1 if signed else width
    exponent_bits = magnitude_bits - (precision - 1)
    return Format(
        f"binary{width}p{precision}{kind}",
        exponent_bits,
        precision - 1,
        1 << (exponent_bits - 1),
        _P3109_KINDS[kind],
        signed,
        aliases=(f"p3109_k{width}p{precision}{kind}",),
    )


def _p3109_formats() -> Iterator[Format]:
    for width, kind in product((4, 6, 8), _P3109_KINDS):
        most_precision = width - 1 if kind.startswith("s") else width
        for precision in range(1, most_precision + 1):
            yield _p3109(width, precision, kind)


DRAFT = {kind.name: kind for kind in _p3109_formats()}
"""IEEE P3109's formats: signed or unsigned, and extended with Inf or finite."""

_ONLY_BY_NAME = {kind.name: kind for kind in (F7E4M3FNU, *INTEGERS)}
BUILT_IN = FORMATS | _ONLY_BY_NAME | DRAFT

_AMBIGUOUS = {
    "e4m3": "f8E4M3FN (OCP's E4M3: max 448, no Inf) or f8E4M3 (IEEE-like: max 240, with Inf)"
}
_LIBRARY_PREFIX = re.compile(r"^(torch|ml_dtypes|numpy|np|jnp|(onnx\.)?tensorproto)\.")


def _spelling(name: object) -> str:
    return _LIBRARY_PREFIX.sub("", str(name).strip().lower()).replace("_", "")


_NAMES = {alias: kind for kind in BUILT_IN.values() for alias in (kind.name, *kind.aliases)}
_SPELLINGS = {_spelling(alias): kind for alias, kind in _NAMES.items()}
# A user's format file may be older than these aliases, so it may still take one as its name.
_OPEN_TO_USERS = {_spelling(alias) for kind in _ONLY_BY_NAME.values() for alias in kind.aliases}


def is_built_in(name: str) -> bool:
    """Whether the name is reserved, so that a user's format cannot take it."""
    spelling = _spelling(name)
    return spelling in _AMBIGUOUS or (spelling in _SPELLINGS and spelling not in _OPEN_TO_USERS)


def built_in_format(name: object) -> Format:
    """Find a format by its MLIR, ml_dtypes, torch, ONNX or short name."""
    spelling = _spelling(name)
    if spelling in _AMBIGUOUS:
        raise InputError(f"{name!r} is ambiguous: say {_AMBIGUOUS[spelling]}")
    if spelling not in _SPELLINGS:
        raise unknown("format", name, _NAMES, "formats")
    return _SPELLINGS[spelling]
