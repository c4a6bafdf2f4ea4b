"""Right quantisers of any style pass by default. Stricter and looser profiles do as they say."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest

from fpconform import adapt, check_backend
from fpconform.catalog.registry import find_operation, find_profile
from support import slow
from zoo.tensors import BF16, E2M1, E4M3, TILES, each, fp8, fp8_scales, fp8_under, maxima, narrow

f32 = np.float32
FP8 = {"e4m3fn": E4M3, "e5m2": ml_dtypes.float8_e5m2, "e4m3fnuz": ml_dtypes.float8_e4m3fnuz}


def textbook(x, amax, top):
    scale = np.where(amax == 0, f32(1), amax / top)
    return scale, lambda spread: x / spread(scale)


def floor_and_reciprocal(x, amax, top):
    amax = np.maximum(amax, f32(1e-4))
    return amax / top, lambda spread: x * spread(top / amax)


def clamped_scale(x, amax, top):
    scale = np.maximum(amax * (1 / top), 1 / (top * 512))
    return scale, lambda spread: x * spread(1 / scale)


def inverse_of_the_inverse(x, amax, top):
    inverse = top / np.maximum(amax, f32(1e-12))
    return 1 / inverse, lambda spread: x * spread(inverse) + f32(0)  # It loses -0.


def in_f64(x, amax, top):
    scale = amax.astype(float) / float(top)
    return scale.astype(f32), lambda spread: x / spread(np.where(amax == 0, 1, scale))


def with_approximate_division(x, amax, top):
    scale = np.nextafter(np.nextafter(np.maximum(amax, f32(1e-6)) / top, f32(9e9)), f32(9e37))
    return scale, lambda spread: x * spread(np.nextafter(1 / scale, f32(0)))


def in_bf16(x, amax, top):
    scale = (np.maximum(amax, f32(1e-4)).astype(BF16) * BF16(1 / top)).astype(f32)
    return scale, lambda spread: x.astype(BF16) * spread((1 / scale).astype(BF16))


def by_powers_of_two(x, amax, top):
    scale = np.exp2(np.ceil(np.log2((np.maximum(amax, f32(1e-4)) / top).astype(float)))).astype(f32)
    return scale, lambda spread: x / spread(scale)


def fp8_report(style, recipe, src, dst, **keywords):
    def quantize(x):
        top, tile = f32(ml_dtypes.finfo(FP8[dst]).max), TILES[recipe]
        scale, quotients = style(x.astype(f32), maxima(x, *tile), top)
        return narrow(quotients(lambda values: each(values, x.shape, *tile)), FP8[dst]), scale

    op = f"tensor.quantize.fp8.{recipe}"
    return check_backend(adapt(quantize, op=op, src=src, dst=dst, library="numpy", **keywords))


STYLES = [textbook, floor_and_reciprocal, clamped_scale, inverse_of_the_inverse, in_f64]
STYLES += [with_approximate_division]
CASES = [
    ("1x128", "bf16", "e4m3fn"),
    slow("tensor", "f32", "e5m2"),
    slow("row", "f32", "e4m3fnuz"),
    slow("128x128", "f16", "e4m3fn"),
]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("recipe", "src", "dst"), CASES)
def test_a_right_fp8_quantiser_passes(style, recipe, src, dst):
    report = fp8_report(style, recipe, src, dst, routes="main")
    assert report.ok, report


@pytest.mark.parametrize(
    ("switches", "passing", "failing"),
    [
        ('fp8_scale = "nearest"', textbook, clamped_scale),
        ("least_amax = 1e-4", floor_and_reciprocal, textbook),
        ("least_amax = 0", textbook, floor_and_reciprocal),
        ("signed_zero = true", textbook, inverse_of_the_inverse),
        ('fp8_scale = "power_of_two"\nleast_amax = 1e-4', by_powers_of_two, floor_and_reciprocal),
        ('quantiser_steps = "bf16"', in_bf16, by_powers_of_two),
    ],
)
@pytest.mark.slow
def test_a_profile_tells_styles_apart(switches, passing, failing, tmp_path):
    (profile := tmp_path / "own.toml").write_text(f'extends = "any-quantiser"\n{switches}')
    report = partial(fp8_report, recipe="row", src="f32", dst="e4m3fn", routes="main")
    assert report(passing, profile=profile).ok
    assert report(failing, profile=profile).exit_status == 1


@pytest.mark.parametrize(
    ("switches", "applies"),
    [
        ('quantiser_steps = "bf16"', True),
        ('[into.e4m3fn]\nquantiser_steps = "bf16"', True),
        ('[from.bf16]\nquantiser_steps = "bf16"', True),
        ("[from.bf16]\nflush_inputs = true", False),
    ],
)
def test_a_backends_profile_applies_if_any_table_sets_a_switch_for_blocks(
    switches, applies, tmp_path
):
    (path := tmp_path / "own.toml").write_text(f'extends = "ocp"\n{switches}')
    (chosen,) = find_operation("tensor.quantize.fp8.row").default_profiles([find_profile(path)])
    assert chosen.name == ("own" if applies else "any-quantiser")


@pytest.mark.slow
def test_steps_in_bf16_fail_by_default():
    assert fp8_report(in_bf16, "row", "bf16", "e4m3fn", routes="main").exit_status == 1


def torchao_like(amax, t):
    scale = narrow(np.maximum(amax / 6 / t, 2.0**-6), E4M3)
    return scale, 1 / t / scale.astype(f32)


def with_subnormal_scales(amax, t):
    scale = narrow(amax / (6 * t), E4M3)
    scale[scale == 0] = 1
    return scale, 1 / (scale.astype(f32) * t)


def by_a_global_scale(amax, t):
    scale = narrow(amax * f32(1 / 6) * (1 / t), E4M3)
    return scale, np.where(scale == 0, f32(0), (1 / t) / np.maximum(scale.astype(f32), f32(1e-9)))


@pytest.mark.parametrize("style", [torchao_like, with_subnormal_scales, by_a_global_scale])
@pytest.mark.parametrize("src", ["bf16", slow("f32"), slow("f16")])
def test_a_right_nvfp4_quantiser_passes(style, src):
    def quantize(x, tensor_scale):
        with np.errstate(over="ignore"):
            scale, factor = style(maxima(x, 1, 16), tensor_scale)
            return narrow(x.astype(f32) * each(factor, x.shape, 1, 16), E2M1), scale

    backend = adapt(quantize, op="tensor.quantize.nvfp4", src=src, library="numpy", routes="main")
    report = check_backend(backend)
    assert report.ok, report


@pytest.mark.parametrize("dst", ["f32", "bf16"])
def test_a_dequantiser_may_divide_by_the_reciprocal(dst):
    wide = {"f32": f32, "bf16": BF16}[dst]

    def by_rows(x, scale):
        return (x.astype(f32) / (1 / scale)).astype(wide)

    def nvfp4(x, scale, tensor_scale):
        factors = each(scale.astype(f32) / (1 / tensor_scale), x.shape, 1, 16)
        return (x.astype(f32) * factors).astype(wide)

    keywords = {"dst": dst, "library": "numpy", "routes": "main"}
    backend = adapt(by_rows, op="tensor.dequantize.fp8.row", src="e4m3fn", **keywords)
    with np.errstate(all="ignore"):
        report = check_backend(backend | adapt(nvfp4, op="tensor.dequantize.nvfp4", **keywords))
    assert report.ok, report


@pytest.mark.parametrize(
    "seen",
    [np.s_[:-1], np.s_[:, :-1], np.s_[:1024], np.s_[:, :4096], np.s_[-128:], np.s_[:, -128:]],
)
@pytest.mark.slow
def test_a_maximum_over_only_part_of_the_tensor_fails(seen, monkeypatch):
    monkeypatch.setattr("fpconform.check.compare.annotated", lambda result, *evidence: result)

    def quantize(x):
        part = x[seen] if x[seen].size else x
        return fp8_under(x, fp8_scales(part, (0, 0)), (0, 0))

    assert (
        check_backend(adapt(quantize, **fp8("tensor"), library="numpy", routes="main")).exit_status
        == 1
    )
