"""The torchao backend, on the real package."""

import numpy as np
import pytest

from fpconform import Match
from fpconform.catalog.registry import build_table, find_case
from fpconform.vectors.coverage import Coverage
from runners.available import require
from support import check

pytestmark = pytest.mark.slow

ELEMENTS = ("f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E5M2", "f8E4M3FN")
QUANTISING = ("--op=mx.scale.*", "--op=nvfp4.*scale", "--op=*.encode*", "--op=[mn]*quantize*")
RULES = ("floor", "ceil", "rceil", "even")


@pytest.fixture(scope="module")
def backend():
    return require("torchao")


@pytest.fixture(scope="module")
def report(backend):
    _, cases = check("torchao", *QUANTISING, "--baseline=builtin", "-j1")
    return {case["id"].removesuffix("-torchao-nearest_even"): case for case in cases}


def having(report, status):
    return {name for name, case in report.items() if case["status"] == status}


def test_agrees_but_for_rceil_scale_zero_and_widening_to_f16(report):
    assert having(report, "known") == {
        name
        for element in ELEMENTS
        for name in (f"mx.scale.rceil-f32-{element}", f"mx.dequantize-{element}-f16")
    } | {name for name in report if name.startswith("mx.encode") and "-f16-" not in name}
    assert having(report, "unsupported") == {
        name for name in report if name.startswith("mx.quantize") or "-f16-" in name
    }
    passed = {report[name]["op"] for name in having(report, "pass")}
    others = {"mx.quantize", *(f"mx.encode.{rule}" for rule in RULES)}
    assert passed == {case["op"] for case in report.values()} - others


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


def test_elements_are_wrong_only_under_scale_zero(report):
    for rule in RULES:
        causes = {each["cause"] for each in report[f"mx.encode.{rule}-bf16-f8E4M3FN"]["failures"]}
        assert causes == {f"scale 0 misread as {'one' if rule == 'rceil' else '2^-126'}"}


def test_the_other_faults_are_named_too(report):
    for name, cause in (
        ("mx.scale.rceil-f32-f8E4M3FN", "log2 taken in f32"),
        ("mx.dequantize-f4E2M1FN-f16", "scale cast to f16"),
    ):
        assert {each["cause"] for each in report[name]["failures"]} == {cause}


def test_it_is_one_of_the_quantisers_that_nvfp4_allows(backend):
    options = ("--op=nvfp4.*scale", "--op=nvfp4.encode", "--op=nvfp4.*quantize*", "--profile=nvfp4")
    _, cases = check("torchao", *options, "-j1")
    passed = {each["op"] for each in cases if each["status"] == "pass"}
    assert passed == {each["op"] for each in cases} - {"nvfp4.quantize"}


def test_a_scale_that_it_would_not_choose_is_an_error(backend):
    x, one = np.ones((1, 16), np.float32).view(np.uint32), np.uint32([0x3F800000])
    case = find_case("nvfp4.quantize", "f32", "e2m1").for_backend
    with pytest.raises(ValueError, match="takes no scale"):
        backend(case, x, scale=np.uint8([0x38]), tensor_scale=one)


def test_baseline_covers_the_small_suites(backend):
    options = ("--op=mx.dequantize", "--op=mx.scale.rceil", "--baseline=builtin", "-j1")
    _, cases = check("torchao", "--suite=edges", "--suite=smoke", *options)
    assert {each["coverage"] for each in cases if each["status"] == "known"} == {"edges", "smoke"}
