"""Answers that can be read in the standards, with no second model in between."""

import ml_dtypes
import numpy as np
import pytest

from fpconform import Match, expected

INF, NAN = float("inf"), float("nan")


def told(want):
    return int(want.bits) if want.match == Match.EXACT else Match(int(want.match)).name


@pytest.mark.parametrize(
    ("value", "dst", "plain", "saturating"),
    [
        (448, "f8E4M3FN", 0x7E, 0x7E),
        (464, "f8E4M3FN", 0x7E, 0x7E),  # A tie, which rounds down before overflow is tested.
        (465, "f8E4M3FN", "ANY_NAN", 0x7E),
        (-INF, "f8E4M3FN", "ANY_NAN", 0xFE),
        (NAN, "f8E4M3FN", "ANY_NAN", "ANY_NAN"),
        (2**-9, "f8E4M3FN", 0x01, 0x01),
        (-(2**-10), "f8E4M3FN", 0x80, 0x80),
        (61439, "f8E5M2", 0x7B, 0x7B),
        (61440, "f8E5M2", 0x7C, 0x7B),  # A tie, which rounds up.
        (-INF, "f8E5M2", 0xFC, 0xFB),
        (256, "f8E4M3FNUZ", "ANY_NAN", 0x7F),
        (-0.0, "f8E4M3FNUZ", 0x00, 0x00),
        (-(2**-20), "f8E5M2FNUZ", 0x00, 0x00),
        (0.25, "f4E2M1FN", 0x0, 0x0),
        (-0.26, "f4E2M1FN", 0x9, 0x9),
        (5, "f4E2M1FN", 0x6, 0x6),
        (-INF, "f4E2M1FN", 0xF, 0xF),
        (NAN, "f4E2M1FN", "UNSPECIFIED", "UNSPECIFIED"),
        (100, "f6E2M3FN", 0x1F, 0x1F),
        (2**-127, "f8E8M0FNU", 0x00, 0x00),
        (1, "f8E8M0FNU", 0x7F, 0x7F),
        (3, "f8E8M0FNU", "UNSPECIFIED", "UNSPECIFIED"),
        (0, "f8E8M0FNU", "UNSPECIFIED", "UNSPECIFIED"),
        (-1, "f8E8M0FNU", "UNSPECIFIED", "UNSPECIFIED"),
    ],
)
def test_ocp_narrowing(value, dst, plain, saturating):
    assert told(expected("truncf", "f32", dst, np.float32(value))) == plain
    assert told(expected("truncf", "f32", dst, np.float32(value), profile="ocp-sat")) == saturating


@pytest.mark.parametrize(
    ("src", "code", "value"),
    [
        ("f4E2M1FN", 0x7, 6),
        ("f6E2M3FN", 0x1F, 7.5),
        ("f6E3M2FN", 0x1F, 28),
        ("f8E5M2", 0x7B, 57344),
        ("f8E4M3", 0x77, 240),
        ("f8E3M4", 0x6F, 15.5),
        ("f8E4M3FN", 0x7E, 448),
        ("f8E5M2FNUZ", 0x7F, 57344),
        ("f8E4M3FNUZ", 0x7F, 240),
        ("f8E4M3B11FNUZ", 0x7F, 30),
        ("f8E8M0FNU", 0xFE, 2**127),
        ("f8E8M0FNU", 0x00, 2**-127),
    ],
)
def test_ends_of_each_range(src, code, value):
    assert told(expected("extf", src, "f32", code)) == np.float32(value).view(np.uint32)


def test_f64_is_rounded_once():
    just_past_a_tie = np.nextafter(1.0625, 2)
    assert told(expected("truncf", "f64", "f8E4M3FN", just_past_a_tie)) == 0x39


def test_overflow_toward_zero_stops_at_the_maximum():
    x = np.float32([1e9, -1e9, INF])
    answers = {"toward_zero": [0x7B, 0xFB], "upward": [0x7C, 0xFB], "downward": [0x7B, 0xFC]}
    for rounding, bits in answers.items():
        assert expected("truncf", "f32", "e5m2", x, rounding=rounding).bits.tolist() == [
            *bits,
            0x7C,
        ]


@pytest.mark.parametrize(
    ("value", "scale", "dst", "ocp", "mlir"),
    [
        (0.5, 127 + 16, "f16", 0x7800, 0x7C00),  # MLIR's recipe makes the scale Inf.
        (0, 127 + 16, "f16", 0x0000, "ANY_NAN"),
        (4, 127 - 26, "f16", 0x0001, 0x0000),
        (1, 0, "f32", 0x00400000, 0x00400000),
        (0, 255, "f32", "ANY_NAN", "ANY_NAN"),
        (2, 254, "f32", "UNSPECIFIED", 0x7F800000),
        (2, 254, "f64", "UNSPECIFIED", (1023 + 128) << 52),
    ],
)
def test_scaled_widening(value, scale, dst, ocp, mlir):
    x = ml_dtypes.float4_e2m1fn(value)
    assert told(expected("scaling_extf", "e2m1", dst, x, scale=scale)) == ocp
    assert told(expected("scaling_extf", "e2m1", dst, x, scale=scale, profile="mlir")) == mlir


def test_scaled_narrowing_divides():
    assert told(expected("scaling_truncf", "f32", "e2m1", np.float32(24), scale=127 + 3)) == 0x5
