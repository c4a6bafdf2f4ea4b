"""`expected` equals MPFR, gfloat, ml_dtypes and ONNX's Cast cases, where policies agree."""

from importlib import import_module
from itertools import permutations, product
from unittest.mock import patch

import gfloat
import gfloat.formats
import gmpy2
import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case import node as onnx_cases

import naive
from fpconform import Match, expected
from model import probes
from model.probes import DTYPES, boundary_inputs, every_code, floats, named
from naive import E8M0, FORMATS, NARROW, WIDE
from support import one_in

F64 = FORMATS["f64"]
SIGNED = [format for format in NARROW if format.signed]


def assert_same_values(want, dst, values):
    """Each answer is the given float: zeros by sign, and NaNs by class."""
    ours, nan = floats(dst, want.bits), np.isnan(values)
    assert np.array_equal(want.match, np.where(nan, Match.ANY_NAN, Match.EXACT))
    assert np.array_equal(ours[~nan].view(np.uint64), values[~nan].view(np.uint64))


MPFR_ROUNDINGS = {
    "nearest_even": gmpy2.RoundToNearest,
    "toward_zero": gmpy2.RoundToZero,
    "upward": gmpy2.RoundUp,
    "downward": gmpy2.RoundDown,
}


def mpfr_context(dst, rounding):
    # MPFR's significands lie in [0.5, 1), and its least exponent is that of the least subnormal.
    return gmpy2.context(
        precision=dst.mantissa_bits + 1,
        emin=2 - dst.bias - dst.mantissa_bits,
        emax=(dst.top >> dst.mantissa_bits) - dst.bias + 1,
        subnormalize=True,
        round=MPFR_ROUNDINGS[rounding],
    )


def mpfr_round(values, dst, rounding):
    with mpfr_context(dst, rounding):
        rounded = [gmpy2.mpfr(value) for value in values.tolist()]
    return np.array([float(each) for each in rounded])


def mpfr_flags(value, dst, rounding):
    """MPFR's underflow is that of its least subnormal, so tininess takes a second rounding."""
    exact, bounded = gmpy2.mpfr(value, 53), mpfr_context(dst, rounding)
    unbounded = mpfr_context(dst, rounding)
    unbounded.emin, unbounded.subnormalize = -1100, False
    inexact = bounded.plus(exact) != exact
    assert bounded.inexact == inexact
    tiny = abs(unbounded.plus(exact)) < 2.0 ** (1 - dst.bias)
    return inexact | (inexact and tiny) << 1 | bounded.overflow << 2


@pytest.mark.parametrize(("src", "dst"), one_in(5, product(WIDE, SIGNED)), ids=named)
def test_flags_equal_mpfrs(src, dst):
    x = boundary_inputs(src, dst)
    # Without Inf, a format's top binade may be shorter than MPFR's.
    limit = np.inf if dst.nan != "all_ones" else float(naive.value(dst, dst.top))
    x = x[abs(floats(src, x)) < limit]
    for rounding in MPFR_ROUNDINGS:
        want = expected("truncf.flags", src.name, dst.name, x, rounding=rounding)
        assert not want.match.any()
        theirs = [mpfr_flags(each, dst, rounding) for each in floats(src, x).tolist()]
        assert want.bits.tolist() == theirs, rounding


@pytest.mark.parametrize(("src", "dst"), one_in(3, product(WIDE, SIGNED)), ids=named)
def test_narrowing_equals_mpfr(src, dst):
    x = boundary_inputs(src, dst)
    if not dst.inf:  # MPFR overflows as IEEE 754 does.
        x = x[abs(floats(src, x)) <= float(naive.value(dst, dst.top))]
    for rounding in MPFR_ROUNDINGS:
        values = mpfr_round(floats(src, x), dst, rounding)
        if dst.nan == "negative_zero":
            values[values == 0] = 0
        assert_same_values(
            expected("truncf", src.name, dst.name, x, rounding=rounding), dst, values
        )


@pytest.mark.parametrize("dst", WIDE, ids=named)
def test_scaled_widening_equals_mpfr(dst):
    src = FORMATS["f6E2M3FN"]
    x, scale = np.tile(every_code(src), 253), np.repeat(every_code(E8M0)[:253], 64)
    some = probes.seeded(dst.name).random(len(x)) < 0.2
    x, scale = x[some], scale[some]
    for rounding in MPFR_ROUNDINGS:
        values = mpfr_round(floats(src, x) * floats(E8M0, scale), dst, rounding)
        want = expected("scaling_extf", src.name, dst.name, x, scale=scale, rounding=rounding)
        assert_same_values(want, dst, values)


GFLOAT_FORMATS = {
    "f4E2M1FN": gfloat.formats.format_info_ocp_e2m1,
    "f6E2M3FN": gfloat.formats.format_info_ocp_e2m3,
    "f6E3M2FN": gfloat.formats.format_info_ocp_e3m2,
    "f8E4M3FN": gfloat.formats.format_info_ocp_e4m3,
    "f8E5M2": gfloat.formats.format_info_ocp_e5m2,
}
GFLOAT_ROUNDINGS = {
    "nearest_even": gfloat.RoundMode.TiesToEven,
    "nearest_away": gfloat.RoundMode.TiesToAway,
    "toward_zero": gfloat.RoundMode.TowardZero,
    "upward": gfloat.RoundMode.TowardPositive,
    "downward": gfloat.RoundMode.TowardNegative,
}


@pytest.mark.parametrize("name", [*GFLOAT_FORMATS, E8M0.name])
def test_widening_equals_gfloat(name):
    info = GFLOAT_FORMATS.get(name, gfloat.formats.format_info_ocp_e8m0)
    x = every_code(FORMATS[name])
    values = np.array([gfloat.decode_float(info, code).fval for code in x.tolist()])
    assert_same_values(expected("extf", name, "f64", x), F64, values)


@pytest.mark.parametrize("name", GFLOAT_FORMATS)
@pytest.mark.parametrize("src", WIDE, ids=named)
def test_narrowing_equals_gfloat(src, name):
    dst = FORMATS[name]
    x = boundary_inputs(src, dst)
    if not dst.nan:  # gfloat raises on NaN here, and the standard leaves it open.
        x = x[~np.isnan(floats(src, x))]
    for profile, (rounding, mode) in product(("ocp", "ocp-sat"), GFLOAT_ROUNDINGS.items()):
        saturate = profile == "ocp-sat" or not dst.nan
        with np.errstate(all="ignore"):
            values = gfloat.round_ndarray(GFLOAT_FORMATS[name], floats(src, x), mode, saturate)
        want = expected("truncf", src.name, name, x, profile=profile, rounding=rounding)
        assert_same_values(want, dst, values)


@pytest.mark.parametrize(
    ("op", "pairs"),
    [
        ("extf", list(product(NARROW, WIDE))),
        ("convert", list(permutations(NARROW, 2))),
        ("truncf", list(product(WIDE, NARROW))),
    ],
    ids=["extf", "convert", "truncf"],
)
def test_equals_ml_dtypes(op, pairs):
    for src, dst in pairs:
        x = every_code(src) if src.width <= 16 else boundary_inputs(src, dst)
        with np.errstate(all="ignore"):
            got = x.view(DTYPES[src.name]).astype(DTYPES[dst.name])
            nan = np.isnan(got)
        want = expected(op, src.name, dst.name, x, profile="ml_dtypes")
        assert np.array_equal(want.match, np.where(nan, Match.ANY_NAN, Match.EXACT)), (src, dst)
        wrong = (got.view(want.bits.dtype) != want.bits) & ~nan
        assert not wrong.any(), (src.name, dst.name, x[wrong])


def onnx_cast_cases():
    """Name, input, output and attributes of each Cast case that has a narrow format."""
    # Left alone, ONNX would spend many seconds running every other operator's examples too.
    only_cast = patch.object(
        onnx_cases, "import_recursive", lambda package: import_module(f"{package.__name__}.cast")
    )
    with only_cast, np.errstate(all="ignore"):
        cases = onnx_cases.collect_testcases("Cast")
    formats = {dtype: FORMATS[name] for name, dtype in DTYPES.items()}
    for case in cases:
        (node,) = case.model.graph.node
        for tensors in case.data_sets:
            x, y = (
                numpy_helper.to_array(each) if isinstance(each, TensorProto) else each
                for (each,) in tensors
            )
            src, dst = formats.get(x.dtype), formats.get(y.dtype)
            if src and dst and min(src.width, dst.width) <= 8:
                yield case.name, src, dst, x, y, {each.name: each.i for each in node.attribute}


def test_equals_onnx_cast_cases():
    cases = compared = 0
    for name, src, dst, x, y, attributes in onnx_cast_cases():
        op = "truncf" if dst in NARROW else "extf"
        options = {"profile": "ocp-sat" if attributes.get("saturate", 1) else "ocp"}
        if dst is E8M0:  # ONNX rounds up by default, and `ocp` leaves that open.
            options = {"profile": "ml_dtypes", "rounding": "upward"}
            x, y = x[x > 0], y[x > 0]
        want = expected(op, src.name, dst.name, x, **options)
        open_ = want.match == Match.UNSPECIFIED
        assert np.array_equal(open_, np.isnan(x) & (dst.nan is None)), name
        nan = np.isnan(y)
        assert np.array_equal(want.match == Match.ANY_NAN, nan), name
        exact = ~nan & ~open_
        assert np.array_equal(want.bits[exact], y.view(want.bits.dtype)[exact]), name
        cases += 1
        compared += np.count_nonzero(~open_)
    assert cases >= 32
    assert compared >= 450
