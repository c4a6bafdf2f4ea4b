"""The lit tests of matrix products, run by lit on real LLVM."""

import re

import pytest

from runners.available import WITH_LLVM
from support import LIT, check, fpconform, llvm_tool, refusal, require_mlir_runner, run, slow

FP4 = ("--src=e2m1", "--src2=e2m1", "--dst=f32")

# What a wrong lowering might do to @multiply, as a command of sed's.
FAULTS = {
    "the first block's scale": "s/(m, n, b, k) -> (n, b)>/(m, n, b, k) -> (n, 0)>/",
    "x's scale for y": "s/%y_code, %y_scale_code/%y_code, %scale_code/",
    "only the last term": "s/linalg.yield %sum : f32/linalg.yield %term : f32/",
}


def generate(folder, *options):
    fpconform("generate", *options, "--emit=mlir", "-j1", "-o", folder)
    return folder / "mlir"


def lit(suite, status=0):
    require_mlir_runner()
    done = run(*LIT, "-a", "-j1", suite, status=status, env=WITH_LLVM)
    return re.findall(r"^([A-Z]+): fpconform :: ", done.stdout, re.MULTILINE), done.stdout


def faulty_opt(folder, fault):
    """It takes the module from a file, as lit gives it, or from its input."""
    path = folder / "faulty-opt"
    path.write_text(
        f"""#!/bin/sh
        case "$1" in --help|--version) exec {llvm_tool("mlir-opt")} "$1";; esac
        file=-
        for word; do
            shift
            if [ -f "$word" ]; then file=$word; else set -- "$@" "$word"; fi
        done
        sed "{fault}" "$file" | {llvm_tool("mlir-opt")} "$@"
        """
    )
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    "selection",
    [
        ("--op=mx.dot", *FP4, "--pipeline=expand"),
        slow(("--op=dot", "--src=e4m3fn", "--src2=e5m2", "--dst=bf16")),
        slow(("--op=dot", "--src=e2m3", "--src2=e5m2", "--dst=f16", "--suite=edges")),
        slow(("--op=dot", "--src=e4m3fn", "--src2=e4m3fn", "--dst=e5m2")),
    ],
)
def test_a_right_pipeline_passes(tmp_path, selection):
    suite = generate(tmp_path, *selection)
    assert lit(suite)[0] == ["PASS"]
    (test,) = suite.glob("*/*.mlir")
    assert int(re.search(r"CHECK: checked (\d+)", test.read_text())[1]) > 1000
    assert test.stat().st_size < 1_000_000


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_lowering_fails_as_it_does_in_check(tmp_path, fault):
    tool, known = faulty_opt(tmp_path, FAULTS[fault]), tmp_path / "known.toml"
    options = ("--suite=smoke", "--op=mx.dot", *FP4, "--pipeline=expand", "--tool", tool)
    verdicts, output = lit(generate(tmp_path / "strict", *options), status=1)
    assert verdicts == ["FAIL"]
    assert re.search(r"call \d+, row \d+, column \d+: got 0x\w+ \(.*\), expected", output)

    # The baseline's count and digest hold lit's comparison to that of `check`.
    check("mlir", *options, "--route=main", "--write-baseline", known, status=1, env=WITH_LLVM)
    assert lit(generate(tmp_path / "known", *options, "--baseline", known))[0] == ["XFAIL"]


@pytest.mark.slow
def test_wrong_ranges_in_calls_that_a_later_release_added_are_newly_tested(tmp_path):
    options = ("--suite=smoke", "--op=dot", "--src=e4m3fn", "--src2=e4m3fn", "--dst=f32")
    options, known = (*options, "--pipeline=apfloat"), tmp_path / "known.toml"
    check("mlir", *options, "--route=main", "--write-baseline", known, env=WITH_LLVM)
    tool = faulty_opt(tmp_path, "/K is 32 x 32 x 32/,/return/s/(%x, %y)/(%y, %x)/")
    options += ("--tool", tool, "--baseline", known)
    verdicts, output = lit(generate(tmp_path / "out", *options), status=1)
    assert verdicts == ["FAIL"]
    assert "newly tested" in output
    assert re.search(r"expected a number from 0x\w+ \(.*\) to 0x\w+ \(", output)


@pytest.mark.slow
def test_the_built_in_baseline_knows_that_llvm_22_reads_a_nan_scale_as_inf(tmp_path):
    selection = ("--op=mx.dot", "--src=e2m3", "--src2=e5m2", "--dst=f16", "--baseline=builtin")
    verdicts, output = lit(generate(tmp_path, *selection))
    assert verdicts == ["XFAIL"]
    assert "got 0x7c00 (+Inf), expected NaN" in output


def test_what_mlir_cannot_say_or_lower_is_unsupported(tmp_path):
    selection = ("--op=nvfp4.dot", "--op=dot", "--src=e2m1", "--src=e2m3", "--src2=e2m1")
    suite = generate(tmp_path, *selection, "--dst=f32", "--pipeline=-cse")
    verdicts, output = lit(suite, status=1)
    assert verdicts == ["UNSUPPORTED"] * 3
    assert "arith.scaling_extf reads a scale as f8E8M0FNU" in output
    assert "the pipeline does not lower arith.extf" in output


def test_a_product_with_f32_scales_says_why_it_cannot_run(tmp_path):
    verdicts, output = lit(generate(tmp_path, "--op=fp8.dot.row", "--suite=smoke"), status=1)
    assert set(verdicts) == {"UNSUPPORTED"}
    assert "no product with f32 scales" in output


def test_a_chips_profile_runs_them_on_the_cpu_too(tmp_path):
    suite = generate(tmp_path, "--op=dot", *FP4, "--profile=gfx950")
    assert [path.parent.name for path in suite.glob("*/*.mlir")] == ["execute"]


def test_there_are_none_for_upstream(tmp_path):
    options = ("--op=dot", *FP4[::2], "--emit=upstream", "-o", tmp_path)
    assert "has no MLIR test" in refusal("generate", *options)
    fpconform("generate", "--op=extf", *options)
    assert {path.name.count("dot") for path in tmp_path.rglob("*.mlir")} == {0}
