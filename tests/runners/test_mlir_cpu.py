"""The mlir-expand, mlir-apfloat and mlir-fold backends, on real LLVM."""

import importlib
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from fpconform_runners.frameworks import baseline_path

from fpconform.baseline.entries import Key
from fpconform.baseline.reading import read_baselines
from fpconform.baseline.writing import baseline_text
from fpconform.catalog.registry import find_case
from support import LLVM_BIN, check, llvm_tool, refusal

ENVIRONMENT = {"FPCONFORM_LLVM_BIN": LLVM_BIN}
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
    llvm_tool("mlir-opt")
    _, cases = check(backend, *selection.split(), *options, status=status, env=ENVIRONMENT)
    return {(case["id"], case["route"]): case for case in cases}


@cache
def report(backend):
    return run_check(backend, SELECTION, "--baseline", "builtin")


def load(module):
    """The backend's function, in this process."""
    llvm_tool("mlir-opt")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FPCONFORM_LLVM_BIN", str(LLVM_BIN))
        return importlib.import_module(f"fpconform_runners.{module}").backend


@pytest.mark.parametrize(
    ("backend", "ran"), [("mlir-expand", 11), ("mlir-apfloat", 7), ("mlir-fold", 3)]
)
def test_passes_with_its_baseline(backend, ran):
    statuses = [each["status"] for each in report(backend).values()]
    assert len(statuses) - statuses.count("unsupported") == ran
    assert {"pass", "known"} <= set(statuses)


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
    found = report(backend)[case, route]["failures"]
    assert fault in [(each["first"], each["last"], each["got"], each["expected"]) for each in found]


def test_the_sweep_into_fp4_counts_exactly():
    selection = "--op truncf --src f32 --dst f4E2M1FN --sweep"
    (case,) = run_check("mlir-expand", selection, "--baseline", "builtin", "-j2").values()
    assert (case["status"], case["wrong"]) == ("known", 1_056_964_614)
    assert case["checked"] + case["unspecified"] == 1 << 32


@pytest.mark.parametrize("backend", ["mlir-expand", "mlir-apfloat", "mlir-fold"])
def test_fails_with_an_entry_removed_or_altered(backend, tmp_path):
    known = read_baselines([baseline_path(backend)])
    removed, altered = Key(WIDEN, "main", "smoke"), Key(NARROW, "main", "smoke")
    kept = {altered: replace(known[altered], digest=known[altered].digest ^ 1)}
    (tmp_path / "known.toml").write_text(baseline_text(kept))
    selection = SELECTION.replace("--op scaling_extf", "--route main")
    cases = run_check(backend, selection, "--baseline", tmp_path / "known.toml", status=1)
    failed = {each["id"] for each in cases.values() if each["status"] == "fail"}
    assert failed == {removed.case, altered.case}


@pytest.mark.parametrize("backend", ["mlir-expand", "mlir-apfloat", "mlir-fold", "iree"])
def test_each_reason_names_a_version(backend):
    known = read_baselines([baseline_path(backend)])
    assert {key.coverage for key in known} >= {"exhaustive", "edges", "smoke"}
    assert all(re.match(r"\w+ \d+\.\d+\.\d+: \w", each.reason) for each in known.values())


@pytest.mark.parametrize(
    ("module", "names", "reason"),
    [
        ("mlir_expand", ("extf", "f8E4M3FN", "f32"), "does not lower arith.extf"),
        ("mlir_apfloat", ("extf", "f8E5M2", "f64"), "makes invalid IR"),
        ("mlir_apfloat", ("extf", "f8E5M3FNU", "f32"), "this mlir-opt has no type f8E5M3FNU"),
        ("mlir_apfloat", ("extf", "binary8p4se", "f32"), "MLIR has no type for binary8p4se"),
        ("mlir_expand", ("mx.quantize", "f32", "f4E2M1FN"), "has no mx.quantize"),
        ("mlir_fold", ("extf", "f8E5M3FNU", "f32"), "this mlir-opt has no type f8E5M3FNU"),
        ("mlir_fold", ("scaling_extf", "f4E2M1FN", "f32"), "no literal for scaling_extf"),
        ("mlir_fold", ("extf", "f8E5M2", "f32"), "leaves a NaN unfolded"),
    ],
)
def test_declines_with_the_reason(module, names, reason):
    with pytest.raises(NotImplementedError, match=reason):
        load(module)(find_case(*names).names, np.arange(256, dtype=np.uint8))


def test_a_users_format_is_not_taken_for_a_type_of_mlirs():
    case = find_case("extf", "f8E5M2", "f32").names._replace(src="tf32")
    with pytest.raises(NotImplementedError, match="MLIR has no type for tf32"):
        load("mlir_apfloat")(case, np.zeros(1, np.uint8))


def test_a_crash_of_the_compiler_is_an_error(tmp_path):
    for name in ("mlir-translate", "llc"):
        (tmp_path / name).symlink_to(llvm_tool(name))
    crashing = tmp_path / "mlir-opt"
    real = llvm_tool("mlir-opt")
    crashing.write_text(f'#!/bin/sh\n[ "$1" = --help ] && exec {real} "$@"\nkill -SEGV $$\n')
    crashing.chmod(0o755)
    selection = ["--op", "extf", "--src", "f4E2M1FN", "--dst", "f32"]
    _, cases = check("mlir-expand", *selection, status=3, env={"FPCONFORM_LLVM_BIN": tmp_path})
    assert [each["status"] for each in cases] == ["error"] * 3
    assert all("mlir-opt crashed" in each["reason"] for each in cases)


def test_without_llvm_it_says_how_to_get_it(tmp_path):
    assert "install LLVM" in refusal("check", "mlir-fold", env={"FPCONFORM_LLVM_BIN": tmp_path})
