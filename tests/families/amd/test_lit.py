"""The generated tests of MLIR's and LLVM's AMD lowering, run by lit on LLVM 22."""

import json
import re
import shlex
from types import SimpleNamespace

import pytest

from families.amd.lit_runs import generate, lit, path_of
from fpconform.catalog.selection import Selection
from fpconform.families.amd.operations import AMDGPU
from fpconform.render.generate import Generation
from fpconform.render.lit.suite import MlirSuite
from support import fpconform, llvm_tool, run, tool, trunk

# What LLVM 22 gets right, and one test of each thing that it gets wrong.
PASSING = [
    "arith/extf-gfx942",
    "arith/scaling_extf-broadcast-2x1-to-2x8",
    "arith/scaling_extf-left-alone",
    "arith/scaling_truncf-odd",
    "arith/scaling_truncf-scalar",
    "arith/truncf-gfx942-saturate",
    "assembly/ext_packed_fp8-gfx942",
    "assembly/packed_scaled_trunc32-gfx950",
    "assembly/scaled_ext_packed-gfx950",
    "assembly/scaled_ext_packed16-gfx1250",
    "assembly/packed_trunc_2xfp8-gfx942",
    "features/gfx942-without-fp8-conversion-insts/ext_packed_fp8.s",
    "features/gfx90a-with-fp8-conversion-insts/pk_fp8_f32.ll",
    "matrix/4bit-block32-lane0-byte0",
    "mfma/scales-canonicalized",
    "modes/gfx942-global-isel.ll",
    "modes/gfx1250-true16.ll",
    "refusals/packed_trunc_2xfp8-chips",
    "refusals/scaled_ext_packed-4bit-index8-gfx950",
    "refusals/scaled_ext_packed32-chips-llc",
    "refusals/scaled_ext_packed8-attributes",
    "rocdl/packed_scaled_trunc-gfx950",
    "syntax/packed_stoch_round_fp8",
    "syntax/scaled_ext_packed8-matrix",
]
FAULTS = {
    "arith/scaling_extf-broadcast-2-to-2x2": "sizes = [1, 1]",
    "arith/scaling_extf-broadcast-2-to-3x2-cast-to-6": "sizes = [3]",
    "arith/scaling_truncf-shape-cast": "Stack dump",
    "features/gfx90a-with-fp8-conversion-insts/packed_stoch_round_fp8.s": "not supported",
    "features/gfx950-without-fp4-cvt-scale-insts/scalef32_pk_f32_fp4.ll": "v_cvt_scalef32_pk",
    "matrix/4bit-block32-lane16-byte0": "[4] : vector<8xf32>",
    "assembly/packed_scaled_stoch_round-gfx950": "v_cvt_scalef32_sr_pk_fp4_f32",
    "mfma/inserted-beside-canonicalized": "CHECK: expected string not found",
    "mfma/inserted-dynamic-canonicalized": "'scalesIdxA' failed to satisfy constraint",
    "modes/gfx1250-global-isel-true16.ll": "SELECTED-NOT: excluded string found",
    "refusals/ext_packed_fp8-family-gfx950": "was not produced",
    "refusals/ext_packed_fp8.pair-8bit-index2-gfx942": "[true] : vector<2xf32>",
    "refusals/packed_trunc_2xfp8-family-gfx950": "Stack dump",
}


def amd_tests(*baselines, **selection):
    """The text of each test by its name, without building any vectors."""
    chosen = Selection(**{option: (value,) for option, value in selection.items()})
    cases = [each.case for each in MlirSuite().cases(chosen) if each.case.profile.chip]
    options = Generation(chosen, ["mlir"], baseline=baselines).options["mlir"]
    form = MlirSuite()
    summaries = [form.render_case(SimpleNamespace(case=each), options).summary for each in cases]
    return {
        name.removeprefix("mlir/amdgpu/").removesuffix(".mlir"): text.decode()
        for name, text in form.render_suite(summaries, options).items()
        if name.startswith("mlir/amdgpu/")
    }


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("smoke"), "--suite smoke")


@pytest.fixture(scope="module")
def everything():
    return amd_tests("builtin")


@pytest.mark.slow
def test_a_slice_passes_and_counts_as_checked(smoke):
    verdicts, _, output = lit(smoke, [*PASSING, "syntax/scaled_ext_packed8-draft"], status=0)
    assert verdicts.pop("syntax/scaled_ext_packed8-draft") == "UNSUPPORTED"
    assert "unavailable features: amdgpu-scaled-ext-packed8" in output
    assert verdicts == dict.fromkeys(PASSING, "PASS")


@pytest.mark.slow
def test_the_faults_of_llvm_22_fail(smoke):
    verdicts, outputs, _ = lit(smoke, FAULTS, status=1)
    assert verdicts == dict.fromkeys(FAULTS, "FAIL")
    assert [name for name, sign in FAULTS.items() if sign not in outputs[name]] == []


@pytest.mark.slow
def test_the_builtin_baseline_makes_them_expected(tmp_path):
    suite = generate(tmp_path, "--suite smoke --baseline builtin")
    verdicts, _, _ = lit(suite, [*FAULTS, PASSING[0]], status=0)
    assert verdicts == {**dict.fromkeys(FAULTS, "XFAIL"), PASSING[0]: "PASS"}

    # As if the compiler were mended: the test now asks for what it emits.
    name = "matrix/4bit-block32-lane16-byte0"
    path = path_of(suite, name)
    path.write_text(path.read_text().replace("]][1]", "]][4]").replace("sel:1", "sel:4"))
    verdicts, outputs, _ = lit(suite, [name], status=1)
    assert verdicts == {name: "FAIL"}
    assert "fixed" in outputs[name]


@pytest.mark.toolchains
def test_one_suite_and_its_baseline_hold_on_trunk_too(tmp_path):
    suite = generate(tmp_path, "--suite smoke --baseline builtin")
    llvm = trunk()["FPCONFORM_LLVM_BIN"]
    verdicts, _, _ = lit(suite, [*PASSING, *FAULTS], status=0, llvm=llvm)
    assert [name for name in PASSING if verdicts[name] != "PASS"] == []
    assert verdicts["refusals/packed_trunc_2xfp8-family-gfx950"] == "PASS"
    assert verdicts["arith/scaling_extf-broadcast-2-to-3x2-cast-to-6"] == "XFAIL"


@pytest.mark.slow
def test_the_baseline_names_only_tests_that_exist(everything):
    whole = Generation(Selection(), ["mlir"], baseline=["builtin"]).options["mlir"].baseline
    keys = [key for part in (whole, *whole.only.values()) for key in part.known]
    names = {key.case.removeprefix("amdgpu/") for key in keys if key.case.startswith("amdgpu/")}
    assert names
    assert names <= everything.keys()


@pytest.mark.slow
def test_the_tests_of_shapes_that_llvm_gets_wrong_pass_once_each_element_has_its_scale(smoke):
    shapes = ("2-to-2x2", "2-to-3x2-cast-to-6", "8x2-to-4x8x2-cast-to-8x2x4")
    names = [f"arith/scaling_{op}-broadcast-{each}" for op in ("extf", "truncf") for each in shapes]
    for name in names:
        # The pass cannot see a broadcast through a region.
        hidden = r"  %made = \1\n  %scale = scf.execute_region -> \2 { scf.yield %made : \2 }"
        text = re.sub(r"  %scale = (.* to (.*))", hidden, path_of(smoke, name).read_text())
        text = re.sub(r"arith\.extf %\[\[(SPREAD|CAST)\]\]", "arith.extf %{{.+}}", text)
        path_of(smoke, f"{name}-mended").write_text(text)
    lit(smoke, [f"{name}-mended" for name in names], status=0)


@pytest.mark.slow
def test_a_changed_expectation_fails(smoke):
    changes = [
        ("assembly/scaled_ext_packed-gfx950", "op_sel:[1,0,0]", "op_sel:[0,1,0]"),
        ("assembly/scaled_ext_packed-gfx950", " op_sel:[1,0,0]", ""),
        ("assembly/scaled_ext_packed16-gfx1250", " scale_sel:1", ""),
        ("assembly/ext_packed_fp8-gfx942", "%x[1]", "%x[2]"),
        ("rocdl/packed_scaled_trunc-gfx950", "%old[1]", "%old[2]"),
        ("arith/truncf-gfx942-saturate", "2.400000e+02", "2.240000e+02"),
        ("arith/truncf-gfx942-saturate", "truncf=true", "truncf=false"),
        ("arith/scaling_extf-left-alone", "gfx1100", "gfx950"),
        ("refusals/packed_trunc_2xfp8-chips", "gfx1100", "gfx942"),
        ("refusals/scaled_ext_packed32-chips-llc", "gfx1100", "gfx950"),
        # A lowering that stops working is a failure, and not a limit of the tools.
        ("rocdl/packed_scaled_trunc-gfx950", "chipset=gfx950", "chipset=gfx1100"),
    ]
    names = [f"changed-{number}" for number in range(len(changes))]
    for name, (original, old, new) in zip(names, changes, strict=True):
        text = (smoke / f"amdgpu/{original}.mlir").read_text()
        assert old in text
        (smoke / f"amdgpu/{name}.mlir").write_text(text.replace(old, new))
    assert lit(smoke, names, status=1)[0] == dict.fromkeys(names, "FAIL")


@pytest.mark.slow
def test_an_operation_that_llvm_lacks_is_unsupported(smoke):
    text = (smoke / "amdgpu/syntax/scaled_ext_packed8-matrix.mlir").read_text()
    (smoke / "amdgpu/newer.mlir").write_text(text.replace("_matrix", "_tensor"))
    verdicts, _, output = lit(smoke, ["newer"], status=1)
    assert verdicts == {"newer": "UNSUPPORTED"}
    assert "mlir-opt has no operation amdgpu.scaled_ext_packed_tensor" in output


@pytest.mark.slow
def test_without_llc_its_tests_are_unsupported(smoke, tmp_path):
    for name in ("mlir-opt", "mlir-translate", "FileCheck"):
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {llvm_tool(name)} "$@"\n')
        (tmp_path / name).chmod(0o755)
    *_, output = lit(smoke, ["assembly/ext_packed_fp8-gfx942"], status=1, llvm=tmp_path)
    assert "this LLVM has no llc" in output
    assert "nothing was checked" in output


@pytest.mark.slow
def test_every_index_has_a_selector_of_its_own(everything):
    cases = [each.case for each in MlirSuite().cases(Selection(op=("amdgpu.*",)))]
    assert {case.operation.name for case in cases} == {each.name for each in AMDGPU}
    patterns = set()
    for case in cases:
        op, chip = case.operation.name.removeprefix("amdgpu."), case.profile.name
        name = f"{case.source.name}_to_{case.target.name}"
        name += f"_index{case.index}" if case.has_index else ""
        text = everything[f"assembly/{op}-{chip}"]
        (pattern,) = re.findall(rf"}}{name}:\n(?:.* ; def .*\n)+// ASM: (v_cvt_.*)", text)
        patterns.add((chip, pattern))
    assert len(patterns) == len(cases)


@pytest.mark.parametrize(
    ("selection", "arith"),
    [
        ({"op": "extf", "src": "f8E5M2", "dst": "f32"}, set()),
        ({"profile": "ocp"}, set()),
        ({"op": "amdgpu.ext_packed_fp8"}, set()),
        ({"op": "extf"}, {"gfx942", "gfx950", "gfx1200", "gfx1250", "left-alone"}),
        ({"op": "truncf", "dst": "f8E5M2", "src": "f16", "profile": "gfx950-saturate"},
         {"gfx950-saturate", "gfx950-saturate-operands", "left-alone"}),
    ],
)  # fmt: skip
def test_arith_tests_follow_the_selection(selection, arith):
    names = amd_tests(**selection)
    assert {name.partition("-")[2] for name in names if name.startswith("arith/")} == arith
    assert any(name.startswith("assembly/") for name in names) == ("amdgpu" in str(selection))


@pytest.mark.slow
def test_a_chip_profile_has_no_cpu_tests(tmp_path):
    suite = generate(tmp_path, "--suite smoke --op truncf --op convert --profile gfx950")
    assert [path.name for path in suite.iterdir() if any(path.glob("**/*.mlir"))] == ["amdgpu"]
    name = "arith/convert-f8E5M2-f8E4M3FN-gfx950-nearest_even"
    verdicts, _, output = lit(suite, [name, "arith/truncf-gfx950"], status=0)
    assert verdicts == {name: "UNSUPPORTED", "arith/truncf-gfx950": "PASS"}
    assert "fpconform check mlir-amdgpu" in output


@pytest.mark.slow
def test_the_tests_that_mlir_amdgpu_can_run_name_one_command(everything):
    for name, text in everything.items():
        runs = name.split("/")[0] in ("syntax", "arith", "rocdl", "assembly", "matrix")
        runs &= not name.endswith(("-left-alone", "-draft")) and "Cannot run:" not in text
        commands = re.findall(r"(?m)^// Diagnose with: fpconform check mlir-amdgpu --op ", text)
        assert len(commands) == runs, name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("arith/scaling_extf-broadcast-2-to-2x2", 1),
        ("arith/truncf-gfx942-saturate", 0),
        ("matrix/4bit-block32-lane16-byte0", 1),
        ("assembly/scaled_ext_packed16-gfx1250", 0),
        ("syntax/ext_packed_fp8-ocp", 0),
    ],
)
def test_the_command_that_diagnoses_a_test_checks_its_cases(everything, tmp_path, name, status):
    (command,) = re.findall(r"// Diagnose with: fpconform (.*)", everything[name])
    report = tmp_path / "report.json"
    fpconform(*shlex.split(command), "--suite=edges", "--json", report, status=status)
    entries = json.loads(report.read_text())["cases"]
    checked = {(each["src"], each["dst"]) for each in entries if each["status"] != "unsupported"}
    assert checked == set(re.findall(r"func.func @([^_]+)_to_([^_(]+)", everything[name]))


@pytest.mark.toolchains
def test_trunk_gets_the_triple_that_it_prefers(smoke):
    name, llvm = "assembly/packed_scaled_stoch_round-gfx950", trunk()["FPCONFORM_LLVM_BIN"]
    _, outputs, _ = lit(smoke, [name], status=1, llvm=llvm)
    assert "-mtriple=amdgpu9.50-amd-amdhsa" in outputs[name]
    assert "deprecated and will become an error" not in outputs[name]


def test_generated_python_is_clean(smoke):
    run(tool("ruff"), "check", "--isolated", "--no-cache", smoke)
