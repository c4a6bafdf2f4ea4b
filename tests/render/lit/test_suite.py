"""The generated MLIR suite, run by lit on real LLVM."""

import re
import shlex
import sys

import pytest

from fpconform.catalog.registry import build_table, find_case
from fpconform.render.forms import Options
from fpconform.render.lit.suite import MlirSuite
from fpconform.vectors.coverage import Coverage
from support import LLVM_BIN, fpconform, llvm_tool, refusal, require_mlir_runner, run, slow, tool

WIDEN_FP4 = "--op extf --src f4E2M1FN --dst f32"
WIDEN_FP8 = "--op extf --src f8E4M3FN --dst f32"


def generate(folder, selection, pipeline="apfloat", *, vector=False):
    options = ["--emit=mlir"] if vector else ["--emit=mlir", "--no-vector"]
    fpconform("generate", *selection.split(), *options, f"--pipeline={pipeline}", "-o", folder)
    return folder / "mlir"


def lit(*arguments, status=0, llvm=LLVM_BIN, env=None, program=None):
    require_mlir_runner()
    words = [program] if program else [sys.executable, "-c", "import lit.main; lit.main.main()"]
    environment = {"FPCONFORM_LLVM_BIN": llvm, **(env or {})}
    done = run(*words, "-v", "-j2", *arguments, status=status, env=environment)
    return done.stdout + done.stderr


def verdicts(output):
    return sorted(re.findall(r"^([A-Z]+): fpconform :: (\w+)/", output, re.MULTILINE))


def edit(folder, old, new):
    (path,) = folder.glob("*.mlir")
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def partial_llvm(folder, *names):
    """An installation with only these programs, and no libraries."""
    (folder / "bin").mkdir()
    for name in names:
        script(folder / "bin" / name, f'exec {llvm_tool(name)} "$@"')
    return folder / "bin"


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("selection", "checked"),
    [
        ("--op truncf --src f16 --dst f8E4M3FN", 65536),
        slow("--op convert --src f8E4M3FN --dst f8E5M2", 256),
        slow("--op convert --src f8E5M2FNUZ --dst f8E5M2", 256),
    ],
)
def test_a_right_pipeline_passes(tmp_path, selection, checked):
    suite = generate(tmp_path, selection, vector=True)
    found = [each for each in verdicts(lit(suite)) if each != ("UNSUPPORTED", "convertf")]
    assert found == [("PASS", "execute"), ("PASS", "fold"), ("PASS", "vector")]
    (path,) = suite.glob("execute/*-mlir-nearest_even.mlir")
    assert f"// CHECK: checked {checked}\n" in path.read_text()


def test_one_flipped_bit_fails(tmp_path):
    suite = generate(tmp_path, WIDEN_FP4)
    edit(suite / "execute", "0x3fc00000", "0x3fc00001")
    edit(suite / "fold", f"constant {0x3FC00000} :", f"constant {0x3FC00001} :")
    output = lit(suite, status=1)
    assert verdicts(output) == [("FAIL", "execute"), ("FAIL", "fold")]
    assert "x = 0x3 (+1.5): got 0x3fc00000 (+1.5), expected 0x3fc00001 (+1.50000012)" in output
    command = re.search("To see why: fpconform (.*)", output)[1]
    assert "0x3fc00000 (1.5)" in fpconform(*shlex.split(command)).stdout
    assert "wrong 1 " in output
    assert "@from_0x3_to_0x3fc00000" in output


def test_a_fault_in_vectors_alone_fails(tmp_path):
    llvm = partial_llvm(tmp_path, "mlir-runner", "FileCheck")
    (tmp_path / "lib").symlink_to(LLVM_BIN.parent / "lib")
    signed = "s/arith.extui \\(.* : vector<8xi4>\\)/arith.extsi \\1/"
    script(llvm / "mlir-opt", f'{llvm_tool("mlir-opt")} "$@" | sed "{signed}"')
    suite = generate(tmp_path / "out", "--op convert --src e2m3 --dst e2m1 --no-fold", vector=True)
    output = lit(suite, status=1, llvm=llvm)
    assert verdicts(output) == [("FAIL", "vector"), ("PASS", "execute")]
    assert "Not tested: constant folding (see --no-fold)" in output


@pytest.mark.slow
def test_two_suites_in_one_run_keep_their_own_baselines(tmp_path):
    selection = "--op extf --src e8m0 --dst f32 --no-fold"
    known = generate(tmp_path / "known", f"{selection} --baseline builtin")
    output = lit(known, generate(tmp_path / "strict", selection), status=1)
    assert verdicts(output) == [("FAIL", "execute"), ("XFAIL", "execute")]


@pytest.mark.slow
def test_not_folding_fails(tmp_path):
    suite = generate(tmp_path, WIDEN_FP4)
    edit(suite / "fold", " -canonicalize", "")
    assert verdicts(lit(suite / "fold", status=1)) == [("FAIL", "fold")]


@pytest.mark.parametrize(
    ("pipeline", "selection", "faults"),
    [
        (
            "expand",
            "--op truncf --src f32 --dst f4E2M1FN",
            [
                "x = 0xbe800001: got 0x1, expected 0x9",  # The sign is lost.
                "x = 0x3fa00000: got 0x3, expected 0x2",  # Ties round away from zero.
                "x = 0x40200000: got 0x5, expected 0x4",
                "x = 0xc0a00000: got 0xf, expected 0xe",
                "x = 0x80000000: got 0x0, expected 0x8",
            ],
        ),
        slow(
            "expand",
            "--op extf --src f8E8M0FNU --dst f32",
            ["x = 0x00: got 0x00000000, expected 0x00400000"],
        ),
        slow(
            "apfloat",
            "--op extf --op scaling_extf --src f8E8M0FNU --dst f32",
            [
                "x = 0xff: got 0x7f800000, expected NaN",
                "x = 0xff, scale 0x00: got 0x7f800000, expected NaN",
                "FAIL: fpconform :: fold/extf",
                "@from_0xff_to_nan",
            ],
        ),
        slow(
            "apfloat",
            "--op truncf --src f32 --dst f4E2M1FN --dst f6E2M3FN",
            ["x = 0x7f800000: got 0x0, expected 0x7", "x = 0xff800000: got 0x20, expected 0x3f"],
        ),
        slow(
            "apfloat",
            "--op extf --src f8E5M2 --dst f64",
            ["FAIL: fpconform :: execute/", "cast incompatible"],
        ),
        slow(
            "apfloat",
            "--op truncf --src f32 --dst f8E5M2 --rounding toward_zero",
            ["got 0x01, expected 0x00"],  # The attribute is ignored.
        ),
    ],
)
def test_faults_of_llvm_22_are_shown(tmp_path, pipeline, selection, faults):
    output = lit(generate(tmp_path, selection, pipeline), status=1)
    output = re.sub(r" \([^()]*\)", "", output)  # The values in decimal.
    assert [fault for fault in faults if fault not in output] == []


@pytest.mark.parametrize(
    ("pipeline", "selection", "reason"),
    [
        ("expand", WIDEN_FP8, "the pipeline does not lower arith.extf"),
        slow(
            "apfloat", "--op extf --src binary8p4se --dst f32", "MLIR has no type for binary8p4se"
        ),
        ("-no-such-pass", WIDEN_FP4, "mlir-opt has no -no-such-pass"),
        slow("builtin.module(no-such-pass)", WIDEN_FP4, "mlir-opt has no pass no-such-pass"),
        slow("-arith-expand=include-f3=true", WIDEN_FP4, "the pass has no option include-f3"),
        slow("apfloat", f"{WIDEN_FP4} --rounding upward", "arith.extf takes no rounding mode"),
        slow(
            "apfloat",
            "--op truncf --src f32 --dst f4E2M1FN --rounding stochastic",
            "the arith dialect has no stochastic rounding",
        ),
    ],
)
def test_unsupported_has_a_reason_and_is_no_pass(tmp_path, pipeline, selection, reason):
    output = lit(generate(tmp_path, selection, pipeline), status=1)
    assert ("UNSUPPORTED", "execute") in verdicts(output)
    assert f"     1  {reason}" in output
    assert "error: nothing was checked" in output


@pytest.mark.slow
def test_formats_that_llvm_lacks_are_unsupported(tmp_path):
    own = tmp_path / "tf32.toml"  # MLIR has a type of this name, and it is another.
    own.write_text('exponent_bits = 3\nmantissa_bits = 2\nbias = 3\nspecials = "none"\n')
    suite = generate(tmp_path / "out", f"--op extf --src f8E5M3FNU --src {own} --dst f32")
    output = lit(suite, status=1)
    assert {verdict for verdict, _ in verdicts(output)} == {"UNSUPPORTED"}
    assert "     2  mlir-opt has no type f8E5M3FNU" in output
    assert "     1  MLIR has no type for tf32" in output


def test_operations_that_mlir_lacks_leave_no_suite(tmp_path):
    selection = ["--suite=smoke", "--op=mx.quantize", "-o", str(tmp_path)]
    assert "has no MLIR test" in refusal("generate", *selection, "--emit=mlir")
    fpconform("generate", *selection, "--emit=mlir,npz")
    assert list(tmp_path.glob("vectors/*.npz"))
    assert not (tmp_path / "mlir").exists()


@pytest.mark.slow
@pytest.mark.parametrize("program", [None, "lit-22"])
def test_only_the_tests_that_ran_count_as_checked(tmp_path, program):
    program = program and tool(program)
    suite = generate(tmp_path, f"{WIDEN_FP4} --src f8E5M2", "expand")
    assert "Why tests are unsupported" in lit(suite / "execute", program=program)
    output = lit(suite, "--filter", "execute.*-f8E5M2-", status=1, program=program)
    assert "nothing was checked" in output
    (path,) = suite.glob("execute/*-f8E5M2-*")
    assert "nothing was checked" in lit(path, status=1, program=program)


@pytest.mark.parametrize(
    ("old", "new", "verdict", "text"),
    [
        slow("f4E2M1FN", "f4E1M2FN", "UNSUPPORTED", "mlir-opt has no type f4E1M2FN"),
        slow("arith.extf", "arith.widen", "UNSUPPORTED", "mlir-opt has no operation arith.widen"),
        ("return %bits", "return %lost", "FAIL", "undeclared SSA value"),
    ],
)
def test_what_does_not_parse(tmp_path, old, new, verdict, text):
    tests = generate(tmp_path, WIDEN_FP4) / "execute"
    edit(tests, old, new)
    output = lit(tests, status=1)
    assert verdicts(output) == [(verdict, "execute")]
    assert text in output


def test_a_crash_fails_even_beside_a_limit(tmp_path):
    llvm = partial_llvm(tmp_path, "mlir-opt", "FileCheck")
    (tmp_path / "lib").symlink_to(LLVM_BIN.parent / "lib")
    script(llvm / "mlir-runner", f'{llvm_tool("mlir-runner")} "$@"\nkill -KILL $$')
    suite = generate(tmp_path / "out", WIDEN_FP8, "expand")
    assert verdicts(lit(suite / "execute", status=1, llvm=llvm)) == [("FAIL", "execute")]


def test_a_missing_library_is_unsupported(tmp_path):
    llvm = partial_llvm(tmp_path, "mlir-opt", "mlir-runner", "FileCheck")
    output = lit(generate(tmp_path / "out", WIDEN_FP4), status=1, llvm=llvm)
    assert "this LLVM has no run-time library mlir_c_runner_utils" in output


@pytest.mark.slow
def test_llvm_is_found_on_path_by_its_versioned_names(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/mlir-opt-22").symlink_to(llvm_tool("mlir-opt"))
    suite = generate(tmp_path / "a folder", WIDEN_FP4)
    output = lit(suite, llvm="", env={"PATH": tmp_path / "bin"})
    assert verdicts(output) == [("PASS", "execute"), ("PASS", "fold")]


def test_missing_llvm_is_fatal(tmp_path):
    output = lit(generate(tmp_path, WIDEN_FP4), status=2, llvm=tmp_path)
    assert f"cannot find mlir-opt in {tmp_path}" in output
    assert "Traceback" not in output


@pytest.mark.slow
@pytest.mark.parametrize(
    "passes",
    [
        "-arith-expand='include-f4e2m1=true include-f8e8m0=true' -cse",
        "-pass-pipeline=builtin.module(arith-expand{include-f4e2m1=true}, cse)",
        "--convert-arith-to-apfloat",
    ],
)
def test_user_passes(tmp_path, passes):
    suite = generate(tmp_path, WIDEN_FP4, passes)
    assert verdicts(lit(suite / "execute")) == [("PASS", "execute")]


def test_user_text_stays_text(tmp_path):
    words = ["-a=%s %t %(line) %%", "|", "&&", "it's", "*", "mlir-opt", "XFAIL: *", "END.", "\\"]
    llvm = partial_llvm(tmp_path, "mlir-runner", "FileCheck")
    (tmp_path / "lib").symlink_to(LLVM_BIN.parent / "lib")
    record = f'case "$2" in -a=*) shift; printf "%s\\n" "$@" > {tmp_path}/words; exit 1;; esac'
    script(llvm / "mlir-opt", f'{record}\nexec {llvm_tool("mlir-opt")} "$@"')
    output = lit(generate(tmp_path / "out", WIDEN_FP4, shlex.join(words)), status=1, llvm=llvm)
    assert verdicts(output) == [("FAIL", "execute"), ("PASS", "fold")]
    assert (tmp_path / "words").read_text().splitlines() == words


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        (" ", "has an empty value"),
        ("-cse\n// RUN: true", "control character"),
        ("apflot", "did you mean apfloat?"),
        ("-a='b", "no closing quotation"),
    ],
)
def test_bad_pipelines_are_refused(tmp_path, pipeline, message):
    assert message in refusal("generate", f"--pipeline={pipeline}", "-o", tmp_path)


def test_generated_python_is_clean(tmp_path):
    suite = generate(tmp_path, WIDEN_FP4)
    run(tool("ruff"), "check", "--isolated", "--no-cache", suite)
    for path in suite.rglob("*.py"):
        imported = re.findall(
            r"^ *(?:import|from) (\w+)[\w.]*(?: import |$)", path.read_text(), re.M
        )
        assert set(imported) <= {*sys.stdlib_module_names, "lit", "fpconform_lit"}, path


@pytest.mark.parametrize(
    ("names", "limit"),
    [(("scaling_truncf", "f64", "f8E4M3FNUZ"), 2_000_000), (("truncf", "f16", "f8E4M3FN"), 18_000)],
)
def test_files_are_small(names, limit):
    table = build_table(find_case(*names, "mlir"), Coverage.EXHAUSTIVE)
    files = MlirSuite().render_case(table, Options("", "apfloat")).files
    assert table.rows >= 65536
    assert len(files[f"mlir/execute/{table.case.id}.mlir"]) < limit
