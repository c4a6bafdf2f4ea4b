"""Inputs and comparisons for the model's tests, made with the naive model alone."""

import zlib
from functools import cache

import ml_dtypes
import numpy as np

import fpconform
import naive
from fpconform import Match

DTYPES = {
    format.name: np.dtype(getattr(ml_dtypes, f"float{format.width}_{format.name[2:].lower()}"))
    for format in naive.NARROW
} | {
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
}


def named(parameter):
    """A pytest id."""
    return getattr(parameter, "name", None)


def seeded(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def unsigned(format):
    return np.min_scalar_type(2**format.width - 1)


def every_code(format):
    return np.arange(2**format.width, dtype=unsigned(format))


def random_codes(format, random, count):
    return random.integers(2**format.width, size=count, dtype=unsigned(format))


def both_signs(format, magnitudes):
    return {magnitude + sign for magnitude in magnitudes for sign in (0, format.sign)}


def specials(wide):
    """Zero, the ends of the subnormal and normal ranges, Inf, and signalling and quiet NaNs."""
    normal, inf = 2**wide.mantissa_bits, wide.top + 1
    ends = [0, 1, normal - 1, normal, wide.top]
    return both_signs(wide, [*ends, inf, inf + 1, inf + normal // 2, wide.sign - 1])


@cache
def grid(format, binades_past=0):
    """Values and midpoints in turn, up to the first value past the largest and some binades on."""
    last = format.top + 1 + binades_past * 2**format.mantissa_bits
    values = [naive.value(format, code) for code in range(last + 1)]
    return [(values[half // 2] + values[(half + 1) // 2]) / 2 for half in range(2 * last + 1)]


def around(source, sizes):
    """The source's last code at or below each size, and its finite neighbours, with both signs."""
    codes = [min(naive.locate(source, size)[0], source.top) for size in sizes]
    near = {code + step for code in codes for step in (-1, 0, 1)}
    return both_signs(source, [code for code in near if 0 <= code <= source.top])


@cache
def boundary_inputs(source, target):
    """Every boundary of a narrowing, the specials, and random inputs in and out of range."""
    random = seeded(source.name, target.name)
    codes = around(source, grid(target, 1)) | specials(source)
    low, high = (min(naive.locate(source, grid(target)[end])[0], source.top) for end in (1, -1))
    codes |= both_signs(source, random.integers(low, high, 50).tolist())
    codes |= set(random_codes(source, random, 50).tolist())
    return np.array(sorted(codes), unsigned(source))


def floats(format, codes):
    """The naive model's values of some codes, as float64, which holds them all."""
    numbers = [naive.decode(format, code) for code in codes.tolist()]
    return np.array([-float(size) if negative else float(size) for negative, size in numbers])


def canonical_nan(format):
    quiet = format.top + 1 + 2**format.mantissa_bits // 2
    return {"ieee": quiet, "all_ones": format.sign - 1, "negative_zero": format.sign}[format.nan]


def in_naive_terms(target, want):
    """`expected`'s answers as the naive model gives them, once their filler bits are checked."""
    either = want.match == Match.EITHER
    within = want.match == Match.WITHIN
    assert not want.other[~either & ~within].any()
    answers, ends = want.bits.astype(object), (want.bits, want.other)
    for match, word in ((Match.UNSPECIFIED, naive.UNSPECIFIED), (Match.ANY_NAN, naive.NAN)):
        if (rows := want.match == match).any():
            assert (want.bits[rows] == (canonical_nan(target) if word is naive.NAN else 0)).all()
            answers[rows] = word
    for row in np.flatnonzero(either):
        other = int(want.other[row])
        is_nan = naive.decode(target, other).size is naive.NAN
        answers[row] = frozenset((answers[row], naive.NAN if is_nan else other))
    for row in np.flatnonzero(within):
        answers[row] = naive.Range(*(naive.signed(target, int(each[row])) for each in ends))
    return answers.tolist()


def assert_equals_naive(op, src, dst, x, profile, rounding, scale=None, scale_format=naive.E8M0):
    operands = {} if scale is None else {"scale": scale, "scale_format": scale_format.name}
    if rounding == "stochastic":
        operands["seed"] = random_codes(naive.F32, seeded(src.name, dst.name), len(x))
    want = fpconform.expected(
        op, src.name, dst.name, x, profile=profile, rounding=rounding, **operands
    )
    rows = list(zip(x.tolist(), [None] * len(x) if scale is None else scale.tolist(), strict=True))
    theirs = [naive.answer(op, src, dst, x, profile, rounding, s, scale_format) for x, s in rows]
    ours = in_naive_terms(dst, want)
    assert rows
    if ours != theirs:
        wrong = [each for each in zip(rows, ours, theirs, strict=True) if each[1] != each[2]]
        raise AssertionError(
            f"{profile}, {rounding}: {len(wrong)} differ; ((x, scale), model, naive): {wrong[:5]}"
        )
