"""Matrix products in torch, torchao, MLX, jax and onnxruntime, on the real packages."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from fpconform import check_backend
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
        ("mlx", {("mx.dot", "pass"): 2, ("nvfp4.dot", "pass"): 1}),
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


def in_edges(backend, op, **options):
    selection = {"suite": "edges", "src": "e5m2", "src2": "e4m3fn", "dst": "f32", "route": "main"}
    return check_backend(require(backend), op=op, **selection | options).cases


@pytest.mark.parametrize(
    ("backend", "statuses"),
    [
        ("torch", {"tensor": "pass", "row": "pass", "block": "unsupported"}),
        ("torchao", {"tensor": "pass", "row": "pass", "block": "pass"}),
        ("jax", {"tensor": "unsupported", "row": "known", "block": "unsupported"}),
        ("onnxruntime", dict.fromkeys(("tensor", "row", "block"), "unsupported")),
    ],
)
def test_f32_scales_are_answered_or_declined_and_a_units_step_is_declined(backend, statuses):
    cases = in_edges(backend, ["fp8.dot.*", "*.accumulate"], baseline="builtin")
    assert {(case["op"], case["status"]) for case in cases} == {
        *((f"fp8.dot.{name}", status) for name, status in statuses.items()),
        ("dot.accumulate", "unsupported"),
        ("mx.dot.accumulate", "unsupported"),
    }


def test_torch_multiplies_into_fp8():
    cases = in_edges("torch", "dot", dst=["e5m2", "e4m3fn"])
    assert [case["status"] for case in cases] == ["pass", "pass"]


def test_jax_keeps_only_8_bits_of_an_f32_scale(tmp_path):
    profile = tmp_path / "in-bf16.toml"
    profile.write_text('extends = "jax"\nscaled_bits = 8')
    (case,) = in_edges("jax", "fp8.dot.row", profile=profile)
    assert case["status"] == "pass"


def test_torchao_cannot_multiply_by_128_x_128_weights_of_one_scale():
    require("torchao")
    import torch
    from torchao.float8.inference import Float8MMConfig
    from torchao.quantization import Float8Tensor, PerTensor

    options = {"granularity": PerTensor(), "mm_config": Float8MMConfig()}
    thin, square = (Float8Tensor.from_hp(torch.ones(rows, 128), **options) for rows in (2, 128))
    assert torch.nn.functional.linear(square, thin).round().unique().tolist() == [128]
    with pytest.raises(AssertionError, match="must be 1x128 scaled"):
        torch.nn.functional.linear(thin, square)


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
