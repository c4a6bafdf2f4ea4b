"""What `expected` takes, and what it refuses."""

import ml_dtypes
import numpy as np
import pytest

from fpconform import InputError, Match, expected
from model import probes
from model.probes import named
from naive import FORMATS

VALUES, CODES = [1.0, -2.0, 0.5, 448.0], [0x38, 0xC0, 0x30, 0x7E]
BITS = np.float32(VALUES).view(np.uint32)


def narrow(x, src="f32", **options):
    return expected("truncf", src, "f8E4M3FN", x, **options)


@pytest.mark.parametrize("format", FORMATS.values(), ids=named)
def test_typed_arrays_and_scalars_mean_their_bits(format):
    x = probes.random_codes(format, probes.seeded(format.name), 200)
    typed = x.view(probes.DTYPES[format.name])
    op, dst = ("extf", "f32") if format.width <= 8 else ("truncf", "f8E5M2")
    raw = expected(op, format.name, dst, x)
    assert np.array_equal(expected(op, format.name, dst, typed).bits, raw.bits)
    assert expected(op, format.name, dst, typed[7]).bits == raw.bits[7]


@pytest.mark.parametrize(
    "x",
    [
        BITS.tolist(),
        tuple(BITS.tolist()),
        list(BITS),
        list(np.float32(VALUES)),
        BITS.astype(np.int64),
        BITS.astype(np.uint64),
        BITS.astype(">u4"),
        np.array(VALUES, ">f4"),
        np.repeat(np.float32(VALUES), 3)[::3],
        np.float32(VALUES[::-1])[::-1],
        np.frombuffer(b"\0" + BITS.tobytes(), np.float32, offset=1),
    ],
)
def test_forms_of_one_input(x):
    want = narrow(x)
    assert want.bits.tolist() == CODES
    assert (want.bits.dtype, want.match.dtype, want.other.dtype) == (np.uint8,) * 3


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (1,), (2, 3, 4)])
def test_results_have_the_shape_of_the_input(shape):
    want = narrow(np.ones(shape, np.float32))
    assert want.bits.shape == want.match.shape == want.other.shape == shape
    assert (want.bits == 0x38).all()


def test_an_empty_list_and_empty_operands():
    assert expected("extf", "e2m1", "f64", []).bits.dtype == np.uint64
    assert expected("scaling_truncf", "f32", "e2m1", [], scale=127).bits.shape == (0,)
    assert narrow([], rounding="stochastic", seed=[]).bits.shape == (0,)


def test_a_transposed_array_keeps_its_order():
    x = np.float32(VALUES).reshape(2, 2).T
    assert np.array_equal(narrow(x).bits, np.reshape(CODES, (2, 2)).T)


def test_the_input_is_left_alone():
    x = BITS.copy()
    x.flags.writeable = False
    assert narrow(x).bits.tolist() == CODES


def test_operands_broadcast():
    want = expected("scaling_extf", "e2m1", "f32", [2, 7, 9], scale=[[127], [129]])
    assert want.bits.view(np.float32).tolist() == [[1, 6, -0.5], [4, 24, -2]]


@pytest.mark.parametrize(
    "scale",
    [{"scale": ml_dtypes.float8_e8m0fnu(4)}, {"scale": np.float32(4), "scale_format": "f32"}],
)
def test_typed_scales(scale):
    assert expected("scaling_extf", "e2m1", "f32", 7, **scale).bits.view(np.float32) == 24


def test_python_integers_keep_all_64_bits():
    past_a_tie = 0xBFF1000000000001
    assert narrow(past_a_tie, "f64").bits == 0xB9
    want = narrow([0, past_a_tie, past_a_tie - 1, 2**64 - 1], "f64")
    assert want.bits.tolist() == [0, 0xB9, 0xB8, 0x7F]
    assert want.match.tolist() == [Match.EXACT] * 3 + [Match.ANY_NAN]


ALIASES = {
    "f4E2M1FN": "float4_e2m1fn torch.float4_e2m1fn_x2 FLOAT4E2M1 e2m1",
    "f6E2M3FN": "float6_e2m3fn FLOAT6E2M3 e2m3",
    "f6E3M2FN": "float6_e3m2fn FLOAT6E3M2 e3m2",
    "f8E5M2": "float8_e5m2 torch.float8_e5m2 FLOAT8E5M2 e5m2",
    "f8E4M3": "float8_e4m3",
    "f8E3M4": "ml_dtypes.float8_e3m4 e3m4",
    "f8E4M3FN": "float8_e4m3fn torch.float8_e4m3fn TensorProto.FLOAT8E4M3FN e4m3fn",
    "f8E5M2FNUZ": "float8_e5m2fnuz FLOAT8E5M2FNUZ e5m2fnuz",
    "f8E4M3FNUZ": "float8_e4m3fnuz FLOAT8E4M3FNUZ e4m3fnuz",
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz e4m3b11fnuz",
    "f8E8M0FNU": "float8_e8m0fnu FLOAT8E8M0 e8m0 ue8m0",
    "f8E5M3FNU": "float8_e5m3fnu e5m3fnu ue5m3",
    "f16": "float16 torch.half FLOAT16",
    "bf16": "bfloat16 torch.bfloat16",
    "f32": "float32 FLOAT",
    "f64": "float64 DOUBLE",
}


@pytest.mark.parametrize("name", FORMATS)
def test_aliases_in_any_letter_case(name):
    op, src = ("truncf", "bf16") if FORMATS[name].width <= 8 else ("extf", "f8E5M2")
    x = probes.every_code(FORMATS[src])[:: 1 if op == "extf" else 31]
    want = expected(op, src, name, x)
    for alias in (name, *ALIASES[name].split()):
        for spelling in (alias, alias.lower(), alias.upper()):
            assert np.array_equal(expected(op, src, spelling, x).bits, want.bits), spelling


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("extf", "e4m3", "f32", 0), {}, "ambiguous.*f8E4M3FN .* f8E4M3 "),
        (("extf", "f8E4M3FM", "f32", 0), {}, "unknown format.*did you mean"),
        (("trunc", "f32", "e2m1", 0), {}, "did you mean truncf"),
        (("extf", "f32", "e2m1", 0), {}, "narrow to wide"),
        (("extf", "e2m1", "f32", 0), {"profile": "opc"}, "unknown profile"),
        (("extf", "e2m1", "f32", 0), {"rounding": "nearest"}, "unknown rounding"),
        (("extf", "e2m1", "f32", 0), {"index": 1}, "index 1"),
        (("extf", "e2m1", "f32", 0), {"scale_format": "f32"}, "has no scale"),
        (("extf", "e2m1", "f32", [1, 16]), {}, "0x10, too wide for the 4 bits of f4E2M1FN"),
        (("extf", "e2m3", "f32", np.uint8([64])), {}, "too wide for the 6 bits"),
        (("extf", "e2m1", "f32", np.uint8([17]).view(ml_dtypes.float4_e2m1fn)), {}, "too wide"),
        (("extf", "e5m2", "f32", 256), {}, "too wide"),
        (("truncf", "f32", "e2m1", 2**32), {}, "too wide"),
        (("truncf", "f64", "e2m1", 2**64), {}, "over 64 bits"),
        (("truncf", "f64", "e2m1", [-1, 2**63]), {}, "negative"),
        (("extf", "e5m2", "f32", -1), {}, "unsigned"),
        (("truncf", "f32", "e2m1", [1.5]), {}, "array of float64.*float32"),
        (("truncf", "bf16", "e2m1", np.float16([1])), {}, "array of float16.*bfloat16"),
        (("extf", "e4m3fn", "f32", ml_dtypes.float8_e4m3(1)), {}, "float8_e4m3;.*float8_e4m3fn"),
        (("extf", "e2m1", "f32", [True]), {}, "array of bool"),
        (("extf", "e2m1", "f32", "7"), {}, "pass raw bits"),
        (("extf", "e2m1", "f32", None), {}, "pass raw bits"),
        (("extf", "e2m1", "f32", [[1], [1, 2]]), {}, "not an array"),
        (("scaling_extf", "e2m1", "f32", 0), {}, "takes the operands x, scale, but got x$"),
        (("extf", "e2m1", "f32", 0), {"scale": 1}, "takes the operands x, but got x, scale"),
        (("truncf", "f32", "e2m1", 0), {"rounding": "stochastic"}, "operands x, seed"),
        (("truncf", "f32", "e2m1", 0), {"rounding": "stochastic", "seed": 2**32}, "too wide"),
        (("scaling_extf", "e2m1", "f32", 0), {"scale": 256}, "scale holds 0x100"),
        (("scaling_extf", "e2m1", "f32", 0), {"scale": np.float32(2)}, "scale is an array"),
        (("scaling_extf", "e2m1", "f32", [0, 1]), {"scale": [1, 2, 3]}, "shapes do not match"),
    ],
)
def test_bad_input_gets_one_line(arguments, options, message):
    with pytest.raises(InputError, match=message) as caught:
        expected(*arguments, **options)
    assert "\n" not in str(caught.value)
