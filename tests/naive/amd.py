"""AMD's conversions, one lane and one element at a time, in integers and fractions.

It is written from AMD's descriptions and shares no code or table with fpconform. Answers are those
of naive.py: a code, NAN (any NaN), UNSPECIFIED, or a frozenset of two answers. A register is one
Python integer, however many words it has.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from naive import F32, FORMATS, INF, NAN, UNSPECIFIED, Format, decode, value

WAVE = 32
CHIPS = ("gfx942", "gfx950", "gfx1200", "gfx1250")
PROFILES = tuple(chip + variant for chip in CHIPS for variant in ("", "-fp16-ovfl", "-saturate"))

# By scale_sel: the first lane that holds scales, the byte for lanes 0-15, the byte for lanes 16-31.
SELECT_4_AND_6 = [
    (0, 0, 1), (16, 0, 1), (0, 2, 3), (16, 2, 3), (0, 0, 2), (16, 0, 2), (0, 1, 3), (16, 1, 3),
]  # fmt: skip
SELECT_8 = [
    (0, 0, 0), (16, 0, 0), (0, 2, 2), (16, 2, 2), (0, 1, 1), (16, 1, 1), (0, 3, 3), (16, 3, 3),
    (0, 0, 1), (16, 0, 1), (0, 2, 3), (16, 2, 3),
]  # fmt: skip

# Elements converted in one lane.
COUNTS = {
    "amdgpu.ext_packed_fp8": 1,
    "amdgpu.ext_packed_fp8.pair": 2,
    "amdgpu.packed_trunc_2xfp8": 2,
    "amdgpu.packed_stoch_round_fp8": 1,
    "amdgpu.scaled_ext_packed": 2,
    "amdgpu.packed_scaled_trunc": 2,
    "amdgpu.scaled_ext_packed32": 32,
    "amdgpu.packed_scaled_trunc32": 32,
    "amdgpu.packed_scaled_stoch_round32": 32,
    "amdgpu.scaled_ext_packed8": 8,
    "amdgpu.scaled_ext_packed16": 16,
    "amdgpu.scaled_ext_fp8": 1,
    "amdgpu.scaled_ext_fp8.f16": 1,
    "amdgpu.scaled_stoch_round_fp8": 1,
    "amdgpu.packed_scaled_stoch_round": 2,
    "amdgpu.packed_scaled_trunc8": 8,
    "amdgpu.packed_scaled_trunc16": 16,
    "amdgpu.packed_scaled_stoch_round8": 8,
    "amdgpu.packed_scaled_stoch_round16": 16,
    "amdgpu.ext_packed_fp8.f16": 1,
    "amdgpu.ext_packed_fp8.pair.f16": 2,
    "amdgpu.packed_trunc_2xfp8.f16": 2,
    "amdgpu.packed_stoch_round_fp8.f16": 1,
    "amdgpu.ext_packed_fp8.e5m3": 1,
    "amdgpu.packed_trunc_2xfp8.e5m3": 2,
    "amdgpu.packed_stoch_round_fp8.e5m3": 1,
}


def instructions(chip):
    """Every (operation, source, result, index) that a chip has."""
    fp8 = ("f8E4M3FNUZ", "f8E5M2FNUZ") if chip == "gfx942" else ("f8E4M3FN", "f8E5M2")
    fp4, fp6, wide = ("f4E2M1FN",), ("f6E2M3FN", "f6E3M2FN"), ("f16", "bf16", "f32")
    rows = [
        ("ext_packed_fp8", fp8, ("f32",), 4),
        ("ext_packed_fp8.pair", fp8, ("f32",), 2),
        ("packed_trunc_2xfp8", ("f32",), fp8, 2),
        ("packed_stoch_round_fp8", ("f32",), fp8, 4),
    ]
    if chip == "gfx950":
        rows += [
            ("scaled_ext_packed", fp8, wide, 2),
            ("scaled_ext_packed", fp4, wide, 4),
            ("packed_scaled_trunc", wide, fp8, 2),
            ("packed_scaled_trunc", wide, fp4, 4),
            ("scaled_ext_packed32", fp6, wide, 1),
            ("packed_scaled_trunc32", wide, fp6, 1),
            ("packed_scaled_stoch_round32", wide, fp6, 1),
            ("scaled_ext_fp8", fp8, ("f32",), 4),
            ("scaled_ext_fp8.f16", fp8, ("f16",), 8),
            ("scaled_stoch_round_fp8", wide, fp8, 4),
            ("packed_scaled_stoch_round", wide, fp4, 4),
        ]
    if chip == "gfx1250":
        rows += [
            ("scaled_ext_packed8", fp8, wide, 12),
            ("scaled_ext_packed8", fp4, wide, 8),
            ("scaled_ext_packed16", fp6, wide, 8),
            ("packed_scaled_trunc8", wide, fp4 + fp8, 1),
            ("packed_scaled_trunc16", wide, fp6, 1),
            ("packed_scaled_stoch_round8", wide, fp4 + fp8, 1),
            ("packed_scaled_stoch_round16", wide, fp6, 1),
            ("ext_packed_fp8.f16", fp8, ("f16",), 4),
            ("ext_packed_fp8.pair.f16", fp8, ("f16",), 1),
            ("packed_trunc_2xfp8.f16", ("f16",), fp8, 1),
            ("packed_stoch_round_fp8.f16", ("f16",), fp8, 4),
            ("ext_packed_fp8.e5m3", ("f8E5M3FNU",), ("f32",), 4),
            ("packed_trunc_2xfp8.e5m3", ("f32",), ("f8E5M3FNU",), 2),
            ("packed_stoch_round_fp8.e5m3", ("f32",), ("f8E5M3FNU",), 4),
        ]
    return [
        (f"amdgpu.{op}", src, dst, index)
        for op, sources, results, indices in rows
        for src in sources
        for dst in results
        for index in range(indices)
    ]


def field(register, width, position):
    return (register >> (width * position)) % 2**width


def next_seed(seed):
    return (seed << 1) % 2**32 ^ (197 if seed >> 31 else 0)


def _signed(format, negative, code):
    return 0 if code == 0 and format.nan == "negative_zero" else code + format.sign * negative


def _steps(format, size):
    """The code that the binade of a size counts from, and the size in that binade's steps."""
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    exponent = max(exponent, 1 - format.bias) if size else 1 - format.bias
    first = (exponent + format.bias - 1) * 2**format.mantissa_bits
    return first, size / Fraction(2) ** (exponent - format.mantissa_bits)


@cache
def widen(profile, src, dst, code, scale=127):
    negative, size = decode(src, code)
    if size is NAN or scale == 255:
        return 0xFFC00000 if profile.startswith("gfx1200") and dst is F32 else NAN
    if size is INF:
        return _signed(dst, negative, dst.top + 1)
    first, steps = _steps(dst, size * Fraction(2) ** (scale - 127))
    result = first + round(steps)
    if result > dst.top and profile.endswith("-fp16-ovfl") and dst is not F32:
        return UNSPECIFIED
    return _signed(dst, negative, min(result, dst.top + 1))


def _too_large(profile, dst, negative):
    if dst.width < 8 or profile.endswith("-fp16-ovfl"):
        return _signed(dst, negative, dst.top)
    if not dst.signed:
        return NAN
    # The code after the maximum is Inf in bf8 and NaN in fp8. Either keeps the sign.
    return 0x80 if dst.nan == "negative_zero" else _signed(dst, negative, dst.top + 1)


def _narrowed_nan(profile, dst):
    if dst.width < 8:
        return UNSPECIFIED
    if dst.nan == "negative_zero":
        return 0x80
    if profile.startswith("gfx1200"):
        return 0xFE if dst.inf else 0xFF
    return NAN


@cache
def narrow(profile, src, dst, code, scale=127, seed=None):
    negative, size = decode(src, code)
    if scale == 255:
        return UNSPECIFIED
    if size is NAN:
        return _narrowed_nan(profile, dst)
    if negative and not dst.signed:
        return UNSPECIFIED
    if size is INF:
        if profile.startswith("gfx12") and profile.endswith("-fp16-ovfl"):
            return UNSPECIFIED
        return _too_large(profile, dst, negative)

    def finish(steps):
        if first + steps > dst.top:
            return _too_large(profile, dst, negative)
        return _signed(dst, negative, first + steps)

    first, steps = _steps(dst, size / Fraction(2) ** (scale - 127))
    if seed is None:
        return finish(round(steps))
    subnormal = steps < 2**dst.mantissa_bits
    if subnormal and steps.denominator != 1 and not profile.startswith("gfx1200"):
        return frozenset((finish(int(steps)), finish(int(steps) + 1)))
    dropped = 23 - dst.mantissa_bits
    return finish((int(steps * 2**dropped) + (seed >> (32 - dropped))) >> dropped)


def truncf(profile, src, dst, code, seed=None):
    """arith.truncf, the only operation that `saturate-fp8-truncf` puts a clamp before."""
    number = decode(src, code)
    clamps = profile.endswith("-saturate") and isinstance(number.size, Fraction)
    if clamps and number.size > value(dst, dst.top):
        return _signed(dst, number.negative, dst.top)
    return narrow(profile, src, dst, code, 127, seed)


@dataclass
class Instruction:
    """One instruction. Each choice that hardware could get wrong is a method of its own."""

    op: str
    src: Format
    dst: Format
    profile: str
    index: int

    @property
    def count(self):
        return COUNTS[self.op]

    @property
    def widens(self):
        return self.src.width <= 8

    @property
    def across_wave(self):
        return self.widens and self.count in (8, 16)

    def place(self, element):
        """Where an element lies in the register of narrow codes."""
        if self.op == "amdgpu.scaled_ext_fp8.f16":
            return self.index % 4
        return element + (self.count * self.index if self.count <= 2 else 0)

    def destination(self, element):
        if self.op == "amdgpu.scaled_ext_fp8.f16":
            return self.index // 4
        return element if self.widens else self.place(element)

    def source(self, x, element):
        if self.widens:
            return field(x, self.src.width, self.place(element))
        if self.op == "amdgpu.packed_scaled_trunc32" and self.src is F32:
            return field(x, 32, element // 2 + 16 * (element % 2))
        return field(x, self.src.width, element)

    def scale_source(self, lane):
        """The lane and the byte that a lane's scale comes from."""
        base, low, high = (SELECT_8 if self.src.width == 8 else SELECT_4_AND_6)[self.index]
        return base + lane % 16, low if lane < 16 else high

    def scale(self, scales, row):
        if scales is None:
            return 127
        if not self.across_wave:
            exponent = (scales[row] >> 23) % 256
            # Nothing is known of any other scale, as of a NaN, which has the exponent 255.
            if self.profile.startswith("gfx1250") and scales[row] != (exponent << 23 or 1 << 22):
                return 255
            return exponent
        lane, byte = self.scale_source(row % WAVE)
        return field(scales[row - row % WAVE + lane], 8, byte)

    def convert(self, code, scale, seed):
        if self.widens:
            return widen(self.profile, self.src, self.dst, code, scale)
        answer = narrow(self.profile, self.src, self.dst, code, scale, seed)
        if self.op.endswith(".f16") and self.profile.endswith("-fp16-ovfl"):
            # These may ignore the mode bit, so there is no answer wherever it matters.
            plain = narrow("gfx1250", self.src, self.dst, code, scale, seed)
            return answer if answer == plain else UNSPECIFIED
        return answer

    def kept(self, old):
        return [field(old, self.dst.width, place) for place in range(32 // self.dst.width)]

    def lane(self, row, x, scale=None, seed=None, old=None):
        """The elements of one row's destination. Each operand is a list of registers."""
        results = [None] * self.count if old is None else self.kept(old[row])
        exponent = self.scale(scale, row)
        random = None if seed is None else seed[row]
        for element in range(self.count):
            answer = self.convert(self.source(x[row], element), exponent, random)
            results[self.destination(element)] = answer
            random = None if seed is None else next_seed(random)
        return results

    def run(self, x, **operands):
        return [self.lane(row, x, **operands) for row in range(len(x))]


def registers(column):
    """Each row of an array of words, as one integer."""
    rows = np.ascontiguousarray(column, "<u4").reshape(len(column), -1)
    return [int.from_bytes(row.tobytes(), "little") for row in rows]


def register_of(format, answers):
    """A register that holds one allowed code for each answer."""
    nan = 0x80 if format.nan == "negative_zero" else format.sign - 1 if format.signed else 0xFF
    codes = [
        max(each) if isinstance(each, frozenset) else {NAN: nan, UNSPECIFIED: 1}.get(each, each)
        for each in answers
    ]
    return sum(code << (format.width * place) for place, code in enumerate(codes))


def backend_of(kind):
    """A backend that runs `kind`: Instruction, or a subclass with a fault."""

    @cache  # Replays repeat rows.
    def wave(key, names, columns):
        instruction = kind(*key)
        rows = instruction.run(**dict(zip(names, columns, strict=True)))
        size = -(-instruction.dst.width * len(rows[0]) // 32) * 4
        return b"".join(register_of(instruction.dst, row).to_bytes(size, "little") for row in rows)

    def backend(case, x, **operands):
        if case.op not in COUNTS:
            raise NotImplementedError
        operands["x"] = x
        key = (case.op, FORMATS[case.src], FORMATS[case.dst], case.profile, case.index)
        step = WAVE if kind(*key).across_wave else 1
        columns = [tuple(registers(column)) for column in operands.values()]
        content = b"".join(
            wave(key, tuple(operands), tuple(column[row : row + step] for column in columns))
            for row in range(0, len(columns[0]), step)
        )
        words = np.frombuffer(content, "<u4").astype(np.uint32).reshape(len(columns[0]), -1)
        return words[:, 0] if words.shape[1] == 1 else words

    return backend
