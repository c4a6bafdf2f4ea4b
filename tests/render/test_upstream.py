"""The tests for llvm-project, under a lit configuration like its own."""

import re
import runpy
from dataclasses import replace

import numpy as np
import pytest

from fpconform.baseline.entries import Baseline, Key
from fpconform.baseline.reading import read_baselines
from fpconform.catalog.case_ids import case_of
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.selection import Selection
from fpconform.harness.answers import rejects
from fpconform.model.elementwise import ELEMENTWISE
from fpconform.render.upstream.suite import UpstreamTests
from fpconform.render.upstream.trunk import baseline_path
from fpconform.render.upstream.values import chosen_values
from support import ROOT, TRUNK_BIN, fpconform, refusal, require_mlir_runner, run, slow, tool, trunk
from support.upstream import upstream_lit
from zoo import FAULTS

FP8 = "--op extf --op truncf " + " ".join(
    f"--src {name} --dst {name}" for name in ("f32", "f16", "e5m2", "e4m3fn")
)


def generate(folder, options):
    fpconform("generate", *options.split(), "--emit=upstream", "-o", folder)
    return folder / "upstream"


def told(folder, options):
    """What `generate` says besides its summary."""
    return fpconform("generate", *options.split(), "--emit=upstream", "-o", folder).stderr


def texts(folder):
    return {path.name: path.read_text() for path in folder.glob("upstream/**/*.*")}


def comments(text):
    """That of each value under test."""
    return re.findall(r"(?://|;) (.*)\.\n *(?://|;) CHECK-NEXT", text)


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
    assert len(files) == 3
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
        "narrow-float-lowers.mlir": "FAIL",
        "test-narrow-float-f8E5M2.mlir": "FAIL",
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


@pytest.mark.parametrize("dst", ["e2m1", "e2m3", "e3m2"])
def test_inf_into_a_format_without_it_is_left_undefined(tmp_path, dst):
    assert "left out 5 inputs" in told(tmp_path, f"--op truncf --src f32 --dst {dst}")
    assert not re.search("Inf|NaN:", "".join(texts(tmp_path).values()))
    told(tmp_path, f"--op truncf --src f32 --dst {dst} --profile llvm-sat")
    assert "Inf: Inf ->" in "".join(texts(tmp_path).values())


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ("--dst e2m3 --pipeline expand", "not implemented: arith-expand has no option"),
        ("--dst e8m0 --profile llvm", "not implemented: llc"),
        ("--dst e5m2 --rounding upward", "no rounding mode"),
        ("--dst e5m2 --profile ocp-sat", "only the profile mlir"),
    ],
)
def test_what_llvm_does_not_implement_is_refused_with_the_reason(tmp_path, options, why):
    selection = f"--op truncf --src f32 {options} --emit upstream".split()
    assert why in refusal("generate", *selection, "-o", tmp_path)


def test_beside_other_cases_it_is_left_out_with_the_reason(tmp_path):
    said = told(tmp_path, "--op truncf --src f32 --dst e2m3 --dst e5m2 --pipeline expand")
    assert "upstream: left out 1 case: not implemented: arith-expand has no option" in said
    assert set(texts(tmp_path)) == {"expand-lowers.mlir", "test-expand-f8E5M2.mlir"}


def test_ones_own_passes_may_implement_anything(tmp_path):
    options = (
        "--op truncf --src f32 --dst e2m3 --rounding upward --profile ocp-sat --pipeline=-mine"
    )
    assert "case" not in told(tmp_path, f"{options} --baseline builtin")
    assert "Inf: Inf -> 7.5" in texts(tmp_path)["test-narrow-float-upward-ocp-sat.mlir"]


def test_the_baseline_moves_only_the_wrong_values_to_a_file_that_says_why(tmp_path):
    options = "--op truncf --src f32 --dst e5m2 --profile llvm-sat"
    said = told(tmp_path, options)
    assert "1 file will fail on LLVM's trunk; add `--baseline builtin`" in said
    (whole,) = texts(tmp_path).values()
    assert "XFAIL" not in whole

    assert "XFAIL, in 1 file" in told(tmp_path, f"{options} --baseline builtin")
    files = texts(tmp_path)
    right, wrong = (files.pop(f"convert-arbitrary-fp-f8E5M2{end}.ll") for end in ("", "-xfail"))
    assert not files
    assert "XFAIL" not in right
    assert re.search(r"^; FIXME: saturating, Inf stays Inf.*\n(;.*\n)*; XFAIL: \*$", wrong, re.M)
    assert comments(wrong) == ["Inf: Inf -> 57344", "Negative Inf: -Inf -> -57344"]
    assert sorted(comments(right) + comments(wrong)) == sorted(comments(whole))


def test_a_selection_that_trunk_gets_right_is_told_of_no_failure(tmp_path):
    assert told(tmp_path, FP8) == told(tmp_path, f"{FP8} --baseline builtin") == ""


def test_ones_own_baseline_is_not_ignored_in_silence(tmp_path):
    (tmp_path / "own.toml").write_text("schema = 2")
    options = [*FP8.split(), "--baseline", tmp_path / "own.toml", "-o", tmp_path / "out"]
    assert "cannot use" in refusal("generate", *options, "--emit=upstream")
    done = fpconform("generate", *options, "--suite=smoke", "--emit=mlir,upstream")
    assert "upstream: it takes only `--baseline builtin`" in done.stderr


def test_each_vector_ends_on_a_result_that_no_other_lane_has(tmp_path):
    selection = "--op truncf --op scaling_truncf --src f16 --dst e2m1 --dst e5m2 --dst e4m3fnuz"
    told(
        tmp_path, f"{selection} --suite edges --profile mlir --profile llvm-sat --baseline builtin"
    )
    functions = "".join(texts(tmp_path).values()).split("CHECK-LABEL")
    vectors = list(filter(None, (re.findall(r"CHECK-NEXT: (\w+)", each) for each in functions)))
    assert len(vectors) >= 10
    for *others, last in vectors:
        assert others
        assert last not in ("nan", *others)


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
    assert list(verdicts.values()) == ["PASS"] * 3, output
    verdicts, _ = upstream_lit(
        generate(tmp_path / "b", f"{FP8} --pipeline expand"), tools=TRUNK_BIN
    )
    assert {name for name in verdicts if verdicts[name] != "PASS"} == {
        "test-expand-f8E5M2.mlir",
        "test-expand-f8E4M3FN.mlir",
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
    assert list(verdicts.values()) == ["PASS"] * 2, output

    (path,) = folder.glob("**/convert-arbitrary-fp-f4E2M1FN.ll")
    path.write_text(path.read_text().replace("round.tonearest", "round.tonearestaway"))
    assert upstream_lit(folder, tools=TRUNK_BIN)[0][path.name] == "FAIL"


@pytest.mark.toolchains
@pytest.mark.parametrize(
    "selection",
    [
        "",
        "--pipeline expand --profile mlir",
        "--op ?itofp --op fpto?i",
        "--op truncf --src f16 --rounding all --profile llvm --profile llvm-sat",
        "--src bf16 --profile gfx950 --profile gfx1250",
    ],
)
def test_on_trunk_all_passes_with_the_baseline(tmp_path, selection):
    trunk()
    said = told(tmp_path, f"{selection} --baseline builtin -j1")
    verdicts, output = upstream_lit(tmp_path / "upstream", tools=TRUNK_BIN)
    assert verdicts == {name: "XFAIL" if "-xfail" in name else "PASS" for name in verdicts}, output
    assert set(verdicts.values()) == {"PASS", "XFAIL"}
    assert f"in {list(verdicts.values()).count('XFAIL')} file" in said


@pytest.mark.toolchains
def test_on_trunk_as_many_files_fail_as_it_says(tmp_path):
    trunk()
    formats = "--src f16 --src f64 --dst e5m2 --dst e4m3fnuz"
    said = told(tmp_path, f"--op truncf {formats} --profile mlir --profile llvm-sat")
    verdicts = list(upstream_lit(tmp_path / "upstream", tools=TRUNK_BIN)[0].values())
    assert set(verdicts) == {"PASS", "FAIL"}
    assert f"{verdicts.count('FAIL')} files will fail" in said


@pytest.mark.toolchains
def test_on_trunk_the_fault_with_avx2_shows_only_on_that_processor(tmp_path):
    trunk()
    options = "--op truncf --src f16 --dst e4m3fn --profile llvm --baseline builtin"
    folder = generate(tmp_path, options)
    (path,) = folder.glob("**/*x86-64-v3-xfail.ll")
    assert upstream_lit(folder, tools=TRUNK_BIN)[0][path.name] == "XFAIL"
    path.write_text(path.read_text().replace("-mcpu=x86-64-v3", "-mcpu=x86-64"))
    assert upstream_lit(folder, tools=TRUNK_BIN)[0][path.name] == "XPASS"


@pytest.mark.toolchains
def test_remaking_the_baseline_keeps_a_reason_only_for_the_same_failure(tmp_path):
    trunk()
    remake = runpy.run_path(str(ROOT / "golden/upstream/remake.py"))["remake"]
    right = read_baselines([baseline_path()]).known
    selection = Selection(op=("truncf",), src=("f32", "f64"), dst=("e5m2",), profile=("mlir",))
    own = {
        key: entry
        for key, entry in right.items()
        if re.match(r"truncf_f(32|64)_to_f8E5M2\b", key.route) and key.case.startswith("mlir/")
    }
    changed, *_ = own
    old = {**right, changed: replace(right[changed], signature="another error")}
    old[Key(changed.case, "no_such_function", "upstream")] = right[changed]
    new = dict(remake(Baseline(old), str(TRUNK_BIN), tmp_path, "*", selection).known)
    assert new.pop(changed).reason.startswith("not explained yet")
    assert new.items() <= own.items()
    assert len(new) == len(own) - 1 > 2
