"""The runners, their reproducers and the built-in baselines on the newest LLVM."""

import re
import sys

import pytest

from support import LLVM_BIN, TRUNK_BIN, check, fpconform, run, trunk
from support.upstream import upstream_lit

pytestmark = pytest.mark.toolchains

AVX2 = "--route vector@x86-64-v3"


def on_trunk(backend, options, status):
    """In a process of its own, since a runner keeps the installation that it found."""
    return check(backend, *options.split(), status=status, env=trunk(), process=True)[1]


def causes(case):
    return {each["cause"] for each in case["failures"]}


def test_the_expansion_rounds_twice_into_fp8():
    cases = on_trunk("mlir-expand", "--op truncf --src f32 --dst e5m2 --dst e4m3fn --sweep -j2", 1)
    cases = [each for each in cases if each["coverage"] == "sweep"]
    assert {each["dst"]: each["wrong"] for each in cases} == {
        "f8E5M2": 1_114_112,
        "f8E4M3FN": 1_294_336,
    }
    assert all("double rounding" in cause for case in cases for cause in causes(case))


def test_the_expansions_other_faults():
    options = "--op truncf --src f16 --src bf16 --dst e4m3fn --dst e5m2 --route main"
    cases = {(each["src"], each["dst"]): each for each in on_trunk("mlir-expand", options, 3)}
    assert cases["f16", "f8E5M2"]["status"] == "pass"
    assert cases["f16", "f8E4M3FN"]["wrong"] == 40
    assert causes(cases["f16", "f8E4M3FN"]) == {"double rounding through a rescaled f16"}
    assert cases["bf16", "f8E4M3FN"]["failures"][0]["first"] == "0x3a81"
    assert "cast incompatible" in cases["bf16", "f8E5M2"]["reason"]


def test_the_intrinsic_loses_a_carry_into_fp8_only_from_avx2_on():
    options = "--op truncf --src f16 --dst e4m3fn --profile llvm"
    cases = on_trunk("llvm", f"{options} --route vector@x86-64-v2 {AVX2}", 1)
    assert [each["wrong"] for each in cases] == [0, 1_792]


@pytest.mark.parametrize(
    "backend", ["mlir-expand", "mlir-apfloat", "mlir-emulate", "mlir-fold", "llvm"]
)
def test_the_built_in_baselines_hold(backend):
    cases = on_trunk(backend, "--suite smoke --baseline builtin -j2", 0)
    assert "pass" in {each["status"] for each in cases}


@pytest.mark.parametrize("pipeline", ["apfloat", "expand"])
def test_one_suite_is_green_on_both(tmp_path, pipeline):
    trunk()
    narrow = ["--src=e8m0", "--src=e5m2", "--dst=e2m1", "--dst=e4m3fn"]
    casts = ["--op=*extf", "--op=*truncf"]
    options = ["--suite=edges", *casts, "--src=f32", "--dst=f32", *narrow, "--emit=mlir"]
    fpconform("generate", *options, "--pipeline", pipeline, "--baseline=builtin", "-o", tmp_path)
    lit = [sys.executable, "-c", "import lit.main; lit.main.main()", "-v", tmp_path / "mlir"]
    outputs = [run(*lit, env={"FPCONFORM_LLVM_BIN": each}).stdout for each in (LLVM_BIN, TRUNK_BIN)]
    verdicts = [re.search(r"(\w+): fpconform :: fold/extf-f8E8M0FNU", each)[1] for each in outputs]
    assert verdicts == ["XFAIL", "PASS"]


@pytest.mark.parametrize(
    ("backend", "options", "name"),
    [
        ("mlir-expand", "--src f32 --dst e5m2 --route main", "bug.mlir"),
        ("llvm", "--src f16 --dst e2m1 --profile llvm-sat --route vector", "bug.ll"),
        ("llvm", f"--src f16 --dst e4m3fn --profile llvm --suite exhaustive {AVX2}", "bug.ll"),
        ("llvm", "--src f32 --dst e5m2 --profile llvm-sat --route constant", "bug.ll"),
    ],
)
def test_a_reproducer_has_the_options_that_check_used(tmp_path, backend, options, name):
    report = tmp_path / "report.json"
    words = ("check", backend, "--suite=edges", "--op=truncf", *options.split())
    fpconform(*words, "--json", report, status=1, env=trunk(), process=True)
    text = fpconform("reproduce", report, env={"FPCONFORM_LLVM_BIN": LLVM_BIN}).stdout
    got, expected = re.search(r"got (\w+) .*, expected (\w+)", text).groups()
    (tmp_path / name).write_text(text)
    (tmp_path / f"as-it-is-{name}").write_text(text.replace(f": got {expected}", f": got {got}"))
    verdicts, output = upstream_lit(tmp_path, tools=TRUNK_BIN)
    assert verdicts == {name: "FAIL", f"as-it-is-{name}": "PASS"}, output
