"""`check mlir` and `generate --tool`: the user's own passes, in their own program."""

import json
import re
import sys

import pytest

from runners.available import WITH_LLVM, answered, require
from support import LLVM_BIN, check, fpconform, llvm_tool, refusal, require_mlir_runner, run, tool

WIDEN = ("--op=extf", "--src=e2m1", "--dst=f32")
NARROW = ("--op=truncf", "--src=f16", "--dst=e2m1")


@pytest.fixture(autouse=True)
def llvm():
    require("mlir-expand")


@pytest.fixture
def own_opt(tmp_path):
    """A program that has a pass -my-fp4, and logs its arguments."""
    path = tmp_path / "my bin" / "my-opt"
    path.parent.mkdir()
    path.write_text(
        f"""#!/bin/sh
        echo "$*" >> '{tmp_path}/log'
        for word; do
            shift
            [ "$word" = -my-fp4 ] && word=-arith-expand=include-f4e2m1=true
            set -- "$@" "$word"
        done
        exec {llvm_tool("mlir-opt")} "$@"
        """
    )
    path.chmod(0o755)
    return path


def lit(*arguments, status=0):
    require_mlir_runner()
    program = [sys.executable, "-c", "import lit.main; lit.main.main()", "-v"]
    done = run(*program, *arguments, status=status, env=WITH_LLVM)
    return done.stdout + done.stderr


def test_the_tool_runs_only_the_users_passes(own_opt, tmp_path):
    report = tmp_path / "report.json"
    options = ("--pipeline=-my-fp4", "--tool", own_opt, "--json", report)
    fpconform("check", "mlir", *WIDEN, *options, env=WITH_LLVM)
    document = json.loads(report.read_text())
    checked = {each["route"]: each["checked"] for each in answered(document["cases"])}
    assert (checked.keys() >= {"main", "vector", "packed"}, set(checked.values())) == (True, {16})
    arguments = set((tmp_path / "log").read_text().split())
    splitting = {"-split-input-file", "-output-split-marker=//", "-----"}
    assert arguments - splitting == {"--help", "--version", "-my-fp4", "-mlir-print-op-generic"}
    assert document["run"]["options"] == {"pipeline": "-my-fp4", "tool": str(own_opt)}
    assert "my-opt" in document["run"]["files"].keys() & document["run"]["tools"].keys()
    assert " --pipeline=-my-fp4 " in document["run"]["command"]


@pytest.mark.slow
def test_sweeps_baselines_lit_and_reproducers_work_with_it(own_opt, tmp_path):
    own, known = ("--pipeline=-my-fp4", "--tool", own_opt), tmp_path / "known.toml"
    for mode in (["--sweep"], []):
        words = ("check", "mlir", *NARROW, *own, *mode)
        fpconform(*words, "--write-baseline", known, status=1, env=WITH_LLVM)
        fpconform(*words, "--baseline", known, "--json", tmp_path / "report.json", env=WITH_LLVM)

    fpconform("generate", *NARROW, *own, "--baseline", known, "--emit=mlir", "-o", tmp_path / "out")
    assert re.search(r"Expectedly Failed *: +2", lit(tmp_path / "out/mlir"))
    moved = own_opt.rename(own_opt.with_name("moved"))
    assert "give lit -Dtool=PATH" in lit(tmp_path / "out/mlir", status=2)
    lit(tmp_path / "out/mlir", f"-Dtool={moved}")

    text = fpconform("reproduce", tmp_path / "report.json").stdout
    assert f"// RUN: '{own_opt}' -mlir-print-op-generic -my-fp4 %s" in text
    moved.rename(own_opt)
    (tmp_path / "bug.py").write_text(
        fpconform("reproduce", tmp_path / "report.json", "--as=python").stdout
    )
    assert "got 0x" in run(sys.executable, tmp_path / "bug.py", status=1, env=WITH_LLVM).stderr


@pytest.mark.slow
def test_reports_of_other_passes_do_not_merge(tmp_path):
    for name in ("expand", "-arith-expand=include-f4e2m1=true"):
        options = (f"--pipeline={name}", "--json", tmp_path / f"{len(name)}.json")
        fpconform("check", "mlir", *WIDEN, *options, env=WITH_LLVM)
    assert "their options differ" in refusal("merge", *tmp_path.glob("*.json"))


@pytest.mark.slow
def test_a_real_out_of_tree_tool():
    passes = "builtin.module(func.func(iree-convert-unsupported-float-arith))"
    selection = ("--op=extf", "--src=e4m3fn", "--src=e5m2", "--dst=f32", "--route=main")
    options = ("--pipeline", passes, "--tool", tool("iree-opt"))
    _, cases = check("mlir", *selection, *options, status=1, env=WITH_LLVM)
    assert {each["src"]: each["wrong"] for each in answered(cases)} == {"f8E5M2": 0, "f8E4M3FN": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mlir"], "it needs --pipeline"),
        (["mlir", "--pipeline=-no-such-pass"], "mlir-opt cannot run the passes"),
        (["mlir", "--pipeline=expnad"], "did you mean expand?"),
        (["mlir", "--pipeline=expand", "--tool=no-such-opt"], "cannot find the program"),
        (["ml_dtypes", "--pipeline=expand"], "ml_dtypes takes no --pipeline"),
    ],
)
def test_bad_options_are_refused(arguments, message):
    assert message in refusal("check", *arguments, *WIDEN, env={"FPCONFORM_LLVM_BIN": LLVM_BIN})
