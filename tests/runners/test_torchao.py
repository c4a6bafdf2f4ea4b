"""The torchao backend, on the real package."""

import re
import sys

import numpy as np
import pytest
from fpconform_runners.frameworks import baseline_path

import fpconform
from fpconform import Match
from fpconform.baseline.reading import read_baselines
from fpconform.catalog.registry import build_table, find_case
from fpconform.vectors.coverage import Coverage
from support import check, run

ELEMENTS = ("f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E5M2", "f8E4M3FN")
RULES = ("floor", "ceil", "rceil", "even")


@pytest.fixture(scope="module")
def runner():
    return pytest.importorskip("fpconform_runners.torchao_backend", exc_type=ImportError)


@pytest.fixture(scope="module")
def report(runner):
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
    assert len(having(report, "pass")) == 57


def test_rceil_is_too_low_just_above_a_threshold(report):
    failures = report["mx.scale.rceil-f32-f8E4M3FN"]["failures"]
    found = [(each["first"], each["got"], each["expected"]) for each in failures]
    assert ("0x45e00001", "0x83", "0x84") in found
    assert all(int(got, 16) + 1 == int(expected, 16) for _, got, expected in found)


@pytest.mark.parametrize("element", ELEMENTS)
def test_widening_to_f16_is_wrong_only_under_scales_that_f16_lacks(runner, element):
    table = build_table(find_case("mx.dequantize", element, "f16"), Coverage.EXHAUSTIVE)
    got = runner.backend(table.case.names, **table.operands)
    wrong = (got != table.answer.bits) & (table.answer.match == Match.EXACT)
    exponents = table.operands["scale"][wrong.any(axis=1)].astype(int) - 127
    assert set(exponents) & set(range(-25, 17)) == {-25, 16}


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("rule", RULES)
def test_elements_under_torchaos_own_scales(runner, rule, element):
    """`to_mx` takes no scale, so the model is given the one that it chose."""
    x = build_table(find_case("mx.quantize", "f32", element), Coverage.EXHAUSTIVE).operands["x"]
    x = np.sort(x[x & 0x7FFFFFFF < 0x7F000000])[::3]
    x = x[: len(x) // 32 * 32].reshape(-1, 32)
    values, mode = runner.tensor(x, runner.WIDE["f32"]), runner.ScaleCalculationMode(rule)
    scale, stored = runner.mx_tensor.to_mx(values, runner.ELEMENTS[element], 32, mode)
    got = runner.raw(runner.kernels.unpack_uint4(stored) if element == "f4E2M1FN" else stored)
    scale = runner.raw(scale)[:, 0]

    def model(scale):
        return fpconform.expected("mx.quantize", "f32", element, x, scale=scale).bits

    assert len(set(scale)) > 100
    assert set(scale[(got != model(scale)).any(axis=1)]) == {0}
    instead = np.where(scale == 0, 127 if rule == "rceil" else 1, scale)
    assert np.array_equal(got, model(instead))


def test_declines_a_scale_that_it_would_not_choose(runner):
    x, one = np.ones((1, 16), np.float32).view(np.uint32), np.uint32([0x3F800000])
    names = find_case("nvfp4.quantize", "f32", "e2m1").names
    with pytest.raises(NotImplementedError, match="takes no scale"):
        runner.backend(names, x, scale=np.uint8([0x38]), tensor_scale=one)


def test_baseline_covers_the_small_suites(runner):
    options = ("--op=mx.dequantize", "--op=mx.scale.rceil", "--baseline=builtin", "-j1")
    _, cases = check("torchao", "--suite=edges", "--suite=smoke", *options)
    assert {each["coverage"] for each in cases if each["status"] == "known"} == {"edges", "smoke"}


def test_each_reason_names_a_version():
    reasons = {each.reason for each in read_baselines([baseline_path("torchao")]).values()}
    assert len(reasons) == 2
    assert all(re.match(r"torchao \d+\.\d+[\d.]*: \w", each) for each in reasons)


def test_says_how_to_get_it():
    script = "import sys; sys.modules['torch'] = None; import fpconform_runners.torchao_backend"
    assert "pip install '.[torchao]'" in run(sys.executable, "-c", script, status=1).stderr
