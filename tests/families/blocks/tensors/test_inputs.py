"""The calls of tensor operations hold what real kernels get wrong."""

from functools import cache

import numpy as np
import pytest

import fpconform
from fpconform import Match
from zoo.tensors import BF16

RECIPES = {"mx.even": "e2m1", "nvfp4": "e2m1", "fp8.1x128": "e4m3fn", "fp8.128x128": "e5m2"}


@cache
def calls(recipe, dst=None):
    found = fpconform.tables(op=f"tensor.quantize.{recipe}", src="bf16", dst=dst or RECIPES[recipe])
    return [(operands, want) for _, operands, want in found]


def shapes(m=1, k=1):
    every = [operands["x"].shape for operands, _ in calls("mx.even")]
    return [shape for shape in every if shape[0] % m == 0 and shape[1] % k == 0]


@pytest.mark.parametrize("m", [1, 16, 32, 64, 128])
@pytest.mark.parametrize("k", [1, 32, 128])
def test_any_multiples_leave_a_large_oblong_shape_and_a_low_one(m, k):
    assert any(256 < rows < columns for rows, columns in shapes(m, k))
    assert min(rows for rows, _ in shapes(m, k)) == m


def test_some_shapes_end_in_a_short_block_past_two_tiles():
    assert any(min(shape) > 256 and shape[1] % 16 and shape[0] % 128 for shape in shapes())


@pytest.mark.parametrize("recipe", RECIPES)
def test_neighbouring_blocks_have_different_scales(recipe):
    _, want = calls(recipe)[0]
    scales, is_zero = want.bits[1], want.bits[1] == 0
    assert ((scales[1:] != scales[:-1]) | is_zero[1:]).all()
    assert ((scales[:, 1:] != scales[:, :-1]) | is_zero[:, 1:]).all()


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_first_call_is_like_a_weight_and_every_result_has_an_answer(recipe):
    operands, want = calls(recipe)[0]
    x = operands["x"].view(BF16).astype(np.float32)
    largest = x[np.arange(len(x)), abs(x).argmax(axis=1)]
    assert set(np.sign(largest)) == {-1, 0, 1}
    assert 1e-3 < np.median(abs(x)) < 0.1
    assert all((match != Match.UNSPECIFIED).all() for match in want.match)


def test_maxima_and_tensor_scales_have_many_mantissas():
    tensor_scales = {int(operands["tensor_scale"][0, 0]) & 0xFFFF for operands, _ in calls("nvfp4")}
    maxima = {
        int((operands["x"] & 0x7FFF).max()) & 0x7F for operands, _ in calls("fp8.tensor", "e5m2")
    }
    assert min(len(tensor_scales), len(maxima)) > 12


def test_fp8s_inputs_reach_every_code():
    codes = np.concatenate([want.bits[0].ravel() for _, want in calls("fp8.1x128")])
    assert set(codes.tolist()) == set(range(256)) - {0x7F, 0xFF}


@pytest.mark.parametrize("op", ["tensor.quantize.fp8.row", "tensor.quantize.mx.floor"])
def test_nan_is_an_input_only_where_the_profile_has_an_answer(op):
    def has_nan(**profile):
        found = fpconform.tables(op=op, src="f32", dst="e5m2", suite="edges", **profile)
        return any(np.isnan(operands["x"].view(np.float32)).any() for _, operands, _ in found)

    assert has_nan(profile="torchao")
    assert not has_nan()
