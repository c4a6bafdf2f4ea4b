"""The libraries' profiles, against rows taken from their documents or seen in their results."""

import numpy as np
import pytest

import fpconform
from fpconform import Match
from fpconform.catalog.registry import find_case
from fpconform.model.steps import step_table

E8M0, INF, NAN, OPEN = "f8E8M0FNU", np.inf, "NaN", "unspecified"
FP8 = ("f8E4M3FN", "f8E4M3FNUZ", "f8E5M2", "f8E5M2FNUZ")


def answer(profile, dst, value, rounding=None):
    x = np.array([value], np.float64).view(np.uint64)
    want = fpconform.expected("truncf", "f64", dst, x, profile=profile, rounding=rounding)
    return {Match.ANY_NAN: NAN, Match.UNSPECIFIED: OPEN}.get(want.match[0], want.bits[0])


@pytest.mark.parametrize(
    ("profile", "overflow", "infinity"),
    [
        ("onnx-19", [0xFE, 0xFF, 0xFB, 0xFF], [0xFE, NAN, 0xFB, NAN]),
        ("onnx-24", [0xFE, 0xFF, 0xFB, 0xFF], [0xFE, 0xFF, 0xFB, 0xFF]),
        ("onnx-19-nosat", [NAN, NAN, 0xFC, NAN], [NAN, NAN, 0xFC, NAN]),
        ("onnx-24-nosat", [NAN, NAN, 0xFC, NAN], [NAN, NAN, 0xFC, NAN]),
        ("torch", [0xFE, NAN, 0xFC, NAN], [0xFE, NAN, 0xFC, NAN]),
        ("torch-2.7", [NAN, NAN, 0xFC, NAN], [NAN, NAN, 0xFC, NAN]),
        ("jax", [NAN, NAN, 0xFC, NAN], [NAN, NAN, 0xFC, NAN]),
        ("cuda", [NAN, NAN, 0xFC, NAN], [NAN, NAN, 0xFC, NAN]),
        ("cuda-sat", [0xFE, 0xFF, 0xFB, 0xFF], [0xFE, 0xFF, 0xFB, 0xFF]),
    ],
)
def test_fp8_out_of_range(profile, overflow, infinity):
    assert [answer(profile, dst, -1e6) for dst in FP8] == overflow
    assert [answer(profile, dst, -INF) for dst in FP8] == infinity


@pytest.mark.parametrize(
    ("profile", "code"), [("jax", 0x8), ("cuda", 0x7), ("cuda-sat", 0x7), ("onnx-24", OPEN)]
)
def test_nan_into_fp4(profile, code):
    assert [answer(profile, "f4E2M1FN", each) for each in (np.nan, -np.nan)] == [code, code]


E8M0_INPUTS = (0.0, 0.9 * 2**-127, 1.25 * 2**-127, 3.0, -4.0, 1.25 * 2**127, 2.0**128, INF)


@pytest.mark.parametrize(
    ("profile", "rounding", "codes"),
    [
        ("torch", "nearest_even", [0, 0, 0, 0x81, 0x81, 0xFE, NAN, NAN]),
        ("jax", "nearest_even", [NAN, 0, 0, 0x81, NAN, 0xFE, NAN, NAN]),
        ("onnx-24", "upward", [0, 0, 1, 0x81, OPEN, 0xFE, 0xFE, 0xFE]),
        ("onnx-24", "nearest_even", [OPEN, OPEN, 0, 0x81, OPEN, OPEN, OPEN, OPEN]),
        ("onnx-24", "downward", [OPEN, OPEN, 0, 0x80, OPEN, OPEN, OPEN, OPEN]),
        ("onnx-24-nosat", "nearest_even", [NAN, NAN, 0, 0x81, OPEN, NAN, NAN, NAN]),
        ("onnx-24-nosat", "nearest_away", [NAN, NAN, 0, 0x81, OPEN, NAN, NAN, NAN]),
        ("onnx-24-nosat", "upward", [OPEN, OPEN, 1, 0x81, OPEN, OPEN, OPEN, OPEN]),
        ("onnx-24-nosat", "toward_zero", [OPEN, OPEN, 0, 0x80, OPEN, OPEN, OPEN, OPEN]),
        ("cuda", "upward", [0, 0, 1, 0x81, 0x81, NAN, NAN, NAN]),
        ("cuda", "toward_zero", [0, 0, 0, 0x80, 0x81, 0xFE, NAN, NAN]),
        ("cuda-sat", "upward", [0, 0, 1, 0x81, 0x81, 0xFE, 0xFE, 0xFE]),
        ("cuda-sat", "nearest_even", [0, 0, OPEN, OPEN, 0x81, OPEN, 0xFE, 0xFE]),
    ],
)
def test_into_e8m0(profile, rounding, codes):
    assert [answer(profile, E8M0, each, rounding) for each in E8M0_INPUTS] == codes


@pytest.mark.parametrize("rounding", ["nearest_even", "upward", "toward_zero"])
@pytest.mark.parametrize("profile", ["onnx-24", "onnx-24-nosat", "cuda"])
def test_step_tables_follow_the_limits_of_e8m0(profile, rounding):
    conversion = find_case("truncf", "bf16", E8M0, profile, rounding).conversion
    steps, want = step_table(conversion), conversion(np.arange(1 << 16, dtype=np.uint16))
    lengths = steps.last.astype(int) - steps.first + 1
    assert np.array_equal(np.repeat(steps.answer.bits, lengths), want.bits)
    assert np.array_equal(np.repeat(steps.answer.match, lengths), want.match)


def test_a_profile_file_sets_the_limits_of_e8m0(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'extends = "onnx-24-nosat"\ne8m0_limits = "always"\ne8m0_overflow_test = "ieee"'
    )
    assert answer(path, E8M0, 0.0, "downward") == NAN
    assert answer(path, E8M0, 2.0**200, "downward") == 0xFE
