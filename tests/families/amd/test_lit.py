"""The generated tests of MLIR's and LLVM's AMD lowering, run by lit on LLVM 22."""

import re
import sys
from types import SimpleNamespace

import pytest

from fpconform.catalog.selection import Selection
from fpconform.families.amd.operations import AMDGPU
from fpconform.render.generate import Generation
from fpconform.render.lit.suite import MlirSuite
from support import LLVM_BIN, fpconform, llvm_tool, run, tool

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
    "matrix/4bit-block32-lane0-byte0",
    "refusals/packed_trunc_2xfp8-chips",
    "refusals/scaled_ext_packed-4bit-index8-gfx950",
    "refusals/scaled_ext_packed32-chips-llc",
    "refusals/scaled_ext_packed8-attributes",
    "rocdl/packed_scaled_trunc-gfx950",
    "syntax/packed_stoch_round_fp8",
    "syntax/scaled_ext_packed8-matrix",
]
FAULTS = {
    "arith/scaling_extf-broadcast-2-to-2x2": "%[[SCALE1:",
    "arith/scaling_truncf-shape-cast": "Stack dump",
    "matrix/4bit-block32-lane16-byte0": "[4] : vector<8xf32>",
    "refusals/ext_packed_fp8-family-gfx950": "was not produced",
    "refusals/ext_packed_fp8.pair-8bit-index2-gfx942": "[true] : vector<2xf32>",
    "refusals/packed_trunc_2xfp8-family-gfx950": "Stack dump",
}


def amd_tests(*baselines, **selection):
    """The text of each test by its name, without building any vectors."""
    chosen = Selection(**{option: (value,) for option, value in selection.items()})
    cases = [each.case for each in MlirSuite().cases(chosen) if each.case.profile.chip]
    options = Generation(chosen, ["mlir"], baselines=baselines).options["mlir"]
    form = MlirSuite()
    summaries = [form.render_case(SimpleNamespace(case=each), options).summary for each in cases]
    return {
        name.removeprefix("mlir/amdgpu/").removesuffix(".mlir"): text.decode()
        for name, text in form.render_suite(summaries, options).items()
        if name.endswith(".mlir")
    }


def generate(folder, selection):
    fpconform("generate", *selection.split(), "--emit=mlir", "-o", folder)
    return folder / "mlir"


def lit(suite, names, status, llvm=LLVM_BIN):
    """Each test's verdict and output, and then all that lit printed."""
    for name in ("mlir-opt", "mlir-translate", "llc", "FileCheck"):
        llvm_tool(name)
    paths = [suite / f"amdgpu/{name}.mlir" for name in names]
    program = [sys.executable, "-c", "import lit.main; lit.main.main()", "-v", "-j2"]
    done = run(*program, *paths, status=status, env={"FPCONFORM_LLVM_BIN": llvm})
    parts = re.split(r"^([A-Z]+): fpconform :: amdgpu/(\S+)\.mlir", done.stdout, flags=re.MULTILINE)
    verdicts = dict(zip(parts[2::3], parts[1::3], strict=True))
    return verdicts, dict(zip(parts[2::3], parts[3::3], strict=True)), done.stdout + done.stderr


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
    path = suite / f"amdgpu/{name}.mlir"
    assert "// Known fault: scaled_ext_packed_matrix gives another scale_sel" in path.read_text()
    path.write_text(path.read_text().replace("}}[1]", "}}[4]").replace("sel:1", "sel:4"))
    assert lit(suite, [name], status=1)[0] == {name: "XPASS"}


def test_the_baseline_names_only_tests_that_exist(everything):
    known = Generation(Selection(), ["mlir"], baselines=["builtin"]).options["mlir"].baseline
    names = {key.case.removeprefix("amdgpu/") for key in known.known if key.route == "lit"}
    assert names == {name for name, text in everything.items() if "// XFAIL: *" in text}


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


def test_without_llc_its_tests_are_unsupported(smoke, tmp_path):
    for name in ("mlir-opt", "mlir-translate", "FileCheck"):
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {llvm_tool(name)} "$@"\n')
        (tmp_path / name).chmod(0o755)
    *_, output = lit(smoke, ["assembly/ext_packed_fp8-gfx942"], status=1, llvm=tmp_path)
    assert "this LLVM has no llc" in output
    assert "nothing was checked" in output


def test_every_index_has_a_selector_of_its_own(everything):
    cases = [each.case for each in MlirSuite().cases(Selection(op=("amdgpu.*",)))]
    assert {case.operation.name for case in cases} == {each.name for each in AMDGPU}
    patterns = set()
    for case in cases:
        op, chip = case.operation.name.removeprefix("amdgpu."), case.profile.name
        name = f"{case.source.name}_to_{case.target.name}"
        name += f"_index{case.index}" if case.has_index else ""
        text = everything[f"assembly/{op}-{chip}"]
        (pattern,) = re.findall(rf"}}{name}:\n// ASM: (v_cvt_.*{{{{\$}}}})\n", text)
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
         {"gfx950-saturate", "left-alone"}),
    ],
)  # fmt: skip
def test_arith_tests_follow_the_selection(selection, arith):
    names = amd_tests(**selection)
    assert {name.partition("-")[2] for name in names if name.startswith("arith/")} == arith
    assert any(name.startswith("assembly/") for name in names) == ("amdgpu" in str(selection))


def test_a_chip_profile_has_no_cpu_tests(tmp_path):
    suite = generate(tmp_path, "--suite smoke --op truncf --op convert --profile gfx950")
    assert [path.name for path in suite.iterdir() if path.is_dir()] == ["amdgpu"]
    name = "arith/convert-f8E5M2-f8E4M3FN-gfx950-nearest_even"
    verdicts, _, output = lit(suite, [name, "arith/truncf-gfx950"], status=0)
    assert verdicts == {name: "UNSUPPORTED", "arith/truncf-gfx950": "PASS"}
    assert "fpconform check mlir-amdgpu" in output


def test_generated_python_is_clean(smoke):
    run(tool("ruff"), "check", "--isolated", "--no-cache", smoke)
