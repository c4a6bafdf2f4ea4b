"""`identify` on a weight that was quantised elsewhere."""

import re

import numpy as np
import pytest

from fpconform import InputError, identify
from model.probes import seeded
from zoo import tensors as zoo
from zoo.tensors import BF16, TILES

X = (seeded("weight").standard_t(4, (260, 416)) * 0.05).astype(BF16)
FLOOR = "tensor.quantize.mx.floor"


def pack(codes):
    return codes.view(np.uint8)[:, 0::2] << 4 | codes.view(np.uint8)[:, 1::2]


def test_it_finds_the_rule_the_packing_and_the_layout():
    codes, scales = zoo.mx(X)
    for data, stored, storage in (
        (codes, scales, (None, "rows")),
        (pack(codes), zoo.swizzle(scales), ("high_first", "swizzled")),
        (pack(codes), scales.T, ("high_first", "columns")),
    ):
        found = identify(X, data, stored, dst="e2m1")
        assert (found.matches, found.nearest) == ([FLOOR], FLOOR)
        assert (found.packing, found.scale_layout) == storage
        assert found


def test_square_scales_are_told_from_their_transpose():
    x = X[:13]
    codes, scales = zoo.mx(x)
    assert identify(x, codes, scales.T, dst="e2m1").scale_layout == "columns"


@pytest.mark.parametrize("recipe", TILES)
def test_it_finds_an_fp8_recipe(recipe):
    codes, scales = zoo.fp8_under(X, zoo.fp8_scales(X, TILES[recipe]), TILES[recipe])
    found = identify(X, codes, scales.squeeze(), dst="e4m3fn")
    assert found.matches == [f"tensor.quantize.fp8.{recipe}"]


def test_nvfp4_needs_its_tensor_scale_the_right_way_up():
    t = np.abs(X.astype(np.float32)).max() / np.float32(2688)
    codes, scales = zoo.nvfp4(X, t)
    assert identify(X, codes, scales, dst="e2m1", tensor_scale=float(t)).matches
    assert "tensor scale inverted" in identify(X, codes, scales, dst="e2m1", tensor_scale=1 / t)
    without = identify(X, codes, scales, dst="e2m1")
    assert not without
    assert "own maximum over 2688" in without


def test_an_inverted_tensor_scale_is_found_in_a_stack_of_weights():
    t = np.abs(X.astype(np.float32)).max() / np.float32(2688)
    stacked = (matrix.reshape(2, 130, -1) for matrix in (X, *zoo.nvfp4(X, t)))
    assert "tensor scale inverted" in identify(*stacked, dst="e2m1", tensor_scale=1 / t)


def test_the_nearest_recipe_comes_with_its_fault():
    found = identify(X, *zoo.rounds_ties_toward_zero(True, X), dst="e2m1")
    assert (found.matches, found.nearest) == ([], FLOOR)
    assert "ties round toward zero" in found


def test_one_wrong_element_is_no_match():
    codes, scales = zoo.mx(X)
    codes.view(np.uint8)[200, 300] ^= 4
    found = identify(X, codes, scales, dst="e2m1")
    assert not found
    assert "row 200, column 300" in found


def test_scales_in_bf16_are_read_and_need_a_profile(tmp_path):
    scales = zoo.fp8_scales(X, (1, 0)).astype(BF16)
    codes, _ = zoo.fp8_under(X, scales.astype(np.float32), (1, 0))
    assert "quantiser_steps" in identify(X, codes, scales, dst="e4m3fn")
    (profile := tmp_path / "half.toml").write_text('extends = "ocp"\nquantiser_steps = "bf16"')
    assert identify(X, codes, scales, dst="e4m3fn", profile=profile)


def test_it_says_when_several_fit():
    x = np.full((4, 64), 4, BF16)
    found = identify(x, *zoo.mx(x), dst="e2m1")
    assert len(found.matches) == 4
    assert found.startswith("Several")


@pytest.mark.parametrize("value", [0, 1e-5])
def test_a_tensor_that_shows_nothing_matches_nothing(value):
    x = np.full((4, 256), value, BF16)
    found = identify(x, np.zeros(x.shape, np.uint8), np.zeros((4, 1), np.float32), dst="e4m3fn")
    assert not found.matches
    assert "no specified answer" in found


def test_it_says_what_each_recipe_wants_when_no_shape_fits():
    found = identify(X, zoo.mx(X)[0], np.zeros((260, 7), np.uint8), dst="e2m1")
    assert (found.matches, found.nearest) == ([], None)
    assert all(shape in found for shape in ("(260, 7)", "(260, 13)", "(260, 26)"))


def test_torch_tensors_may_have_more_axes():
    torch = pytest.importorskip("torch")
    codes, scales = zoo.mx(X)
    x = torch.nn.Parameter(
        torch.from_numpy(X.view(np.int16)).view(torch.bfloat16).reshape(2, 130, -1)
    )
    data = torch.from_numpy(pack(codes)).view(torch.float4_e2m1fn_x2).reshape(2, 130, -1)
    stored = torch.from_numpy(scales).view(torch.float8_e8m0fnu).reshape(2, 130, -1)
    assert identify(x, data, stored, dst=torch.float4_e2m1fn_x2).matches == [FLOOR]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": X.view(np.uint16)}, "x is of uint16"),
        ({"x": X[:0]}, "at least one axis and one element"),
        ({"dst": "f16"}, "no recipe quantises"),
        ({"dst": "e4m3fn", "tensor_scale": 1.0}, "has a tensor_scale"),
        ({"tensor_scale": [1.0, 2.0]}, "one value"),
    ],
)
def test_bad_input_is_refused(changes, message):
    codes, scales = zoo.mx(X)
    with pytest.raises(InputError, match=message):
        identify(**{"x": X, "data": codes, "scales": scales, "dst": "e2m1"} | changes)


@pytest.mark.parametrize("recipe", ["tensor", "row", "128x128"])
def test_a_large_tensors_faults_are_sought_in_some_rows(recipe):
    x = np.tile(X, (6, 1))
    x[0, 0] = 9
    codes, scales = zoo.fp8_under(x, zoo.fp8_scales(x, TILES[recipe]), TILES[recipe])
    codes.view(np.uint8)[1400, 7] ^= 8
    found = identify(x, codes, scales, dst="e4m3fn")
    start = int(re.search(r"from row ([\d,]+)", found)[1].replace(",", ""))
    assert f"row {1400 - start}, column 7" in found
    assert "   1 wrong" in found


def test_a_few_judged_rows_make_no_match():
    x = X * BF16(2**-14)
    x[0] = X[0]
    found = identify(x, *zoo.fp8_under(x, zoo.fp8_scales(x, (1, 0)), (1, 0)), dst="e4m3fn")
    assert not found
    assert "least_amax" in found


def test_blocks_may_have_an_axis_and_padding_may_be_dirty():
    codes, scales = zoo.mx(X)
    dirty = zoo.swizzle(scales) + (zoo.swizzle(np.ones_like(scales)) == 0)
    assert identify(X, pack(codes).reshape(len(X), -1, 16), dirty, dst="e2m1").matches == [FLOOR]
