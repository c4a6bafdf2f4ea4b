"""The backends that quantise whole tensors, on the real libraries.

They run in this process, since some of the libraries take over ten seconds to import.
"""

import sys
from importlib import import_module

import numpy as np
import pytest

from fpconform import check_backend
from runners.available import require
from support import run

pytestmark = pytest.mark.slow


def causes(backend, **selection):
    (case,) = check_backend(require(backend), **selection).cases
    return {failure["cause"] for failure in case["failures"]}


def profile(folder, switches):
    path = folder / "own.toml"
    path.write_text(f'extends = "any-quantiser"\n{switches}')
    return path


@pytest.mark.parametrize("backend", ["modelopt", "compressed-tensors", "mlx", "torchao"])
def test_its_baseline_has_its_faults(backend):
    selection = {"suite": "smoke"} | ({"op": "tensor.*"} if backend == "torchao" else {})
    report = check_backend(require(backend), baseline="builtin", **selection)
    assert report.ok, report
    assert {case["status"] for case in report.cases} == {"pass", "known"}


def test_modelopts_mxfp4_has_wrong_ties_and_blocks_that_span_rows():
    found = causes("modelopt", op="tensor.quantize.mx.rceil", src="f32", dst="e2m1")
    assert found == {"ties round toward zero", "blocks span rows", "log2 taken in f32"}


@pytest.mark.parametrize("backend", ["modelopt", "torchao"])
def test_a_row_of_zeros_becomes_nan(backend):
    found = causes(backend, op="tensor.quantize.fp8.row", src="f32", dst="e4m3fn")
    assert found == {"a block of zeros becomes NaN"}


@pytest.mark.parametrize(
    ("backend", "op", "src", "dst"),
    [
        ("modelopt", "dequantize.fp8.row", "e4m3fn", "bf16"),
        ("compressed-tensors", "quantize.fp8.row", "bf16", "e4m3fn"),
        ("compressed-tensors", "quantize.nvfp4", "bf16", "e2m1"),
        ("mlx", "quantize.nvfp4", "bf16", "e2m1"),
    ],
)
def test_steps_in_bf16_pass_only_under_their_switch(backend, op, src, dst, tmp_path):
    selection = {"suite": "smoke", "op": f"tensor.{op}", "src": src, "dst": dst}
    (case,) = check_backend(require(backend), **selection).cases
    assert case["status"] == "fail"
    in_bf16 = profile(tmp_path, 'quantiser_steps = "bf16"')
    report = check_backend(require(backend), profile=in_bf16, **selection)
    assert report.ok, report


@pytest.mark.parametrize("backend", ["modelopt", "compressed-tensors", "mlx"])
def test_nvfp4_passes_only_because_zero_may_have_either_sign(backend, tmp_path):
    selection = {"op": "tensor.quantize.nvfp4", "src": "f32"}
    report = check_backend(require(backend), **selection)
    assert report.ok, report
    strict = profile(tmp_path, "signed_zero = true")
    (case,) = check_backend(require(backend), profile=strict, **selection).cases
    assert {(wrong["got"], wrong["expected"]) for wrong in case["failures"]} == {("0x0", "0x8")}


def modelopt_tensor_scale(x):
    from fpconform_runners.quantisers.modelopt import qtensor

    return qtensor().NVFP4QTensor.get_weights_scaling_factor_2(x)


def compressed_tensors_tensor_scale(x):
    from fpconform_runners.quantisers.compressed_tensors import library

    return 1 / library().quantization.utils.generate_gparam(x.float().min(), x.float().max())


@pytest.mark.parametrize(
    ("library", "of_tensor"),
    [("modelopt", modelopt_tensor_scale), ("compressed-tensors", compressed_tensors_tensor_scale)],
)
def test_its_own_tensor_scale_passes(library, of_tensor):
    """A tensor operation is given its tensor scale, and so does not test that."""
    require(library)
    torch = import_module("torch")

    def backend(case, x):
        return np.float32([of_tensor(row).item() for row in torch.tensor(x).view(torch.bfloat16)])

    report = check_backend(backend, op="nvfp4.tensor_scale", src="bf16", profile="nvfp4")
    assert report.ok, report


def test_modelopts_own_tensor_scale_turns_zeros_into_nan():
    require("modelopt")
    from fpconform_runners.quantisers.modelopt import qtensor, torch

    _, scales, _ = qtensor().NVFP4QTensor.quantize(torch.zeros(1, 16), 16)
    assert scales.float().isnan().all()


def test_loading_a_backend_does_not_wait_for_its_slow_library():
    require("modelopt")
    require("compressed-tensors")
    program = (
        "import sys\n"
        "from fpconform_runners.quantisers import compressed_tensors, modelopt\n"
        "print(*sys.modules)"
    )
    loaded = run(sys.executable, "-c", program).stdout.split()
    assert {"torch", "modelopt", "compressed_tensors"}.intersection(loaded) == {"torch"}
