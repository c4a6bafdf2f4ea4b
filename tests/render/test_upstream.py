"""The tests for llvm-project, under a lit configuration like its own."""

import re

import numpy as np
import pytest

from fpconform.catalog.case_ids import case_of
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.selection import Selection
from fpconform.harness.answers import rejects
from fpconform.model.elementwise import ELEMENTWISE
from fpconform.render.upstream.suite import UpstreamTests
from fpconform.render.upstream.values import chosen_values
from support import TRUNK_BIN, fpconform, refusal, require_mlir_runner, run, slow, tool, trunk
from support.upstream import upstream_lit
from zoo import FAULTS

FP8 = "--op extf --op truncf " + " ".join(
    f"--src {name} --dst {name}" for name in ("f32", "f16", "e5m2", "e4m3fn")
)


def generate(folder, options):
    fpconform("generate", *options.split(), "--emit=upstream", "-o", folder)
    return folder / "upstream"


def failed_checks(folder, tools=None):
    """The comment of each value that fails. FileCheck stops at one, so each is tried alone."""
    (path,) = folder.glob("mlir/test/Integration/**/*.mlir")
    text = path.read_text()
    path.write_text(text.replace("FileCheck %s --match-full-lines", "cat && false"))
    _, output = upstream_lit(folder, "--filter=Integration", **({"tools": tools} if tools else {}))
    printed = re.findall(r"^# \|  (\w+ \w+)$", output, re.MULTILINE)
    checks = re.findall(r"// (.*)\.\n *// CHECK-NEXT: (.*)", text)
    return [why for (why, wanted), got in zip(checks, printed, strict=True) if got != wanted]


def test_the_files_are_few_small_and_plain(tmp_path):
    files = [path for path in generate(tmp_path, FP8).rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".mlir"}
    assert len(files) == 6
    assert sum(path.stat().st_size for path in files) < 60_000
    commands = " ".join(re.findall("RUN:.*", "".join(path.read_text() for path in files)))
    assert set(re.findall(r"%\w+", commands)) == {
        "%s",
        "%mlir_c_runner_utils",
        "%mlir_apfloat_wrappers",
    }


@pytest.mark.parametrize(
    "selection",
    [
        "--op truncf --src f32 --dst e4m3fn",
        slow(FP8),
        slow("--op convert --src e5m2 --dst e4m3fnuz --dst e4m3fn"),
    ],
)
def test_a_right_pipeline_passes(tmp_path, selection):
    require_mlir_runner()
    verdicts, output = upstream_lit(generate(tmp_path, selection))
    assert set(verdicts.values()) == {"PASS"}, output


def test_a_pass_that_leaves_the_operation_fails_both_tests(tmp_path):
    require_mlir_runner()
    verdicts, _ = upstream_lit(generate(tmp_path, "--op extf --src e5m2 --dst f32 --pipeline=-cse"))
    assert verdicts == {
        "narrow-float-lowers-f8E5M2.mlir": "FAIL",
        "test-narrow-float-extf-f8E5M2.mlir": "FAIL",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "wrong"),
    [
        (
            "--op truncf --src f32 --dst e2m1 --pipeline expand",
            {
                "One ulp over half the least subnormal: -0.25000003 -> -0.5",
                "A tie above an even value: 1.25 -> 1",
                "Negative zero: -0 -> -0",
            },
        ),
        (
            "--op extf --src e8m0 --dst f32 --pipeline expand",
            {"The least normal value: 5.877471754111438e-39 -> 5.877472e-39"},
        ),
        ("--op extf --src e8m0 --dst f32", {"NaN: NaN -> NaN"}),
        ("--op truncf --src f32 --dst e2m3", {"Inf: Inf -> 7.5", "Negative Inf: -Inf -> -7.5"}),
        ("--op scaling_extf --src e2m1 --dst f32", {"One, with a NaN scale: 1 * NaN -> NaN"}),
    ],
)
def test_the_faults_of_llvm_22_are_caught(tmp_path, options, wrong):
    require_mlir_runner()
    folder = generate(tmp_path, options)
    verdicts, _ = upstream_lit(folder)
    assert sorted(verdicts.values()) == ["FAIL", "PASS"]
    assert wrong <= set(failed_checks(folder))


def test_the_values_catch_the_zoos_faults():
    caught = {}
    for name, fault in FAULTS.items():
        if fault.kind == "Real-valued scale":
            continue  # No built-in profile has those.
        case = case_of(fault.case_id, Definitions())
        if case.operation in ELEMENTWISE and not case.conversion.is_stochastic:
            values = chosen_values(case)
            operands = {
                role: np.array([getattr(each, role) for each in values], column.dtype)
                for role, column in case.layout.operands.items()
            }
            wrong = [
                rejects(
                    case.evaluate(operands),
                    fault.backend(bug)(case, **operands),
                    case.target.encoding,
                )
                for bug in (False, True)
            ]
            assert not wrong[0].any()
            caught[name] = bool(wrong[1].any())
    assert len(caught) > 30
    assert sum(caught.values()) >= 0.9 * len(caught), [name for name in caught if not caught[name]]


def test_llvm_ir_comes_with_its_profiles_or_with_everything():
    def profiles(**selection):
        cases = UpstreamTests().cases(Selection(suite=("smoke",), op=("truncf",), **selection))
        return {each.case.profile.name for each in cases}

    assert {"mlir", "llvm", "llvm-sat", "gfx942"} <= profiles()
    assert profiles(src=("f32",)) == {"mlir"}
    assert profiles(profile=("llvm",)) == {"llvm"}


def test_what_upstream_cannot_say_is_refused(tmp_path):
    options = ("--op=truncf", "--rounding=stochastic", "--emit=upstream", "-o", tmp_path)
    assert "has no MLIR test" in refusal("generate", *options)


@pytest.mark.slow
def test_llvm_24_parses_what_is_generated(tmp_path):
    """IREE's tool has a pinned LLVM 24, where the newest moves."""
    options = ["--suite=smoke", "--op=*f", "--op=convert", "--profile=mlir", "--emit=mlir,upstream"]
    fpconform("generate", *options, "-o", tmp_path)
    texts = [path.read_text() for path in tmp_path.glob("upstream/**/*.mlir")]
    texts += [path.read_text() for path in tmp_path.glob("mlir/fold/*.mlir")]
    for path in tmp_path.glob("mlir/vector/*.mlir"):
        texts.append((tmp_path / "mlir/execute" / path.name).read_text() + path.read_text())
    assert len(texts) > 30
    run(tool("iree-opt"), "--split-input-file", input="\n// -----\n".join(texts))


@pytest.mark.toolchains
def test_on_trunk_apfloat_passes_and_the_expansion_fails(tmp_path):
    trunk()
    verdicts, output = upstream_lit(generate(tmp_path / "a", FP8), tools=TRUNK_BIN)
    assert list(verdicts.values()) == ["PASS"] * 6, output
    verdicts, _ = upstream_lit(
        generate(tmp_path / "b", f"{FP8} --pipeline expand"), tools=TRUNK_BIN
    )
    assert {name for name in verdicts if verdicts[name] != "PASS"} == {
        "test-expand-truncf-f8E5M2.mlir",
        "test-expand-truncf-f8E4M3FN.mlir",
    }
    assert set(verdicts.values()) == {"PASS", "FAIL"}


@pytest.mark.toolchains
@pytest.mark.parametrize("dst", ["e5m2", "e4m3fn"])
def test_on_trunk_double_rounding_is_caught(tmp_path, dst):
    trunk()
    folder = generate(tmp_path, f"--op truncf --src f32 --dst {dst} --pipeline expand")
    assert any(why.startswith("One ulp past that tie") for why in failed_checks(folder, TRUNK_BIN))


@pytest.mark.toolchains
def test_on_trunk_the_intrinsics_run(tmp_path):
    trunk()
    narrow = "--src e4m3fn --src e2m1 --dst e4m3fn --dst e2m1"
    options = f"--op extf --op truncf {narrow} --src f32 --src f64 --dst f16 --dst bf16 --dst f64"
    folder = generate(tmp_path, f"{options} --profile llvm --profile llvm-sat")
    verdicts, output = upstream_lit(folder, tools=TRUNK_BIN)
    assert list(verdicts.values()) == ["PASS"] * 6, output

    (path,) = folder.glob("**/convert-to-f4E2M1FN.ll")
    path.write_text(path.read_text().replace("round.tonearest", "round.tonearestaway"))
    assert upstream_lit(folder, tools=TRUNK_BIN)[0][path.name] == "FAIL"
