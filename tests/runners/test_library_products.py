"""Matrix products in torch, torchao, jax and onnxruntime, on the real packages."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from runners.available import answered, require
from support import check

pytestmark = pytest.mark.slow

E5M2_INF, E5M2_ONE, E5M2_MINUS_TWO = 0x7C, 0x3C, 0xC0


@cache
def report(backend):
    require(backend)
    _, cases = check(backend, "--op=*dot", "--suite=smoke", "--baseline=builtin", "-j1")
    return answered(cases)


@pytest.mark.parametrize(
    ("backend", "outcomes"),
    [
        ("torch", {("dot", "pass"): 2}),
        ("torchao", {("mx.dot", "pass"): 6, ("nvfp4.dot", "pass"): 1}),
        (
            "jax",
            {
                ("dot", "pass"): 5,
                ("dot", "known"): 1,
                ("mx.dot", "pass"): 6,
                ("nvfp4.dot", "pass"): 1,
            },
        ),
        ("onnxruntime", {("dot", "pass"): 4, ("dot", "known"): 4, ("mx.dot", "pass"): 4}),
    ],
)
def test_passes_with_its_baseline(backend, outcomes):
    assert Counter((each["op"], each["status"]) for each in report(backend)) == outcomes


def test_jax_cannot_compile_fp4_times_fp4():
    (case,) = [each for each in report("jax") if each["status"] == "known"]
    assert case["id"] == "dot-f4E2M1FN-f32-jax-nearest_even-y_f4E2M1FN"


def test_torchao_declines_only_one_row_of_fp4_on_the_right():
    declined = {
        each["id"].rpartition("_")[2]: list(each["declined_shapes"])
        for each in report("torchao")
        if each.get("declined_shapes")
    }
    assert declined == {"f4E2M1FN": ["33x1x96"]}


def test_torchao_cannot_multiply_by_one_row_of_its_own_fp4():
    require("torchao")
    import torch
    from torchao.prototype.mx_formats.mx_tensor import MXTensor

    one, two = (MXTensor.to_mx(torch.ones(rows, 64), torch.float4_e2m1fn_x2) for rows in (1, 2))
    assert torch.mm(one, two.t()).tolist() == [[64, 64]]
    with pytest.raises(AssertionError):
        torch.mm(two, one.t())


@pytest.mark.parametrize(
    ("opset", "y", "right", "optimised"),
    [(19, E5M2_MINUS_TWO, -2, 0), (24, E5M2_INF, np.inf, 57344)],
)
def test_it_is_onnxruntimes_optimiser_that_spoils_a_product(opset, y, right, optimised):
    require("onnxruntime")
    import onnxruntime

    from fpconform_runners.libraries.standalone import onnx as runner

    text = runner.DOT.format(x_type="float8e5m2", y_type="float8e5m2", opset=opset)
    model = runner.parser.parse_model(text)
    inputs = {"x": (np.uint8([[E5M2_ONE]]), "FLOAT8E5M2"), "y": (np.uint8([[y]]), "FLOAT8E5M2")}
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    sessions = onnxruntime.InferenceSession(model.SerializeToString(), settings), runner.load(model)
    got = [runner.run(each, (1, 1), "FLOAT", **inputs).view(np.float32).item() for each in sessions]
    assert got == [right, optimised]
