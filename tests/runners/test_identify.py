"""`identify` on what the real libraries make of a weight."""

from importlib import import_module

import ml_dtypes
import numpy as np
import pytest

from fpconform import identify
from runners.available import require

pytestmark = pytest.mark.slow

FP8 = ("tensor", "row", "1x128", "128x128")
IN_BF16 = 'see quantiser_steps = "bf16"'


def weight():
    """Gaussian, with outliers, in bf16."""
    dice = np.random.default_rng(0)
    values = dice.normal(0, 0.02, (256, 384))
    return np.where(dice.random(values.shape) < 0.002, 20 * values, values).astype(
        ml_dtypes.bfloat16
    )


def as_torch(x):
    torch = import_module("torch")
    return torch.from_numpy(x.view(np.uint16)).view(torch.bfloat16)


def by_modelopt(x, tensor_scale, recipe, dst):
    from fpconform_runners.quantisers.modelopt import fp8, mxfp4, mxfp8, nvfp4, torch

    if recipe == "nvfp4":
        return nvfp4(as_torch(x), torch.tensor(tensor_scale))
    if recipe == "mx.rceil":
        return (mxfp4 if dst == "e2m1" else mxfp8)(as_torch(x))
    return fp8(as_torch(x), recipe.removeprefix("fp8."))


def by_compressed_tensors(x, tensor_scale, recipe, dst):
    from fpconform_runners.quantisers.compressed_tensors import compress, torch

    if recipe == "nvfp4":
        return compress(as_torch(x), torch.tensor(tensor_scale), name="NVFP4")
    presets = {"e2m1": "MXFP4", "e2m3": "MXFP6A16", "e4m3fn": "MXFP8"}
    return compress(as_torch(x), name=presets[dst] if "mx" in recipe else recipe[len("fp8.") :])


def by_mlx(x, tensor_scale, recipe, dst):
    from fpconform_runners.quantisers.mlx import quantize

    if recipe == "nvfp4":
        return quantize(x, tensor_scale, mode="nvfp4")
    return quantize(x, mode="mxfp4" if dst == "e2m1" else "mxfp8")


def by_torchao(x, tensor_scale, recipe, dst):
    from fpconform.catalog.registry import find_case
    from fpconform_runners.quantisers.torchao import quantize, torch

    case = find_case(f"tensor.quantize.{recipe}", "bf16", dst).for_backend
    return quantize(case, as_torch(x), torch.tensor(tensor_scale))


QUANTISERS = {
    "modelopt": by_modelopt,
    "compressed-tensors": by_compressed_tensors,
    "mlx": by_mlx,
    "torchao": by_torchao,
}

# The recipe, its elements, and words of the library's fault, if this weight shows one.
OUTCOMES = {
    "modelopt": [
        ("mx.rceil", "e2m1", "ties round toward zero"),
        ("mx.rceil", "e4m3fn", None),
        ("nvfp4", "e2m1", None),
        *((f"fp8.{name}", "e4m3fn", IN_BF16) for name in FP8),
    ],
    "compressed-tensors": [
        ("mx.even", "e2m1", None),
        ("mx.even", "e2m3", None),
        ("mx.rceil", "e4m3fn", "scales, row"),
        ("nvfp4", "e2m1", IN_BF16),
        *((f"fp8.{name}", "e4m3fn", IN_BF16) for name in FP8),
    ],
    "mlx": [("mx.rceil", "e2m1", None), ("mx.rceil", "e4m3fn", None), ("nvfp4", "e2m1", IN_BF16)],
    "torchao": [
        *(
            (f"mx.{rule}", dst, None)
            for rule in ("floor", "ceil", "rceil", "even")
            for dst in ("e2m1", "e4m3fn")
        ),
        ("nvfp4", "e2m1", None),
        *((f"fp8.{name}", "e4m3fn", IN_BF16) for name in FP8),
    ],
}


def identified(library, x, recipe, dst, **options):
    tensor_scale = np.abs(x.astype(np.float32)).max() / np.float32(6 * 448)
    data, scales = QUANTISERS[library](x, tensor_scale, recipe, dst)
    given = tensor_scale if recipe == "nvfp4" else None
    return identify(x, data, scales, dst=dst, tensor_scale=given, **options)


@pytest.mark.parametrize("library", OUTCOMES)
def test_a_weight_gets_its_recipe_or_the_nearest_one_and_the_fault(library, tmp_path):
    require(library)
    in_bf16 = tmp_path / "in-bf16.toml"
    in_bf16.write_text('extends = "any-quantiser"\nquantiser_steps = "bf16"')
    x = weight()
    for recipe, dst, fault in OUTCOMES[library]:
        found, name = identified(library, x, recipe, dst), f"tensor.quantize.{recipe}"
        assert (found.nearest, found.matches) == (name, [] if fault else [name]), found
        assert not fault or fault in found
        if fault == IN_BF16:
            assert identified(library, x, recipe, dst, profile=in_bf16).matches == [name]
