"""The torchao backend, on the real package."""

import numpy as np
import pytest

import fpconform
from fpconform import Match
from fpconform.catalog.registry import build_table, find_case
from fpconform.vectors.coverage import Coverage
from fpconform_runners.libraries import torchao as calls
from runners.available import require
from support import check

pytestmark = pytest.mark.slow

ELEMENTS = ("f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E5M2", "f8E4M3FN")
RULES = ("floor", "ceil", "rceil", "even")


@pytest.fixture(scope="module")
def backend():
    return require("torchao")


@pytest.fixture(scope="module")
def report(backend):
    _, cases = check("torchao", "--op=mx.*", "--op=nvfp4.*", "--baseline=builtin", "-j1")
    return {case["id"].removesuffix("-torchao-nearest_even"): case for case in cases}


def having(report, status):
    return {name for name, case in report.items() if case["status"] == status}


def test_agrees_but_for_rceil_and_widening_to_f16(report):
    assert having(report, "known") == {
        name
        for element in ELEMENTS
        for name in (f"mx.scale.rceil-f32-{element}", f"mx.dequantize-{element}-f16")
    }
    assert having(report, "unsupported") == {
        name for name in report if name.startswith("mx.quantize") or "-f16-" in name
    }
    passed = {report[name]["op"] for name in having(report, "pass")}
    assert passed == {case["op"] for case in report.values()} - {"mx.quantize"}


def test_rceil_is_too_low_just_above_a_threshold(report):
    failures = report["mx.scale.rceil-f32-f8E4M3FN"]["failures"]
    found = [(each["first"], each["got"], each["expected"]) for each in failures]
    assert ("0x45e00001", "0x83", "0x84") in found
    assert all(int(got, 16) + 1 == int(expected, 16) for _, got, expected in found)


@pytest.mark.parametrize("element", ELEMENTS)
def test_widening_to_f16_is_wrong_only_under_scales_that_f16_lacks(backend, element):
    table = build_table(find_case("mx.dequantize", element, "f16"), Coverage.EXHAUSTIVE)
    got = backend(table.case.for_backend, **table.operands)
    wrong = (got != table.answer.bits) & (table.answer.match == Match.EXACT)
    exponents = table.operands["scale"][wrong.any(axis=1)].astype(int) - 127
    assert set(exponents) & set(range(-25, 17)) == {-25, 16}


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("rule", RULES)
def test_elements_under_torchaos_own_scales(backend, rule, element):
    """`to_mx` takes no scale, so the model is given the one that it chose."""
    from fpconform_runners.libraries.standalone import torchao as runner

    x = build_table(find_case("mx.quantize", "f32", element), Coverage.EXHAUSTIVE).operands["x"]
    x = np.sort(x[x & 0x7FFFFFFF < 0x7F000000])[::3]
    x = x[: len(x) // 32 * 32].reshape(-1, 32)
    values, mode = runner.tensor(x, "float32"), runner.ScaleCalculationMode(rule)
    scale, stored = runner.mx_tensor.to_mx(values, runner.dtype(calls.ELEMENTS[element]), 32, mode)
    got = runner.raw(runner.kernels.unpack_uint4(stored) if element == "f4E2M1FN" else stored)
    scale = runner.raw(scale)[:, 0]

    def model(scale):
        return fpconform.expected("mx.quantize", "f32", element, x, scale=scale).bits

    assert len(set(scale)) > 100
    assert set(scale[(got != model(scale)).any(axis=1)]) == {0}
    instead = np.where(scale == 0, 127 if rule == "rceil" else 1, scale)
    assert np.array_equal(got, model(instead))


def test_a_scale_that_it_would_not_choose_is_an_error(backend):
    x, one = np.ones((1, 16), np.float32).view(np.uint32), np.uint32([0x3F800000])
    names = find_case("nvfp4.quantize", "f32", "e2m1").names
    with pytest.raises(ValueError, match="takes no scale"):
        backend(names, x, scale=np.uint8([0x38]), tensor_scale=one)


def test_baseline_covers_the_small_suites(backend):
    options = ("--op=mx.dequantize", "--op=mx.scale.rceil", "--baseline=builtin", "-j1")
    _, cases = check("torchao", "--suite=edges", "--suite=smoke", *options)
    assert {each["coverage"] for each in cases if each["status"] == "known"} == {"edges", "smoke"}
