"""Casts from and to integers against the naive model, and in step tables."""

from fractions import Fraction
from itertools import product
from math import floor

import numpy as np
import pytest

import fpconform
import naive
from fpconform.catalog.registry import find_case
from fpconform.model.steps import step_table
from model.probes import every_code, grid, in_naive_terms, named, seeded
from model.test_flags import flags
from naive import INF, NAN, NARROW, ROUNDINGS, UNSPECIFIED, Number, chip
from naive.chip import TO_WHOLE
from support import fpconform as command
from support import one_in, refusal
from support.profiles import profile_file

WIDTHS = (8, 16, 32)
pairs = pytest.mark.parametrize(("narrow", "bits"), one_in(5, product(NARROW, WIDTHS)), ids=named)


def to_integer(narrow, code, bits, signed, rounding):
    negative, size = naive.decode(narrow, code)
    if size in (NAN, INF):
        return UNSPECIFIED
    whole = TO_WHOLE[rounding](-size if negative else size)
    held = range(-(2 ** (bits - 1)), 2 ** (bits - 1)) if signed else range(2**bits)
    return whole % 2**bits if whole in held else UNSPECIFIED


def from_integer(narrow, code, bits, signed, profile, rounding):
    whole = code - 2**bits if signed and code >= 2 ** (bits - 1) else code
    return naive.encode(narrow, Number(whole < 0, Fraction(abs(whole))), profile, rounding)


@pairs
def test_to_integers(narrow, bits):
    x = every_code(narrow)
    for op, rounding in product(("fptosi", "fptoui"), ROUNDINGS):
        want = fpconform.expected(op, narrow.name, f"i{bits}", x, rounding=rounding)
        theirs = [to_integer(narrow, each, bits, op == "fptosi", rounding) for each in x.tolist()]
        assert in_naive_terms(None, want) == theirs, (op, rounding)


@pairs
def test_from_integers(narrow, bits):
    random = seeded(narrow.name, bits)
    points = [floor(each) for each in grid(narrow)] + [0, 2 ** (bits - 1)]
    near = {sign * (each + step) for each in points for step in (-1, 0, 1) for sign in (1, -1)}
    x = sorted({each % 2**bits for each in near} | {*random.integers(2**bits, size=50).tolist()})
    for op, profile, rounding in product(("sitofp", "uitofp"), ("ocp-sat", "ml_dtypes"), ROUNDINGS):
        want = fpconform.expected(
            op, f"i{bits}", narrow.name, x, profile=profile, rounding=rounding
        )
        theirs = [from_integer(narrow, each, bits, op == "sitofp", profile, rounding) for each in x]
        assert in_naive_terms(narrow, want) == theirs, (op, profile, rounding)


FLAG_SWITCHES = [
    {},
    {"integer_inexact": False, "out_of_range_flags": "overflow", "subnormal_flag": "used"},
    {"out_of_range_flags": "none", "subnormal_flag": "always", "invalid_nans": "none"},
    {"flush_inputs": True, "subnormal_flag": "always"},
    {"raises_flags": False, "subnormal_flag": "always"},
]


@pairs
def test_flags_of_casts_to_integers(tmp_path, narrow, bits):
    x, half = every_code(narrow), 2 ** (bits - 1)
    ranges = {"fptosi": range(-half, half), "fptoui": range(2 * half)}
    for switches, op, rounding in product(FLAG_SWITCHES, ranges, ROUNDINGS):
        options = {"profile": profile_file(tmp_path, narrow.name, switches), "rounding": rounding}
        theirs = [
            chip.integer_flags(narrow, code, ranges[op], rounding, switches) for code in x.tolist()
        ]
        assert flags(op, narrow.name, f"i{bits}", x, **options) == theirs, (op, rounding, switches)


@pytest.mark.parametrize("narrow", one_in(3, [kind for kind in NARROW if kind.signed]), ids=named)
def test_flags_of_casts_from_integers(tmp_path, narrow):
    near = {floor(size) + step for size in grid(narrow) for step in (-1, 0, 1)} | {2**31}
    x = sorted({sign * whole % 2**32 for whole in near for sign in (1, -1)})
    profile = profile_file(tmp_path, narrow.name, {"subnormal_flag": "always"})
    for op, rounding in product(("sitofp", "uitofp"), ROUNDINGS):
        wholes = [code - 2**32 * (op == "sitofp" and code >= 2**31) for code in x]
        numbers = [Number(whole < 0, Fraction(abs(whole))) for whole in wholes]
        theirs = [chip.rounding_flags(narrow, number, rounding, {}) for number in numbers]
        assert flags(op, "i32", narrow.name, x, profile=profile, rounding=rounding) == theirs


@pytest.mark.parametrize("op", ["sitofp", "uitofp", "sitofp.flags"])
@pytest.mark.parametrize("narrow", one_in(3, NARROW), ids=named)
def test_steps_hold_every_answer_and_their_ends_are_among_the_inputs(op, narrow):
    for bits in (16, 32):
        conversion = find_case(op, f"i{bits}", narrow.name).conversion
        table = step_table(conversion)
        small = np.arange(-(1 << 15), 1 << 15)
        x = np.append(small, seeded(op).integers(1 << bits, size=999)).astype(f"u{bits // 8}")
        steps, want = np.searchsorted(table.last, x), conversion(x)
        assert np.array_equal(table.answer.bits[steps], want.bits)
        assert np.array_equal(table.answer.match[steps], want.match)
        ((_, operands, _),) = fpconform.tables(op=op, src=f"i{bits}", dst=narrow.name)
        assert np.isin(np.append(table.first, table.last), operands["x"]).all()


def test_signed_arrays_are_bits_and_an_integer_is_never_flushed(tmp_path):
    profile = profile_file(tmp_path, "e4m3fn", {"flush_inputs": True})
    want = fpconform.expected("sitofp", "i8", "e4m3fn", np.int8([-128, 1]), profile=profile)
    assert want.bits.tolist() == [0xF0, 0x38]
    assert fpconform.expected("fptosi", "e2m1", "i32", [0xB]).accepts(np.int32([-1])).all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("extf", "e2m1", "i32", "1"), "extf does not convert f4E2M1FN to i32"),
        (("sitofp", "f32", "e2m1", "1"), "sitofp does not convert f32"),
        (("sitofp", "i8", "e2m1", "128"), "128 is not a whole number that i8 holds"),
        (("uitofp", "i8", "e2m1", "-1"), "-1 is not a whole number that u8 holds"),
        (("sitofp", "i8", "e2m1", "1.5"), "1.5 is not a whole number"),
        (("sitofp", "i8", "e2m1", "nan"), "nan is not a whole number"),
    ],
)
def test_bad_input_is_refused(words, message):
    assert message in refusal("explain", *words)


@pytest.mark.parametrize(
    ("value", "rounding", "result"),
    [
        ("-1.5", "-1.5 is out of the range of u8", "0x10 (invalid)"),
        ("-0.5", "toward_zero takes 0", "0x01 (inexact)"),
    ],
)
def test_flags_are_explained_by_the_integer(value, rounding, result):
    text = command("explain", "fptoui.flags", "e4m3fn", "i8", "--", value).stdout
    assert f"rounding    {rounding}\n" in text
    assert f"result      {result}\n" in text
