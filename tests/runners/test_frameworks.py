"""The torch, jax, onnx and onnxruntime backends, on the real packages."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from fpconform.baseline.entries import Baseline
from fpconform.baseline.writing import baseline_text
from runners.available import answered, intervals, known_faults, require
from support import check

pytestmark = pytest.mark.slow

BACKENDS = ("torch", "jax", "onnx", "onnxruntime")


@cache
def report(backend):
    """The default suite's results, by id and route. It must pass with the backend's baseline."""
    require(backend)
    _, cases = check(backend, "--baseline", "builtin")
    return {(case["id"], case["route"]): case for case in cases}


def failures(backend, case_id, route="main"):
    return intervals(report(backend)[case_id, route])


@pytest.mark.parametrize("backend", BACKENDS)
def test_passes_with_its_baseline(backend):
    """The baseline lists the supported cases, so none of them is declined."""
    ran = answered(report(backend).values())
    assert {each["status"] for each in ran} == {"pass", "known"}


@pytest.mark.parametrize("backend", BACKENDS)
def test_baseline_covers_the_small_suites(backend):
    require(backend)
    options = ("--op", "truncf", "--dst", "f8E8M0FNU", "--dst", "f8E4M3FNUZ")
    suites = ("--suite", "edges", "--suite", "smoke")
    _, cases = check(backend, *suites, *options, "--baseline", "builtin")
    assert {each["coverage"] for each in cases if each["status"] == "known"} == {"edges", "smoke"}


@pytest.mark.parametrize("backend", BACKENDS)
def test_fails_with_an_entry_removed_or_altered(backend, tmp_path):
    require(backend)
    known = known_faults(backend)
    removed, altered = [
        key
        for key in known
        if re.fullmatch("truncf-(bf16|f32)-.*-nearest_even", key.case)
        and (key.route, key.coverage) == ("main", "exhaustive")
    ][:2]
    del known[removed]
    known[altered] = replace(known[altered], digest=known[altered].digest ^ 1)
    path = tmp_path / "baseline.toml"
    path.write_text(baseline_text(Baseline(known)))

    selection = [
        word
        for _, src, dst, *_ in (key.case.split("-") for key in (removed, altered))
        for word in ("--src", src, "--dst", dst)
    ]
    options = ("--op", "truncf", "--route", "main", "--baseline", path)
    _, cases = check(backend, *selection, *options, status=1)
    failed = {each["id"] for each in cases if each["status"] == "fail"}
    assert failed == {removed.case, altered.case}


@pytest.mark.parametrize("profile", ["onnx-19-nosat", "onnx-24-nosat"])
def test_onnxruntime_mishandles_a_band_of_overflow(profile):
    assert failures("onnxruntime", f"truncf-f32-f8E4M3FN-{profile}-nearest_even") == [
        ("0x43f00000", "0x43f7ffff", "0x7e", "0x7f"),  # [480, 496)
        ("0xc3f00000", "0xc3f7ffff", "0xfe", "0x7f"),
    ]
    assert failures("onnxruntime", f"truncf-f32-f8E5M2-{profile}-nearest_even") == [
        ("0x47700000", "0x477fffff", "0x7f", "0x7c"),  # [61440, 65536)
        ("0xc7700000", "0xc77fffff", "0xff", "0xfc"),
    ]


@pytest.mark.parametrize(("backend", "profile"), [("torch", "torch"), ("onnxruntime", "onnx-24")])
def test_f64_is_rounded_twice(backend, profile):
    first, _, got, expected = min(failures(backend, f"truncf-f64-f8E4M3FN-{profile}-nearest_even"))
    assert (first, got, expected) == ("0x3f50000000000001", "0x00", "0x01")


@pytest.mark.parametrize("backend", ["torch", "jax"])
def test_subnormals_round_up_into_e8m0(backend):
    found = failures(backend, f"truncf-f32-f8E8M0FNU-{backend}-nearest_even")
    assert found[0] == ("0x00400001", "0x005fffff", "0x01", "0x00")


@pytest.mark.parametrize("backend", ["onnx", "onnxruntime"])
@pytest.mark.parametrize("dst", ["f8E4M3FNUZ", "f8E5M2FNUZ"])
def test_infinity_saturates_into_fnuz_before_opset_24(backend, dst):
    assert failures(backend, f"truncf-f32-{dst}-onnx-19-nearest_even") == [
        ("0x7f800000", "0x7f800000", "0x7f", "0x80"),
        ("0xff800000", "0xff800000", "0xff", "0x80"),
    ]
    assert failures(backend, f"truncf-f32-{dst}-onnx-24-nearest_even") == []


@pytest.mark.parametrize("backend", ["onnx", "onnxruntime"])
def test_onnx_round_modes(backend):
    require(backend)
    roundings = ("upward", "downward", "toward_zero", "nearest_away")
    options = [word for each in roundings for word in ("--rounding", each)]
    _, cases = check(backend, "--dst", "f8E8M0FNU", *options, "--baseline", "builtin")
    ran = {(each["profile"], each["rounding"]) for each in cases if each["checked"]}
    profiles = ["onnx-24", "onnx-24-nosat", *(["onnx-28"] if backend == "onnx" else [])]
    assert ran == {(name, each) for name in profiles for each in roundings}


@pytest.mark.parametrize(
    ("backend", "supported"), [("onnx", {"ocp", "onnx-28", "onnx-28-nosat"}), ("onnxruntime", ())]
)
def test_fp6_needs_opset_28_and_the_reference(backend, supported):
    require(backend)
    profiles = [f"--profile={name}" for name in ("ocp", "onnx-24", "onnx-28", "onnx-28-nosat")]
    sources = ("--src=f32", "--src=f6E2M3FN", "--src=f6E3M2FN")
    targets = ("--dst=f32", "--dst=f6E2M3FN", "--dst=f6E3M2FN")
    options = ("--suite=edges", "--op=extf", "--op=truncf", *sources, *targets, *profiles)
    _, cases = check(backend, *options, status=0 if supported else 3)
    assert len(cases) == 16
    for each in cases:
        assert each["status"] == ("pass" if each["profile"] in supported else "unsupported")


def test_onnx_saturates_as_another_profile_does():
    require("onnx")
    profiles = ("--profile", "ocp", "--profile", "ocp-sat")
    _, cases = check("onnx", "--op", "truncf", "--src", "f32", "--dst", "f8E4M3FN", *profiles)
    assert [each["status"] for each in cases] == ["pass", "pass"]


def test_jax_folds_constants_to_other_answers():
    case_id = "truncf-f32-f4E2M1FN-jax-nearest_even"
    assert failures("jax", case_id) == []
    assert failures("jax", case_id, "constant") == [("0xff800001", "0xffffffff", "0x0", "0x8")]


def test_the_constant_route_leaves_the_conversion_to_the_compiler():
    require("jax")
    from fpconform_runners.libraries.standalone.jax import lower_constant

    lowered = lower_constant(np.arange(1000, dtype=np.uint32), "float32", "float8_e4m3fn")
    assert "stablehlo.convert" in lowered.as_text()
    assert " convert(" not in lowered.compile().as_text()
