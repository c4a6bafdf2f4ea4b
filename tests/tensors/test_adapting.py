"""`adapt` on each library's real tensors."""

import ml_dtypes
import numpy as np
import pytest

import fpconform
from fpconform import InputError, adapt, check_backend
from support import check
from zoo import tensors as zoo
from zoo.tensors import E2M1, E4M3, FROM_MXFP4, MXFP4

CAST = {"op": "truncf", "src": "f32", "dst": "e5m2"}


def smoke(function, keywords=MXFP4, **more):
    return check_backend(adapt(function, **{"library": "numpy", **keywords, **more}), suite="smoke")


def by_route(report):
    return {case["route"]: case["status"] for case in report.cases}


def pack(codes, high_first=False):
    first, second = codes.view(np.uint8)[:, 0::2], codes.view(np.uint8)[:, 1::2]
    return first << 4 | second if high_first else first | second << 4


def unpack(pairs):
    return np.stack([pairs & 15, pairs >> 4], axis=2).reshape(len(pairs), -1).view(E2M1)


def test_it_runs_its_own_cases_on_every_route_and_leaves_nothing_out():
    report = check_backend(adapt(zoo.mx, **MXFP4, library="numpy"), require_all=True)
    assert report.ok, report
    assert by_route(report) == {"main": "pass", "transposed": "pass", "sliced": "pass"}
    assert "Not tested" not in report


PACKINGS = {
    None: lambda codes: codes,
    "low_first": pack,
    "high_first": lambda codes: pack(codes, True),
}
LAYOUTS = {"rows": lambda scales: scales, "columns": np.transpose, "swizzled": zoo.swizzle}


@pytest.mark.parametrize(("packing", "layout"), list(zip(PACKINGS, LAYOUTS, strict=True)))
def test_a_storage_passes_as_itself_and_as_no_other(packing, layout):
    def quantize(x):
        codes, scales = zoo.mx(x)
        return PACKINGS[packing](codes), LAYOUTS[layout](scales)

    def passes(**storage):
        return smoke(
            quantize, routes="main", **{"packing": packing, "scale_layout": layout} | storage
        ).ok

    assert [other for other in PACKINGS if passes(packing=other)] == [packing]
    assert [other for other in LAYOUTS if passes(scale_layout=other)] == [layout]


@pytest.mark.slow
def test_swizzled_scales_lie_where_torchao_puts_them():
    torch = pytest.importorskip("torch")
    utils = pytest.importorskip("torchao.prototype.mx_formats.utils")

    def quantize(x):
        codes, scales = zoo.mx(x)
        return codes, utils.to_blocked(torch.from_numpy(scales))

    assert smoke(quantize, scale_layout="swizzled", routes="main")


def test_the_padding_of_swizzled_scales_must_be_zero():
    def quantize(x):
        codes, scales = zoo.mx(x)
        dirty = zoo.swizzle(scales)
        dirty[np.flatnonzero(zoo.swizzle(np.ones_like(scales)) == 0)[:1]] = 1
        return codes, dirty

    report = smoke(quantize, scale_layout="swizzled", routes="main", multiples={"m": 65})
    assert report.exit_status == 3
    assert "padding is not zero" in report


def test_it_is_zero_going_in():
    def dequantize(x, scale):
        own = zoo.unswizzle(scale, (len(x), -(-x.shape[1] // 32)))
        assert np.count_nonzero(scale.view(np.uint8)) == np.count_nonzero(own)
        return zoo.with_nan_scales(zoo.from_mx(x, own), own).astype(zoo.BF16)

    with np.errstate(over="ignore"):
        assert smoke(dequantize, FROM_MXFP4, dst="bf16", scale_layout="swizzled", routes="main")


def test_other_shapes_are_declined_with_no_call():
    shapes = []

    def quantize(x):
        shapes.append(x.shape)
        return zoo.mx(x)

    report = smoke(quantize, multiples={"M": 128, "k": 32})
    assert report.ok
    assert all(rows % 128 == 0 and columns % 32 == 0 for rows, columns in shapes)
    assert "needs M to be a multiple of 128" in report


@pytest.mark.parametrize("error", [AssertionError, NotImplementedError])
def test_a_kernel_that_refuses_strides_declines_those_routes(error):
    def quantize(x):
        if not x.flags.c_contiguous:
            raise error("x must be contiguous")
        return zoo.mx(x)

    report = smoke(quantize)
    assert report.ok
    assert by_route(report) == {
        "main": "pass",
        "transposed": "unsupported",
        "sliced": "unsupported",
    }
    assert f"it refuses sliced inputs: {error.__name__}: x must be contiguous" in report


def test_one_that_declines_its_first_shape_keeps_its_routes():
    def quantize(x):
        if x.shape == (128, 256):
            raise NotImplementedError
        return zoo.mx(x)

    assert set(by_route(smoke(quantize)).values()) == {"pass"}


def test_one_that_raises_on_later_strided_inputs_is_broken():
    def quantize(x):
        assert x.flags.c_contiguous or len(x) != 6
        return zoo.mx(x)

    assert by_route(smoke(quantize))["transposed"] == "error"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda codes, scales: (codes.astype(np.float32), scales), ["float32", "float4_e2m1fn"]),
        (lambda codes, scales: (pack(codes), scales), ["(128, 128)", "(128, 256)", "packing"]),
        (
            lambda codes, scales: (codes, scales.T),
            ["scales", "(8, 128)", "(128, 8)", "scale_layout"],
        ),
        (lambda codes, scales: (codes, 1.0), ["scales as a float,", "float8_e8m0fnu"]),
        (lambda codes, scales: codes, ["ndarray", "(data, scales)"]),
        (lambda codes, scales: (codes, scales, scales), ["tuple of 3"]),
    ],
)
def test_a_result_of_the_wrong_type_or_shape_gets_a_message_with_both(change, words):
    report = smoke(lambda x: change(*zoo.mx(x)), routes="main")
    assert report.exit_status == 3
    assert all(word in report for word in words), report


def test_a_tensor_scale_is_never_zero():
    def quantize(x, tensor_scale):
        return zoo.nvfp4(x, np.float32(1 / (1 / tensor_scale.item())))

    with np.errstate(over="ignore"):
        assert smoke(quantize, zoo.NVFP4, routes="main")


def test_torch_gets_its_own_types_and_true_strides():
    torch = pytest.importorskip("torch")
    seen = set()

    def dequantize(x, scale):
        seen.add((x.dtype, scale.dtype, x.stride(1) == 1, x.is_contiguous()))
        pairs, own = x.view(torch.uint8).numpy(), scale.view(torch.uint8).numpy()
        with np.errstate(over="ignore"):
            values = zoo.with_nan_scales(zoo.from_mx(unpack(pairs), own), own)
        return torch.from_numpy(values).bfloat16()

    report = smoke(
        dequantize, FROM_MXFP4, dst="bf16", library="torch", device="cpu", packing="low_first"
    )
    assert report.ok, report
    types = (torch.float4_e2m1fn_x2, torch.float8_e8m0fnu)
    assert seen == {(*types, True, True), (*types, True, False), (*types, False, False)}


@pytest.mark.slow
def test_jax_has_one_route():
    jnp = pytest.importorskip("jax.numpy")

    def quantize(x):
        scale = jnp.maximum(jnp.abs(x).max(axis=1).astype("float32"), 1e-12) / 448
        return (x / scale[:, None]).astype(jnp.float8_e4m3fn), scale

    assert by_route(smoke(quantize, zoo.fp8("row"), library="jax")) == {"main": "pass"}
    cast = adapt(lambda x: x.astype("float32"), op="extf", src="e2m1", dst="f32", library="jax")
    assert check_backend(cast)


def test_a_cast_is_one_line():
    torch = pytest.importorskip("torch")
    report = check_backend(adapt(lambda x: x.to(torch.float8_e5m2), **CAST))
    assert report.ok, report
    assert len(report.cases) == 3


def test_a_cast_that_is_wrong_only_on_a_transposed_copy_fails_there():
    def cast(x):
        return x.ravel(order="K").reshape(x.shape).astype(ml_dtypes.float8_e5m2)

    with np.errstate(all="ignore"):
        assert by_route(smoke(cast, CAST)) == {
            "main": "pass",
            "transposed": "fail",
            "sliced": "pass",
        }


@pytest.mark.parametrize(
    ("function", "keywords"),
    [
        (lambda x: pack(x.astype(E2M1)), {**CAST, "dst": "e2m1", "packing": "low_first"}),
        (
            lambda x: unpack(x).astype("f2"),
            {
                "op": "extf",
                "src": "e2m1",
                "dst": "f16",
                "packing": "low_first",
                "multiples": {"m": 4, "k": 32},
            },
        ),
        (lambda x: x.astype(float).astype(E4M3), {"op": "uitofp", "src": "i8", "dst": "e4m3fn"}),
        (lambda x: x.astype(float).astype(E4M3), {"op": "sitofp", "src": "i16", "dst": "e4m3fn"}),
        (
            lambda x, scale: zoo.narrow(x / scale.astype(np.float32), E4M3),
            {"op": "scaling_truncf", "src": "f32", "dst": "e4m3fn", "profile": "real-scale-sat"},
        ),
        (
            lambda x, y: x.astype(np.float32) @ y.astype(np.float32).T,
            {"op": "dot", "src": "e4m3fn", "dst": "f32", "multiples": {"n": 32, "k": 128}},
        ),
    ],
)
def test_it_serves_packed_integer_and_scaled_casts_and_products(function, keywords):
    with np.errstate(all="ignore"):
        report = check_backend(adapt(function, library="numpy", **keywords))
    assert report.ok, report
    assert {case["status"] for case in report.cases} == {"pass"}


def test_options_narrow_its_cases_and_what_it_lacks_is_unsupported(tmp_path):
    cast = adapt(
        lambda x: x.astype("f4"),
        op="extf",
        src=["e2m1", "e5m2"],
        dst="f32",
        library="numpy",
        routes="main",
    )

    def statuses(**options):
        return [case["status"] for case in check_backend(cast, **options).cases]

    assert statuses(src="e5m2") == ["pass"]
    assert statuses(op="extf") == ["pass", "pass"]
    assert statuses(src="e3m2") == ["unsupported"]
    assert statuses(op=["extf", "truncf"]).count("unsupported") > 10
    (suite := tmp_path / "needed.toml").write_text('[[cases]]\nop = "extf"\ndst = "f32"')
    assert check_backend(cast, suite=suite, require_all=True).exit_status == 1


def test_it_declines_other_roundings_and_profiles():
    backend = adapt(
        lambda x: zoo.narrow(x, E4M3),
        **CAST | {"dst": "e4m3fn"},
        profile="ocp-sat",
        library="numpy",
    )
    with np.errstate(all="ignore"):
        assert {case["profile"] for case in check_backend(backend, suite="smoke").cases} == {
            "ocp-sat"
        }
    for option in ({"profile": "ocp"}, {"rounding": "upward"}):
        assert "Nothing was checked" in check_backend(backend, **option)


def test_two_backends_join_and_load_from_a_file(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import fpconform\n"
        "def widen(dst, dtype, **more):\n"
        "    more |= {'op': 'extf', 'src': 'e5m2', 'dst': dst, 'library': 'numpy'}\n"
        "    return fpconform.adapt(lambda x: x.astype(dtype), **more)\n"
        "backend = widen('f32', 'f4') | widen('f16', 'f2', routes='main')\n"
    )
    assert "Cases: 4 passed, 0 failed" in check(f"{tmp_path}/mine.py:backend")[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"op": "mx.encode.floor"}, "serves casts, tensor.* and matrix products"),
        ({"op": "tensor.quantise.nvfp4"}, "did you mean tensor.quantize.nvfp4"),
        ({"dst": None}, "name it"),
        ({"dst": "e8m0"}, "no case matches"),
        ({"src": ["bf16", "f64"]}, "src f64 selected nothing"),
        ({"library": "pytorch"}, "did you mean torch"),
        ({"packing": "low"}, "unknown packing"),
        ({"scale_layout": "swizzle"}, "did you mean swizzled"),
        ({"multiples": {"k": 0}}, "whole number"),
        ({"multiples": {"rows": 2}}, "unknown size"),
        ({"multiples": 32}, "must be a dict"),
        ({"routes": ["transposed"], "library": "jax"}, "unknown jax route"),
        ({"device": "cuda"}, "numpy makes no tensor on the device"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        fpconform.adapt(zoo.mx, **{"library": "numpy", **MXFP4, **keywords})
