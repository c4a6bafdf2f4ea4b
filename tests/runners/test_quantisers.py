"""Real NVFP4 quantisers pass the profile `nvfp4`. `make test-quantisers` installs them."""

from functools import partial

import numpy as np
import pytest

from fpconform import check_backend

pytestmark = pytest.mark.quantisers

SELECT = {"src": "bf16", "profile": "nvfp4"}


def tensor(bits, dtype):
    torch = pytest.importorskip("torch")
    return torch.from_numpy(np.array(bits)).view(getattr(torch, dtype))


def codes(values):
    return values.view(pytest.importorskip("torch").uint8).numpy()


def modelopt(x, tensor_scale):
    qtensor = pytest.importorskip("modelopt.torch.quantization.qtensor").NVFP4QTensor
    packed, scales, _ = qtensor.quantize(
        tensor(x, "bfloat16"), 16, weights_scaling_factor_2=tensor(tensor_scale, "float32")
    )
    return codes(scales), codes(packed._quantized_data)


def modelopt_tensor_scale(x):
    qtensor = pytest.importorskip("modelopt.torch.quantization.qtensor").NVFP4QTensor
    return qtensor.get_weights_scaling_factor_2(tensor(x, "bfloat16")).item()


def compressed_tensors(x, tensor_scale):
    quantization = pytest.importorskip("compressed_tensors.quantization")
    from compressed_tensors.compressors.nvfp4.helpers import pack_fp4_to_uint8
    from compressed_tensors.quantization.utils import calculate_qparams

    scheme = quantization.preset_name_to_scheme("NVFP4A16", ["Linear"]).weights
    weight, global_scale = tensor(x, "bfloat16"), 1 / tensor(tensor_scale, "float32").reshape(1)
    ends = weight.amin(1, keepdim=True), weight.amax(1, keepdim=True)
    scales, zeros = calculate_qparams(*ends, scheme, global_scale)
    values = quantization.quantize(weight, scales, zeros, scheme, global_scale=global_scale)
    return codes(scales.to(scheme.scale_dtype)), codes(pack_fp4_to_uint8(values))


def compressed_tensors_tensor_scale(x):
    utils = pytest.importorskip("compressed_tensors.quantization.utils")
    weight = tensor(x, "bfloat16").float()
    return (1 / utils.generate_gparam(weight.min(), weight.max())).item()


def mlx(x, tensor_scale, dtype="float32"):
    """Its global scale is the tensor's maximum."""
    mx = pytest.importorskip("mlx.core")
    maximum = mx.array(tensor_scale.view(np.float32) * np.float32(2688))
    twice = mx.array(np.tile(x, 2)).view(mx.bfloat16)  # It takes 32 elements at a time.
    packed, scales = mx.quantize(
        twice.astype(getattr(mx, dtype)), mode="nvfp4", global_scale=maximum
    )
    return np.array(scales)[:, :1], np.array(packed).view(np.uint8)[:, :8]


def encoder(quantise):
    """A library takes one tensor scale in a call, and packs two elements in a byte."""

    def backend(case, x, tensor_scale):
        blocks = np.empty((len(x), 17), np.uint8)
        for each in np.unique(tensor_scale):
            rows = tensor_scale == each
            scales, packed = quantise(x[rows], each)
            blocks[rows, :1] = scales
            blocks[rows, 1::2], blocks[rows, 2::2] = packed & 0xF, packed >> 4
        return blocks

    return backend


@pytest.mark.parametrize("quantise", [modelopt, compressed_tensors, mlx])
def test_a_library_passes_encode_but_only_because_zero_may_have_either_sign(quantise, tmp_path):
    quantise(np.zeros((1, 16), np.uint16), np.float32(1).view(np.uint32))
    report = check_backend(encoder(quantise), op="nvfp4.encode", **SELECT)
    assert report.ok, report
    strict = tmp_path / "strict.toml"
    strict.write_text('extends = "nvfp4"\nsigned_zero = true')
    (case,) = check_backend(encoder(quantise), op="nvfp4.encode", src="bf16", profile=strict).cases
    assert {(each["got"], each["expected"]) for each in case["failures"]} == {("0x0", "0x8")}


def test_mlx_rounds_its_quotients_twice_unless_its_input_is_f32():
    report = check_backend(encoder(partial(mlx, dtype="bfloat16")), op="nvfp4.encode", **SELECT)
    assert report.cases[0]["wrong"] == 512
    # Its quotient of 0.2502 is a tie in bf16.
    assert ("0x3937", "0x0", "0x1") in [
        (each["first"], each["got"], each["expected"]) for each in report.cases[0]["failures"]
    ]


@pytest.mark.parametrize("of_tensor", [modelopt_tensor_scale, compressed_tensors_tensor_scale])
def test_a_librarys_tensor_scale_passes(of_tensor):
    def backend(case, x):
        return np.float32([of_tensor(row) for row in x])

    of_tensor(np.zeros(16, np.uint16))
    report = check_backend(backend, op="nvfp4.tensor_scale", **SELECT)
    assert report.ok, report
