"""Casts from and to integers, on the real libraries and in MLIR's forms."""

import re
import sys

import pytest

from fpconform import check_backend
from render.lit.test_suite import generate, lit, verdicts
from runners.available import WITH_LLVM, require
from support import check, fpconform, require_mlir_runner, run
from support.upstream import upstream_lit

pytestmark = pytest.mark.slow

CASTS = ["sitofp", "uitofp", "fptosi", "fptoui"]
FP8 = "--op=sitofp --op=fptosi --suite=edges --src=i8 --dst=i8 --src=e4m3fn --dst=e4m3fn"


def statuses(cases):
    return {(each["op"], each["status"]) for each in cases}


def causes(cases):
    return {failure["cause"] for each in cases for failure in each["failures"]}


def test_ml_dtypes_passes():
    report = check_backend("ml_dtypes", op=CASTS, suite="edges", jobs=1)
    assert statuses(report.cases) == {(op, "pass") for op in CASTS}


def test_a_sweep_takes_every_integer():
    _, cases = check("ml_dtypes", "--src=i8", "--src=i16", "--dst=e5m2", "--sweep")
    found = {(each["src"], each["coverage"], each["checked"]) for each in cases}
    assert found == {
        ("i8", "exhaustive", 1 << 8),
        ("i16", "exhaustive", 1 << 16),
        ("i16", "sweep", 1 << 16),
    }


def test_torch_rounds_a_large_integer_twice():
    require("torch")
    _, cases = check("torch", "--src=i32", "--dst=e8m0", "--baseline=builtin")
    assert statuses(cases) == {("sitofp", "known"), ("uitofp", "known")}
    assert causes(cases) == {"double rounding through f32"}


def test_jax_takes_six_for_infinity(tmp_path):
    require("jax")
    report = tmp_path / "report.json"
    select = ("--op=fptosi", "--src=e2m1", "--dst=i32")
    done = fpconform("check", "jax", *select, "--json", report, status=1)
    assert "got 0x7fffffff (+2147483647), expected 0x00000006 (+6): the largest" in done.stdout
    program = fpconform("reproduce", report).stdout
    assert "got 0x7fffffff" in run(sys.executable, "-c", program, status=1).stderr
    check("jax", *select, "--baseline=builtin")


def test_the_apfloat_route_rounds_where_the_folder_truncates():
    require("mlir-apfloat")
    _, cases = check("mlir-apfloat", *FP8.split(), "--route=main", status=1, env=WITH_LLVM)
    assert statuses(cases) == {("sitofp", "pass"), ("fptosi", "fail")}
    assert causes(cases) == {"rounds to nearest even"}
    _, cases = check("mlir-fold", *FP8.split(), env=WITH_LLVM)
    assert statuses(cases) == {("sitofp", "pass"), ("fptosi", "pass")}


def test_lit_finds_the_same(tmp_path):
    output = lit(generate(tmp_path, FP8), status=1)
    found = [("FAIL", "execute"), ("PASS", "execute"), ("PASS", "fold"), ("PASS", "fold")]
    assert verdicts(output) == found
    assert re.search(r"\(-1\.5\): got 0xfe \(-2\), expected 0xff \(-1\)", output)


def test_the_tests_for_llvm_project_find_it_too(tmp_path):
    require_mlir_runner()
    fpconform("generate", *FP8.split(), "--emit=upstream", "-o", tmp_path)
    assert upstream_lit(tmp_path / "upstream")[0] == {
        "apfloat-lowers-integers.mlir": "PASS",
        "test-apfloat-integers.mlir": "FAIL",
    }
    fpconform("generate", *FP8.split(), "--emit=upstream", "--pipeline=-cse", "-o", tmp_path)
    found, _ = upstream_lit(tmp_path / "upstream", "--filter=lowers")
    assert found == {"narrow-float-lowers-integers.mlir": "FAIL"}
