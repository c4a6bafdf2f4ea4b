"""The mlir-expand, mlir-apfloat and mlir-fold backends, on real LLVM."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from fpconform.baseline.entries import Baseline, Key
from fpconform.baseline.writing import baseline_text
from fpconform.catalog.registry import find_case
from fpconform_runners.common.cases import Case
from runners.available import answered, intervals, known_faults, require
from support import check, llvm_tool, refusal

# FP4 both ways, plain and scaled, and E8M0 widened.
SELECTION = (
    "--suite smoke --op extf --op truncf --op scaling_extf "
    "--src f32 --src f4E2M1FN --src f8E8M0FNU --dst f32 --dst f4E2M1FN"
)
NARROW = "truncf-f32-f4E2M1FN-mlir-nearest_even"
WIDEN = "extf-f8E8M0FNU-f32-mlir-nearest_even"
NAN_AS_INF = ("0xff", "0xff", "0x7f800000", "0x7fc00000")
INF_AS_ZERO = ("0x7f800000", "0x7f800000", "0x0", "0x7")


def run_check(backend, selection, *options, status=0):
    require(backend)
    _, cases = check(backend, *selection.split(), *options, status=status)
    return {(case["id"], case["route"]): case for case in cases}


@cache
def report(backend):
    return run_check(backend, SELECTION, "--baseline", "builtin")


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["mlir-expand", "mlir-apfloat", "mlir-fold"])
def test_passes_with_its_baseline(backend):
    """The baseline lists the supported cases, so none of them is declined."""
    assert {each["status"] for each in answered(report(backend).values())} == {"pass", "known"}


@pytest.mark.parametrize(
    ("backend", "case", "route", "fault"),
    [
        ("mlir-expand", NARROW, "main", ("0xbe800001", "0xbeffffff", "0x1", "0x9")),
        ("mlir-expand", NARROW, "main", ("0x3fa00000", "0x3fa00000", "0x3", "0x2")),
        ("mlir-expand", NARROW, "vector", ("0x80000000", "0xbe800000", "0x0", "0x8")),
        ("mlir-expand", WIDEN, "main", ("0x00", "0x00", "0x00000000", "0x00400000")),
        ("mlir-expand", WIDEN, "fold", NAN_AS_INF),
        ("mlir-apfloat", WIDEN, "main", NAN_AS_INF),
        ("mlir-apfloat", NARROW, "main", INF_AS_ZERO),
        ("mlir-fold", WIDEN, "main", NAN_AS_INF),
        ("mlir-fold", NARROW, "main", INF_AS_ZERO),
    ],
)
def test_faults_of_llvm_22_are_found(backend, case, route, fault):
    assert fault in intervals(report(backend)[case, route])


@pytest.mark.slow
def test_the_sweep_into_fp4_counts_exactly():
    selection = "--op truncf --src f32 --dst f4E2M1FN --sweep"
    case = run_check("mlir-expand", selection, "--baseline", "builtin")[
        "truncf-f32-f4E2M1FN-mlir-nearest_even", "main"
    ]
    assert (case["status"], case["wrong"]) == ("known", 1_056_964_614)
    assert case["checked"] + case["unspecified"] == 1 << 32


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["mlir-expand", "mlir-apfloat", "mlir-fold"])
def test_fails_with_an_entry_removed_or_altered(backend, tmp_path):
    known = known_faults(backend)
    removed, altered = Key(WIDEN, "main", "smoke"), Key(NARROW, "main", "smoke")
    kept = {altered: replace(known[altered], digest=known[altered].digest ^ 1)}
    (tmp_path / "known.toml").write_text(baseline_text(Baseline(kept)))
    selection = SELECTION.replace("--op scaling_extf", "--route main")
    cases = run_check(backend, selection, "--baseline", tmp_path / "known.toml", status=1)
    failed = {each["id"] for each in cases.values() if each["status"] == "fail"}
    assert failed == {removed.case, altered.case}


@pytest.mark.parametrize(
    ("backend", "names", "reason"),
    [
        ("mlir-expand", ("extf", "f8E4M3FN", "f32"), "does not lower arith.extf"),
        ("mlir-apfloat", ("extf", "f8E5M3FNU", "f32"), "mlir-opt has no type f8E5M3FNU"),
        ("mlir-apfloat", ("extf", "binary8p4se", "f32"), "MLIR has no type for binary8p4se"),
        ("mlir-expand", ("mx.quantize", "f32", "f4E2M1FN"), "has no mx.quantize"),
        ("mlir-fold", ("extf", "f8E5M3FNU", "f32"), "mlir-opt has no type f8E5M3FNU"),
        ("mlir-fold", ("scaling_extf", "f4E2M1FN", "f32"), "no literal for scaling_extf"),
        ("mlir-fold", ("extf", "f8E5M2", "f32"), "leaves a NaN unfolded"),
        ("mlir-fold", ("truncf", "f32", "f8E4M3FN"), "leaves a NaN unfolded"),
    ],
)
def test_declines_in_the_first_call_with_the_reason(backend, names, reason):
    case = find_case(*names)
    with pytest.raises(NotImplementedError, match=reason):
        require(backend)(case.for_backend, np.zeros(1, case.source.dtype))


def test_a_users_format_is_not_taken_for_a_type_of_mlirs():
    case = replace(Case.of(find_case("extf", "f8E5M2", "f32").for_backend), src="tf32")
    with pytest.raises(NotImplementedError, match="MLIR has no type for tf32"):
        require("mlir-apfloat")(case, np.zeros(1, np.uint8))


@pytest.mark.parametrize("backend", ["mlir-expand", "mlir-apfloat"])
def test_invalid_ir_is_an_error(backend):
    selection = "--suite edges --op extf --src f4E2M1FN --dst f64 --route main"
    (case,) = run_check(backend, selection, status=3).values()
    assert case["status"] == "error"
    assert case["error"].startswith("raised CompilerError: mlir-opt failed: 'arith.trunc")
    (case,) = run_check(backend, selection, "--baseline", "builtin", status=None).values()
    assert case["status"] == "known"


@pytest.mark.slow
def test_a_crash_of_the_compiler_is_an_error(tmp_path):
    require("mlir-expand")
    for name in ("mlir-translate", "llc"):
        (tmp_path / name).symlink_to(llvm_tool(name))
    crashing = tmp_path / "mlir-opt"
    real = llvm_tool("mlir-opt")
    crashing.write_text(f'#!/bin/sh\n[ "$1" = --help ] && exec {real} "$@"\nkill -SEGV $$\n')
    crashing.chmod(0o755)
    selection = ["--op", "extf", "--src", "f4E2M1FN", "--dst", "f32"]
    environment = {"FPCONFORM_LLVM_BIN": tmp_path}
    _, cases = check("mlir-expand", *selection, status=3, process=True, env=environment)
    ran = [each for each in cases if "this processor" not in each["reason"]]
    assert {each["route"] for each in ran} >= {"main", "vector", "fold"}
    assert {each["status"] for each in ran} == {"error"}
    assert all("mlir-opt crashed" in each["reason"] for each in ran)


@pytest.mark.slow
def test_without_llvm_it_says_how_to_get_it(tmp_path):
    environment = {"FPCONFORM_LLVM_BIN": tmp_path}
    assert "install LLVM" in refusal("check", "mlir-fold", process=True, env=environment)


@pytest.mark.slow
@pytest.mark.parametrize(("backend", "scaled"), [("mlir-expand", "pass"), ("mlir-apfloat", "fail")])
def test_products_run_on_the_main_route_alone(backend, scaled):
    require(backend)
    options = ("--suite=smoke", "--op=*dot", "--src=e2m1", "--src2=e2m1")
    output, cases = check(backend, *options, status=int(scaled == "fail"))
    assert ("a NaN scale read as Inf" in output) == (scaled == "fail")
    assert [(each["op"], each["route"], each["status"]) for each in answered(cases)] == [
        ("dot", "main", "pass"),
        ("mx.dot", "main", scaled),
    ]
    assert not any(each.get("declined_shapes") for each in cases)
