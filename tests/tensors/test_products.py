"""`adapt` on matrix products, and on weight-only kernels."""

import ml_dtypes
import numpy as np
import pytest

from fpconform import InputError, adapt, check_backend

MXFP4 = {"op": "mx.dot", "src": "e4m3fn", "src2": "e2m1", "dst": "bf16"}
FP8_BLOCKS = {"op": "fp8.dot.block", "src": "e4m3fn", "dst": "f32"}


def scaled(elements, scales, rows, block):
    spread = np.float64(scales).repeat(rows, axis=0).repeat(block, axis=1)
    return np.float64(elements) * spread[: len(elements), : elements.shape[1]]


def mxfp4(x, y, y_scale):
    with np.errstate(all="ignore"):
        return np.float32(np.float64(x) @ scaled(y, y_scale, 1, 32).T).astype(ml_dtypes.bfloat16)


def fp8_blocks(x, y, y_scale):
    with np.errstate(all="ignore"):
        return np.float32(np.float64(x) @ scaled(y, y_scale, 128, 128).T)


def checked(function, names, suite="edges", **keywords):
    return check_backend(adapt(function, **names, library="numpy", **keywords), suite=suite)


@pytest.mark.parametrize("layout", ["rows", "columns"])
def test_f32_scales_arrive_in_their_layout_on_every_route(layout):
    def kernel(x, scale, y, y_scale):
        if layout == "columns":
            scale, y_scale = scale.T, y_scale.T
        assert scale.dtype == y_scale.dtype == np.float32
        with np.errstate(all="ignore"):
            return fp8_blocks(scaled(x, scale, 1, 128), y, y_scale)

    report = checked(kernel, FP8_BLOCKS, scale_layout=layout)
    assert [case["status"] for case in report.cases] == ["pass"] * 3


def test_only_the_rows_that_the_activations_hold_exactly_are_judged():
    def case_of(wide):
        def kernel(x, y, y_scale):
            assert x.dtype.name == wide
            return mxfp4(x, y, y_scale)

        report = checked(kernel, MXFP4, activations=wide, routes="main")
        assert report, report
        return report.cases[0]

    narrow, whole = case_of("float16"), case_of("float32")
    assert 0 < narrow["checked"] < whole["checked"]
    assert narrow["checked"] + narrow["unspecified"] == whole["checked"] + whole["unspecified"]


@pytest.mark.slow
@pytest.mark.parametrize(("kernel", "names"), [(mxfp4, MXFP4), (fp8_blocks, FP8_BLOCKS)])
def test_a_weight_only_kernel_passes_and_fails_with_wrong_scales(kernel, names):
    def one_block_late(x, y, y_scale):
        return kernel(x, y, np.roll(y_scale, 1, axis=1))

    keywords = {"suite": "exhaustive", "routes": "main", "activations": "bf16"}
    assert checked(kernel, names, **keywords)
    assert checked(one_block_late, names, **keywords).exit_status == 1


@pytest.mark.parametrize(
    ("names", "wide", "message"),
    [
        (MXFP4, "e4m3fn", "f16, bf16 or f32"),
        ({"op": "truncf", "src": "f32", "dst": "e5m2"}, "bf16", "for products"),
        ({"op": "dot.accumulate", "src": "e5m2", "dst": "f32"}, None, "not dot.accumulate"),
    ],
)
def test_what_it_cannot_serve_is_refused(names, wide, message):
    with pytest.raises(InputError, match=message):
        adapt(mxfp4, **names, library="numpy", activations=wide)
