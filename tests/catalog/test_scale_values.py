"""Scales that are written as plain numbers."""

import numpy as np
import pytest

from fpconform import InputError, expected

BLOCK = np.linspace(-3, 3, 16, dtype=np.float32)


def encoded(tensor_scale):
    return expected("nvfp4.encode", "f32", "e2m1", BLOCK, tensor_scale=tensor_scale).bits.tolist()


def widened(scale, scale_format=None):
    want = expected("scaling_extf", "e2m1", "f32", 2, scale=scale, scale_format=scale_format)
    return want.bits.view(np.float32).tolist()


@pytest.mark.parametrize("value", [1.0, 0.001, np.float64(0.001), [0.5, 0.001]])
def test_a_python_float_is_its_value(value):
    assert encoded(value) == encoded(np.float32(value))


def test_raw_bits_stay_raw_bits():
    assert encoded(0x3F800000) == encoded(1.0)
    assert encoded(np.uint32(1)) == encoded(2.0**-149)
    assert encoded([1, 0x3F800000]) == encoded([2.0**-149, 1.0])
    assert widened(0x00400000, "f32") == widened(0) == 2.0**-127
    assert widened(129) == widened(4.0) == widened(4.0, "f32") == 4


@pytest.mark.parametrize("value", [1, [1, 0], np.array(1), [np.int64(1)]])
def test_a_small_integer_gets_both_readings(value):
    both = r"for the value 1, pass 1\.0; for raw bits, which mean 1e-45, pass numpy.uint32\(1\)"
    with pytest.raises(InputError, match=f"tensor_scale .*{both}"):
        encoded(value)
    with pytest.raises(InputError, match=both):
        widened(value, "f32")


@pytest.mark.parametrize(
    ("scale", "scale_format", "message"),
    [
        (3.0, None, "no value of f8E8M0FNU"),
        (0.0, None, "no value of f8E8M0FNU"),
        (1e99, "f32", "no value of f32"),
        (1e-99, "f32", "no value of f32"),
        ([1, 2.0], "f32", "mixes floats"),
        ([1, np.float64(2)], "f32", "mixes floats"),
        (np.ones(2), "f32", "array of float64"),
    ],
)
def test_a_scale_that_its_format_cannot_hold_is_refused(scale, scale_format, message):
    with pytest.raises(InputError, match=message):
        widened(scale, scale_format)
