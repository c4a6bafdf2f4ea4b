"""Routes for each processor level, --cpu, and baselines from hosts with other levels."""

import json
import platform
import re

import pytest

from fpconform.baseline.entries import Answered
from fpconform.baseline.reading import read_baselines
from fpconform_runners.llvm.processors import host_levels
from runners.available import WITH_LLVM, answered, require
from support import LLVM_BIN, check, fpconform, llvm_tool, refusal, run
from support.upstream import upstream_lit

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it has no levels")

WIDEN = ("--op=extf", "--src=e2m1", "--dst=f32", "--pipeline=expand")
WRONG = ("--op=truncf", "--src=f32", "--dst=e2m1", "--suite=edges", "--pipeline=expand")
V2 = "x86-64-v2"


@pytest.fixture(autouse=True)
def llvm():
    require("mlir-expand")


def on_host(folder, levels):
    """The backend, on a host that runs only these further levels."""
    (folder / "host.py").write_text(
        "from fpconform_runners.llvm import processors\n"
        f"processors.host_levels = lambda: {levels}\n"
        "from fpconform_runners.mlir_backend import backend\n"
    )
    return f"{folder}/host.py:backend"


def test_the_levels_are_those_that_the_c_library_finds():
    supported = re.findall(r"(x86-64-v\d) \(supported", run("ld.so", "--help").stdout)
    assert host_levels() == sorted(supported)


def test_each_level_has_routes_and_cpu_picks_one():
    _, cases = check("mlir", *WIDEN, env=WITH_LLVM)
    routes = {case["route"] for case in answered(cases)}
    assert {route.partition("@")[2] for route in routes} == {"", *host_levels()}
    _, cases = check("mlir", *WIDEN, "--cpu", V2.upper(), env=WITH_LLVM)
    assert {case["route"] for case in cases} == {
        f"{each}@{V2}" for each in routes if "@" not in each
    }
    _, cases = check("mlir", *WIDEN, "--cpu=x86-64", "--route=odd", env=WITH_LLVM)
    assert [case["route"] for case in cases] == ["odd"]


@pytest.mark.slow
def test_a_fault_of_one_level_fails_only_that_level(tmp_path):
    """Its `llc` and `lli` lose FP4's last bit."""
    tools = tmp_path / "bin"
    tools.mkdir()
    (tmp_path / "lib").symlink_to(LLVM_BIN.parent / "lib")
    for name in ("mlir-opt", "mlir-translate", "FileCheck"):
        (tools / name).symlink_to(llvm_tool(name))
    for name in ("llc", "lli"):
        (tools / name).write_text(
            f'#!/bin/bash\n[[ "$*" = *-mcpu={V2}* ]] || exec {llvm_tool(name)} "$@"\n'
            f'sed -E "s/(and .*i4.* )7/\\16/" | {llvm_tool(name)} "$@"\n'
        )
        (tools / name).chmod(0o755)
    report, environment = tmp_path / "report.json", {"FPCONFORM_LLVM_BIN": tools}
    fpconform("check", "mlir", *WIDEN, "--json", report, status=1, env=environment, process=True)
    cases = json.loads(report.read_text())["cases"]
    assert {case["route"].partition("@")[2] for case in cases if case["status"] == "fail"} == {V2}

    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/bug.mlir").write_text(fpconform("reproduce", report).stdout)
    assert upstream_lit(tmp_path / "tests")[0] == {"bug.mlir": "PASS"}
    assert upstream_lit(tmp_path / "tests", tools=tools)[0] == {"bug.mlir": "FAIL"}


@pytest.mark.slow
def test_a_baseline_holds_on_a_host_with_other_levels(tmp_path):
    def on(levels, *options, status=0):
        backend = on_host(tmp_path, levels)
        return check(backend, *WRONG, *options, status=status, env=WITH_LLVM, process=True)[0]

    with_level, without = tmp_path / "with.toml", tmp_path / "without.toml"
    on([V2], "--write-baseline", with_level, status=1)
    on([], "--write-baseline", without, status=1)
    case = "truncf-f32-f4E2M1FN-mlir-nearest_even"
    assert Answered(case, f"long@{V2}") in read_baselines([with_level]).supported
    assert V2 not in without.read_text()

    before = with_level.read_text()
    text = on([], "--baseline", with_level, "--write-baseline", with_level, "--require-all")
    assert f"this processor cannot run {V2}" in text
    assert with_level.read_text() == before
    on([V2], "--baseline", without)
    on([V2], "--baseline", with_level, "--cpu=x86-64")
    assert f"cannot run {V2}" in refusal(
        "check", on_host(tmp_path, []), *WRONG, f"--cpu={V2}", env=WITH_LLVM, process=True
    )


def test_a_shape_that_a_baseline_lacks_is_newly_tested_and_then_keeps_the_reason(tmp_path):
    known = tmp_path / "known.toml"
    check("mlir", *WRONG, "--route=main", "--write-baseline", known, status=1, env=WITH_LLVM)
    known.write_text(re.sub(r'reason = ".*"', 'reason = "ours"', known.read_text()))
    options = ("--route=odd", "--baseline", known, "--write-baseline", known)
    text, _ = check("mlir", *WRONG, *options, status=1, env=WITH_LLVM)
    assert "newly tested: the baseline has this case only on other routes" in text
    entries = read_baselines([known]).known
    assert {key.route: entry.reason for key, entry in entries.items()} == {
        "main": "ours",
        "odd": "ours",
    }


def test_one_fault_on_many_routes_prints_once():
    text, _ = check("mlir", *WRONG, status=1, env=WITH_LLVM)
    assert text.count("FAIL ") == 1
    assert "  the same on vector, odd, long, " in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mlir", "--pipeline=expand", "--cpu=z80"], "llc has no processor 'z80'"),
        (["mlir-fold", "--cpu=x86-64"], "mlir-fold takes no --cpu"),
        (["mlir-expand", "--cpu=x86-64", "--route=fold@x86-64-v2"], "unknown route"),
    ],
)
def test_bad_options_are_refused(arguments, message):
    assert message in refusal("check", *arguments, *WIDEN[:3], env=WITH_LLVM)
