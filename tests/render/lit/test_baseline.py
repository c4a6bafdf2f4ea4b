"""Baselines in the generated MLIR tests, run by lit on real LLVM."""

import re
import shlex
import sys
from dataclasses import replace

import pytest

from fpconform.baseline.entries import Baseline, Key
from fpconform.baseline.reading import read_baselines
from fpconform.baseline.writing import baseline_text
from fpconform.harness.known import Known
from runners.available import known_faults
from support import LLVM_BIN, check, fpconform, llvm_tool, require_mlir_runner, run, slow

ENVIRONMENT = {"FPCONFORM_LLVM_BIN": LLVM_BIN}
WIDEN = ["--op", "extf", "--src", "f8E8M0FNU", "--dst", "f32"]
CASE = "extf-f8E8M0FNU-f32-mlir-nearest_even"
KEYS = [Key(CASE, route, "exhaustive") for route in ("main", "fold")]


def lit(folder, selection, baseline, *options, status=0, env=ENVIRONMENT, vector=False):
    """Generate the suite and run it. Returns lit's output, and each test's verdict."""
    require_mlir_runner()
    if isinstance(baseline, dict):
        (folder / "known.toml").write_text(baseline_text(Baseline(baseline)))
        baseline = folder / "known.toml"
    words = [*selection, *options, "--emit=mlir", f"--baseline={baseline}"]
    if not vector:
        words.append("--no-vector")
    fpconform("generate", *words, "-o", folder / "out")
    program = [sys.executable, "-c", "import lit.main; lit.main.main()"]
    done = run(*program, "-v", "-j2", folder / "out/mlir", status=status, env=env)
    found = re.findall(r"^([A-Z]+): fpconform :: (\w+/\w+)", done.stdout, re.MULTILINE)
    return done.stdout + done.stderr, {test: verdict for verdict, test in found}


def built_in():
    known = known_faults("mlir-apfloat")
    return {key: known[key] for key in KEYS}


@pytest.mark.slow
def test_a_baseline_from_check_makes_lit_green(tmp_path):
    """expand cannot run the conversion, and its folding test fails all the same."""
    require_mlir_runner()
    selection = [*WIDEN, "--op", "convert", "--dst", "f8E5M2"]
    path = tmp_path / "written.toml"
    options = ("--write-baseline", path)
    fpconform("check", "mlir-expand", *selection, *options, status=1, env=ENVIRONMENT)
    _, verdicts = lit(tmp_path, selection, path, "--pipeline=expand")
    assert verdicts == {
        "execute/extf": "XFAIL",
        "execute/convert": "UNSUPPORTED",
        "fold/extf": "XFAIL",
        "fold/convert": "XFAIL",
    }


@pytest.mark.parametrize("pipeline", ["apfloat", slow("expand")])
def test_the_built_in_baseline_makes_lit_green(tmp_path, pipeline):
    selection = ["--suite=smoke", "--op=*truncf", "--src=f32", "--dst=f4E2M1FN"]
    _, verdicts = lit(tmp_path, selection, "builtin", f"--pipeline={pipeline}")
    assert verdicts == {
        "execute/truncf": "XFAIL",
        "execute/scaling_truncf": "XFAIL",
        "fold/truncf": "PASS",
    }


@pytest.mark.slow
def test_a_wrong_nan_has_the_digest_that_check_gives_it(tmp_path):
    """Ignoring the rounding mode makes large values NaN, where they should be the maximum."""
    require_mlir_runner()
    selection = ["--op=truncf", "--src=f32", "--dst=f8E4M3FN", "--rounding=toward_zero"]
    selection.append("--suite=smoke")
    path = tmp_path / "written.toml"
    options = ("--write-baseline", path)
    _, cases = check("mlir-apfloat", *selection, *options, status=1, env=ENVIRONMENT)
    assert {"0x7f", "0xff"} <= {each["got"] for each in cases[0]["failures"]}
    _, verdicts = lit(tmp_path, selection, path)
    assert verdicts["execute/truncf"] == "XFAIL"


@pytest.mark.parametrize(
    "change",
    [
        slow(lambda known: None),
        lambda known: replace(known, digest=known.digest ^ 1),
        slow(lambda known: replace(known, wrong=known.wrong + 1)),
        slow(lambda known: Known(known.reason, error=True)),
    ],
    ids=["removed", "digest", "count", "error"],
)
def test_an_entry_removed_or_altered_fails(tmp_path, change):
    known = {key: change(each) for key, each in built_in().items() if change(each)}
    _, verdicts = lit(tmp_path, WIDEN, known, status=1)
    assert verdicts == {"execute/extf": "FAIL", "fold/extf": "FAIL"}


@pytest.mark.slow
def test_a_fixed_fault_fails(tmp_path):
    """Entries that say that E4M3FN widens wrongly, as it does not."""
    case = CASE.replace("f8E8M0FNU", "f8E4M3FN")
    known = {key._replace(case=case): each for key, each in built_in().items()}
    selection = [word.replace("f8E8M0FNU", "f8E4M3FN") for word in WIDEN]
    output, verdicts = lit(tmp_path, selection, known, status=1)
    assert verdicts["execute/extf"] == "FAIL"
    assert "fixed: a stale baseline has 1 wrong" in output


@pytest.mark.slow
def test_a_known_error_holds_but_checks_nothing(tmp_path):
    failing = "--pipeline=-transform-interpreter"  # There is no script for it to run.
    known = {**built_in(), KEYS[0]: Known("it stops", error=True)}
    output, verdicts = lit(tmp_path, WIDEN, known, failing, status=1)
    assert verdicts == {"execute/extf": "XFAIL", "fold/extf": "XFAIL"}
    assert "nothing was checked with the pipeline" in output


@pytest.mark.slow
def test_a_reason_stays_text(tmp_path):
    reason = "a\n// RUN: false\n// XFAIL: *\r// CHECK: no {{x}} %s END.\n// Cannot run: é \\"
    known = {key: replace(each, reason=reason) for key, each in built_in().items()}
    _, verdicts = lit(tmp_path, WIDEN, known)
    assert verdicts == {"execute/extf": "XFAIL", "fold/extf": "XFAIL"}


def faulty_llvm(folder, script):
    """An installation in which what -canonicalize prints goes through a sed script."""
    folder.mkdir()
    for name in ("mlir-runner", "mlir-translate", "llc", "FileCheck"):
        (folder / name).symlink_to(llvm_tool(name))
    real, edit = llvm_tool("mlir-opt"), f"sed -E {shlex.quote(script)}"
    (folder / "mlir-opt").write_text(
        "#!/bin/bash\nset -o pipefail\n"
        f'case "$*" in *-canonicalize*) {real} "$@" | {edit};; *) exec {real} "$@";; esac\n'
    )
    (folder / "mlir-opt").chmod(0o755)
    return {"FPCONFORM_LLVM_BIN": folder}


@pytest.mark.slow
def test_a_folding_test_accepts_more_wrong_answers_than_its_entry_lists(tmp_path):
    """1, 2, 4 and 6 fold to other values, and a baseline lists three intervals at most."""
    require_mlir_runner()
    selection = ["--op=extf", "--src=e2m1", "--dst=f16"]
    script = "s/constant (15360|16384|17408|17920) : i16/constant {} : i16/"
    one, two = (faulty_llvm(tmp_path / each, script.format(each)) for each in "12")
    path = tmp_path / "written.toml"
    options = ("--route=fold", "--write-baseline", path)
    fpconform("check", "mlir-expand", *selection, *options, status=1, env=one, process=True)
    (entry,) = read_baselines([path]).known.values()
    assert sum(each["count"] for each in entry.intervals) < entry.wrong == 4

    assert lit(tmp_path, selection, path, env=one)[1]["fold/extf"] == "XFAIL"
    assert lit(tmp_path, selection, path, env=two, status=1)[1]["fold/extf"] == "FAIL"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("error", "verdict"), [("'arith.trunci'", "XFAIL"), ("'arith.ori'", "FAIL")]
)
def test_a_scalars_error_stands_for_only_that_error_in_vectors(tmp_path, error, verdict):
    key = Key("extf-f8E5M2-f64-mlir-nearest_even", "main", "exhaustive")
    entry = known_faults("mlir-apfloat")[key]
    signature = re.sub(r"'arith\.\w+'", error, entry.signature)
    selection = ["--op=extf", "--src=e5m2", "--dst=f64"]
    known = {key: replace(entry, signature=signature)}
    _, verdicts = lit(tmp_path, selection, known, status=1, vector=True)
    assert (verdicts["execute/extf"], verdicts["vector/extf"]) == (verdict, verdict)
