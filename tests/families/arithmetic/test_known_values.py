"""Answers that can be worked out on paper."""

from math import inf, nan

import numpy as np
import pytest

import fpconform
import naive
from model.probes import DTYPES, floats, in_naive_terms
from naive import FORMATS, UNSPECIFIED
from naive.arithmetic import DIVIDE_BY_ZERO
from naive.chip import INEXACT, INVALID, OVERFLOW, UNDERFLOW
from support.profiles import profile_file

E2M1, E5M2, E4M3, FNUZ, E8M0 = "f4E2M1FN", "f8E5M2", "f8E4M3FN", "f8E4M3FNUZ", "f8E8M0FNU"
NEAREST = "nearest_even"


def answer(op, src, codes, **options):
    operands = {name: [code] for name, code in zip("xyz", codes, strict=False)}
    return fpconform.expected(op, src, src, **operands, **options)


def encoded(src, values):
    codes = np.array(values, DTYPES[src]).view(np.uint8)
    assert np.array_equal(floats(FORMATS[src], codes), values, equal_nan=True)
    return codes.tolist()


def allowed(op, src, values, **options):
    """The values that are right, as text, which tells the zeros apart."""
    want = answer(op, src, encoded(src, values), **options)
    codes = np.arange(2 ** FORMATS[src].width, dtype=np.uint8)
    right = [code for code in codes if want.accepts(code[None]).all()]
    return {f"{each:g}" for each in floats(FORMATS[src], np.array(right))} - {"-nan"}


def test_an_addend_that_f32_would_lose_breaks_a_tie():
    want = answer("fma", E5M2, [0x1E, 0x7A, 0x01])
    assert in_naive_terms(FORMATS[E5M2], want) == [0x5D]


@pytest.mark.parametrize(
    ("op", "src", "values", "rounding", "right"),
    [
        ("addf", E4M3, [24, 0.4375], "upward", {"26"}),
        ("addf", E4M3, [24, 0.4375], NEAREST, {"24"}),
        ("subf", E4M3, [3, 3], "downward", {"-0"}),
        ("subf", E4M3, [3, 3], "upward", {"0"}),
        ("subf", FNUZ, [3, 3], "downward", {"0"}),
        ("addf", E4M3, [0, 0], "downward", {"0"}),
        ("addf", E4M3, [-0.0, -0.0], NEAREST, {"-0"}),
        ("fma", E4M3, [448, 2, -448], NEAREST, {"448"}),
        ("remf", E2M1, [-1, 1.5], NEAREST, {"-1"}),
        ("remf", E2M1, [-3, 1.5], NEAREST, {"-0"}),
        ("sqrt", E5M2, [-0.0], NEAREST, {"-0"}),
        ("rsqrt", E5M2, [-0.0], NEAREST, {"-inf"}),
        ("exp2", E5M2, [-2], NEAREST, {"0.25"}),
        ("log2", E5M2, [8], NEAREST, {"3"}),
        ("tanh", E5M2, [20], NEAREST, {"1", "0.875"}),
        ("tanh", E5M2, [inf], NEAREST, {"1"}),
        ("exp", E5M2, [20], NEAREST, {"inf"}),
        ("minimumf", E5M2, [0, -0.0], NEAREST, {"-0"}),
        ("minnumf", E5M2, [0, -0.0], NEAREST, {"0", "-0"}),
    ],
)
def test_known_results(op, src, values, rounding, right):
    assert allowed(op, src, values, rounding=rounding) == right


@pytest.mark.parametrize(
    ("op", "src", "values", "flags"),
    [
        ("divf", E5M2, [1, 0], DIVIDE_BY_ZERO),
        ("divf", E4M3, [1, 0], DIVIDE_BY_ZERO),
        ("divf", E5M2, [inf, 0], 0),
        ("divf", E5M2, [0, 0], INVALID),
        ("remf", E5M2, [1, 0], INVALID),
        ("addf", E5M2, [nan, 1], 0),
        ("mulf", E4M3, [448, 2], OVERFLOW | INEXACT),
        ("mulf", E4M3, [2**-9, 0.5], UNDERFLOW | INEXACT),
        ("mulf", E4M3, [2**-8, 0.5], 0),
        ("fma", E5M2, [0, inf, 1], INVALID),
        ("fma", E5M2, [0, inf, nan], UNSPECIFIED),
    ],
)
def test_known_flags(op, src, values, flags):
    want = answer(f"{op}.flags", src, encoded(src, values))
    assert (UNSPECIFIED if want.match[0] else want.bits[0]) == flags


def test_only_a_product_that_f32_loses_may_count_as_zero_in_e8m0():
    assert allowed("mulf", E8M0, [2**-127, 2**-22], profile="ml_dtypes") == {"5.87747e-39"}
    assert allowed("mulf", E8M0, [2**-127, 2**-23], profile="ml_dtypes") == {"5.87747e-39", "nan"}


def test_a_zero_of_either_sign_rules_out_no_other_allowed_answer(tmp_path):
    switches = {"signed_zero": "either", "flush_inputs": True}
    profile = profile_file(tmp_path, E5M2, switches)
    assert allowed("absf", E5M2, [-0.0], profile=profile) == {"0", "-0"}
    assert answer("absf", E5M2, [0x81], profile=profile).accepts(np.uint8([0x01])).all()
    assert answer("minnumf", E5M2, [0x00, 0x7D], profile=profile).accepts(np.uint8([0x7E])).all()


def test_p3109_divides_by_zero_into_nan_and_has_one_answer_for_a_function():
    src = naive.Format("binary8p4se", 4, 3, 8, inf=True, nan="negative_zero")
    assert in_naive_terms(src, answer("divf", src.name, [0x40, 0x00])) == [naive.NAN]
    assert in_naive_terms(src, answer("exp", src.name, [0x40])) == [0x4B]  # e is nearest 2.75.
