"""Miscompiles that need one shape, planted in a real compiler. `check` and lit blame that shape."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from fpconform.backends.processors import split_route
from runners.available import WITH_LLVM, require
from support import LIT, LLVM_BIN, check, fpconform, require_mlir_runner, run, slow

NARROW = "--op truncf --src f32 --dst e4m3fn"
EMULATING = "--pipeline=-test-emulate-narrow-int=arith-compute-bitwidth=1 -convert-arith-to-apfloat"


@pytest.fixture(autouse=True)
def llvm():
    require("mlir-apfloat")
    require_mlir_runner()


def miscompiling(folder, fault, selection):
    """The options for a compiler with that fault."""
    path, script = folder / "my-opt", Path(__file__).with_name("miscompiling_opt.py")
    words = [
        "env",
        f"FAULT={fault}",
        f"FPCONFORM_LLVM_BIN={LLVM_BIN}",
        sys.executable,
        "-S",
        script,
    ]
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    path.chmod(0o755)
    return [*selection.split(), "--suite=edges", "--pipeline=apfloat", f"--tool={path}"]


def lit(folder, *options, status, lit_options=()):
    fpconform("generate", *options, "--emit=mlir", "--no-fold", "-o", folder / "out")
    return run(*LIT, "-v", *lit_options, folder / "out/mlir", status=status, env=WITH_LLVM).stdout


def shapes_with(status, cases):
    return {split_route(case["route"])[0] for case in cases if case["status"] == status}


def reproducer_status(folder, report, *options, llvm=LLVM_BIN.parent):
    """That of the command in its heading, which needs no lit."""
    text = fpconform("reproduce", report, *options).stdout
    (folder / "bug.mlir").write_text(text)
    assert "// Seen with LLVM " in text
    script = "\n".join(re.findall(r"^//   (.*)", text.partition("// RUN:")[0], re.MULTILINE))
    return run("bash", "-c", script, cwd=folder, env={"LLVM": llvm}, status=None).returncode


@pytest.mark.parametrize(
    ("fault", "selection", "route"),
    [
        ("last lane", NARROW, "odd"),
        slow("swapped halves", NARROW, "long"),
        slow("repeated row", NARROW, "2d"),
        slow("folded round trip", NARROW, "round-trip"),
        slow("0-D through f16", NARROW, "0d"),
        slow("high nibble first", "--op extf --src e2m1 --dst f32", "packed"),
        slow("last byte of FP6", "--op convert --src e2m1 --dst e3m2", "packed"),
        slow("one scale for 32", "--op scaling_extf --src e2m1 --dst f32", "long"),
    ],
)
def test_a_miscompile_fails_only_its_own_shape(tmp_path, fault, selection, route):
    # LLVM 22 misreads the NaN scale on every route, so a baseline of the right compiler has that.
    options, known = miscompiling(tmp_path, "none", selection), tmp_path / "known.toml"
    check("mlir", *options, "--write-baseline", known, status=None, env=WITH_LLVM)
    options = [*miscompiling(tmp_path, fault, selection), "--baseline", known]
    text, cases = check("mlir", *options, status=1, env=WITH_LLVM, process=True)
    assert shapes_with("fail", cases) == {route}
    assert ("narrowing and then widening differs" in text) == (route == "round-trip")

    output = lit(tmp_path, *options, status=1)
    assert "\nFAIL: fpconform :: execute/" not in output
    assert set(re.findall(r"The routes that failed: (.*)", output)) == {route}


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "route"), [("last lane", "odd"), ("repeated row", "2d")])
def test_a_red_log_leads_to_a_bug_report(tmp_path, fault, route):
    output = lit(tmp_path, *miscompiling(tmp_path, fault, NARROW), status=1)
    command, report = re.search(r"To diagnose it: fpconform (.*)", output)[1], tmp_path / "r.json"
    fpconform(*shlex.split(command), "--json", report, status=1, env=WITH_LLVM, process=True)
    assert shapes_with("fail", json.loads(report.read_text())["cases"]) == {route}
    assert reproducer_status(tmp_path, report) == 1
    miscompiling(tmp_path, "none", NARROW)
    assert reproducer_status(tmp_path, report) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "reason"),
    [("crash in rank 2", "my-opt crashed (Aborted)"), ("invalid IR in rank 2", "my-opt failed: ")],
)
def test_an_error_is_blamed_on_its_own_shape(tmp_path, fault, reason):
    options, known = miscompiling(tmp_path, fault, NARROW), tmp_path / "known.toml"
    report = tmp_path / "report.json"
    outputs = ("--json", report, "--write-baseline", known)
    fpconform("check", "mlir", *options, *outputs, status=3, env=WITH_LLVM, process=True)
    (broken,) = [case for case in json.loads(report.read_text())["cases"] if case.get("error")]
    assert broken["route"] == "2d"
    assert broken["reason"].startswith(reason)
    assert ".py" not in broken["reason"]

    assert "The routes that failed: 2d\n" in lit(tmp_path, *options, status=1)
    assert "XFAIL: fpconform :: vector/" in lit(tmp_path, *options, "--baseline", known, status=0)
    assert reproducer_status(tmp_path, report) != 0
    miscompiling(tmp_path, "none", NARROW)
    assert reproducer_status(tmp_path, report) == 0


@pytest.mark.slow
def test_a_shape_that_the_pipeline_leaves_is_not_counted_as_passed(tmp_path):
    """The passes are a script's here, since only it can leave one shape alone."""
    options = miscompiling(tmp_path, "none", NARROW)
    (tmp_path / "my-opt").write_text(
        "#!/bin/bash\n"
        f'[[ "$*" = --* || "$*" = *.mlir* ]] && exec {LLVM_BIN}/mlir-opt "$@"\n'
        f'text=$(cat); [[ $text = *"vector<2x3xf"* ]] && set -- -cse\n'
        f'exec {LLVM_BIN}/mlir-opt "$@" <<< "$text"\n'
    )
    output = lit(tmp_path, *options, status=0)
    assert "Not tested on the route 2d: the pipeline does not lower arith.truncf (1 of" in output
    assert "required" in lit(tmp_path, *options, status=1, lit_options=["-Drequire_all=1"])


@pytest.mark.slow
def test_the_emulation_of_fp4_in_memory_loads_from_the_wrong_nibble(tmp_path):
    options = ["--op=extf", "--src=e2m1", "--dst=f32", EMULATING]
    _, cases = check("mlir", *options, status=1, env=WITH_LLVM)
    assert shapes_with("fail", cases) == {"memref"}
    assert "The routes that failed: memref\n" in lit(tmp_path, *options, status=1)


def test_a_case_runs_only_on_the_routes_that_are_for_it():
    options = ("--op=extf", "--src=e5m2", "--dst=f32", "--pipeline=apfloat", "--require-all")
    _, cases = check("mlir", *options, env=WITH_LLVM)
    assert shapes_with("pass", cases) == {"main", "vector", "odd", "long", "2d", "0d"}
    text, _ = check("mlir", *options[:-1], "--route=packed", status=3, env=WITH_LLVM)
    assert "the route packed is not for these formats" in text
