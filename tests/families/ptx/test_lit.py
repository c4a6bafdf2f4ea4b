"""The generated tests of MLIR's and LLVM's NVPTX lowering, on the real tools."""

import re

import pytest

from fpconform.catalog.selection import Selection
from fpconform.families.ptx import PTX
from fpconform.mlir.lit_files import render_pieces
from fpconform.render.lit.cases import lit_cases
from naive.ptx import SM_89, SM_100A
from support import LIT, LLVM_BIN, fpconform, llvm_tool, run, tool, trunk
from support.upstream import upstream_lit

TOOLS = ("mlir-opt", "mlir-translate", "llc", "FileCheck")
AFTER_LLVM_22 = {name for name in SM_100A if name.endswith("e2m1x2.f16x2")}
CHECKED = re.compile(r"CHECK: (cvt\.r\S+) ")
# Each is planted in one function of llc's output at a time.
FAULTS = {
    "relu lost": (r"\.relu", ""),
    "relu added": (r"(cvt\.r[nzp](?:\.satfinite)?)(?=\.(?!relu|satfinite))", r"\1.relu"),
    "saturation lost": (r"\.satfinite", ""),
    "saturation added": (r"(cvt\.r[nzp])(?!\.satfinite)", r"\1.satfinite"),
    "rounding up": (r"cvt\.r[nz]", "cvt.rp"),
    "rounding toward zero": (r"cvt\.r[np]", "cvt.rz"),
    "operands swapped": (r"(cvt\.r.*, )(%r\d+), (%r\d+);", r"\1\3, \2;"),
    "one operand twice": (r"(cvt\.r.*, )(%r\d+), %r\d+;", r"\1\2, \2;"),
    "parameters swapped": (r"_param_0\](;\n.*)_param_1\]", r"_param_1]\1_param_0]"),
    "halves of the source swapped": (
        r"(\tcvt\.r\S+\s+%\w+), (%\w+);",
        r"\tprmt.b32 %r9, \2, 0, 0x1032U;\n\1, %r9;",
    ),
    "halves of the result swapped": (
        r"(\tst\.param.*), (%\w+);",
        r"\tprmt.b32 %r9, \2, 0, 0x3201U;\n\1, %r9;",
    ),
    "another 8-bit format": (r"\.(e4m3|ue8m0)x2", ".e5m2x2"),
    "E4M3": (r"\.e5m2x2", ".e4m3x2"),
    "another small format": (r"\.(e2m3|e2m1)x2", ".e3m2x2"),
    "E2M3": (r"\.e3m2x2", ".e2m3x2"),
    "bf16 for f16": (r"\.f16x2", ".bf16x2"),
    "f16 for bf16": (r"\.bf16x2", ".f16x2"),
    "converted twice": (r"(\tcvt\.r.*\n)", r"\1\1"),
}


def ptx_cases(**selection):
    chosen = Selection(**{option: (value,) for option, value in selection.items()})
    return [each.case for each in lit_cases(chosen) if each.case.operation in PTX.operations]


def texts(hook, *, upstream=False, **selection):
    files = render_pieces(hook(ptx_cases(**selection)), "fpconform generate", upstream=upstream)
    return {path: content.decode() for path, content in files.items()}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    for name in TOOLS:
        llvm_tool(name)
    folder = tmp_path_factory.mktemp("nvvm")
    fpconform("generate", "--suite=edges", "--op=ptx.*", "--emit=mlir", "-o", folder)
    return folder / "mlir"


def lit(*paths, status=0, env=None):
    """Each test's verdict, by its name under nvvm/."""
    done = run(*LIT, "-j2", *paths, status=status, env=env or {"FPCONFORM_LLVM_BIN": LLVM_BIN})
    found = re.findall(r"^([A-Z]+): fpconform :: nvvm/(\S+)\.mlir", done.stdout, re.MULTILINE)
    return {name: verdict for verdict, name in found}


def test_the_default_suite_pins_and_refuses_every_instruction():
    files = texts(PTX.lit.pieces)
    assert set(CHECKED.findall("".join(files.values()))) == set(SM_100A)
    for name in SM_100A:
        refusing = re.findall(r"-mcpu=(\w+)", files[f"nvvm/refusals/{name}.mlir"])
        assert refusing == ["sm_86", *([] if name in SM_89 else ["sm_89", "sm_90a", "sm_100"])]


def test_the_tests_follow_the_selection():
    files = texts(PTX.lit.pieces, op="ptx.cvt.relu", src="f32", dst="f8E5M2")
    assert set(CHECKED.findall("".join(files.values()))) == {"cvt.rn.satfinite.relu.e5m2x2.f32"}
    assert len(files) == 2
    assert ptx_cases(op="truncf") == ptx_cases(op="ptx.*", profile="ocp-sat") == []


@pytest.mark.slow
def test_llvm_22_passes_all_that_it_has(suite):
    verdicts = lit(suite)
    lacking = {"assembly/f16-f4E2M1FN", *(f"refusals/{name}" for name in AFTER_LLVM_22)}
    assert len(verdicts) == 51
    assert verdicts == {name: "UNSUPPORTED" if name in lacking else "PASS" for name in verdicts}


@pytest.mark.slow
@pytest.mark.toolchains
def test_the_newest_llvm_passes_all(suite):
    assert list(lit(suite, env=trunk()).values()) == ["PASS"] * 51


@pytest.fixture(scope="module")
def outputs(suite):
    """For each assembly test that LLVM 22 can run: its FileCheck command, and llc's output."""
    found = {}
    for path in sorted((suite / "nvvm/assembly").glob("*.mlir")):
        if path.stem != "f16-f4E2M1FN":
            llc, check = re.search(
                r"RUN: llc (.*) < .* FileCheck %s(.*)", path.read_text()
            ).groups()
            ir = run(llvm_tool("mlir-translate"), "-mlir-to-llvmir", path).stdout
            command = (llvm_tool("FileCheck"), path, *check.split())
            found[command] = run(llvm_tool("llc"), *llc.split(), input=ir).stdout
            run(*command, input=found[command])
    return found


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_any_one_function_is_caught(outputs, fault):
    planted = 0
    for command, ptx in outputs.items():
        for body in re.findall(r"^\{\n.*?^\}", ptx, re.MULTILINE | re.DOTALL):
            if (faulty := re.sub(*FAULTS[fault], body)) != body:
                run(*command, input=ptx.replace(body, faulty), status=1)
                planted += 1
    assert planted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("faulty", "script", "failing"),
    [
        ("mlir-translate", '{} "$@" && sed -i "s/\\.rz/.rp/" "$4"', "assembly"),
        ("llc", '{} "$@" | sed "s/.satfinite//"', "assembly"),
        ("llc", '{} "$1" -mcpu=sm_100a "$3"', "refusal"),
        ("llc", '{} "$@" 2>/dev/null || echo "error: out of memory" >&2', "refusal"),
    ],
)
def test_lit_fails_a_faulty_tool(suite, tmp_path, faulty, script, failing):
    for name in TOOLS:
        body = (script if name == faulty else '{} "$@"').format(llvm_tool(name))
        listing = f'[ "$2" = -mcpu=help ] && exec {llvm_tool(name)} "$@"'
        (tmp_path / name).write_text(f"#!/bin/sh\n{listing}\n{body}\n")
        (tmp_path / name).chmod(0o755)
    names = {"assembly": "assembly/bf16-f8E8M0FNU", "refusal": "refusals/cvt.rz.ue8m0x2.bf16x2"}
    paths = [suite / f"nvvm/{name}.mlir" for name in names.values()]
    verdicts = lit(*paths, status=1, env={"FPCONFORM_LLVM_BIN": tmp_path})
    assert verdicts == {name: "FAIL" if kind == failing else "PASS" for kind, name in names.items()}


@pytest.mark.slow
def test_generated_python_is_clean(suite):
    run(tool("ruff"), "check", "--isolated", "--no-cache", suite)


def test_upstream_has_the_same_checks_for_all_that_llvm_22_has():
    def functions(files):
        text = "".join(files.values())
        return set(re.findall(r"// CHECK-LABEL: .*?\n}\n", text, re.DOTALL))

    upstream = functions(texts(PTX.lit.upstream, upstream=True))
    assert upstream <= functions(texts(PTX.lit.pieces))
    assert set(CHECKED.findall("".join(upstream))) == set(SM_100A) - AFTER_LLVM_22


@pytest.mark.slow
@pytest.mark.parametrize("newest", [False, pytest.param(True, marks=pytest.mark.toolchains)])
def test_upstream_passes_and_fails_with_the_targets_exchanged(tmp_path, newest):
    tools = trunk()["FPCONFORM_LLVM_BIN"] if newest else llvm_tool("split-file").parent
    fpconform("generate", "--suite=edges", "--op=ptx.*", "--emit=upstream", "-o", tmp_path)
    verdicts, output = upstream_lit(tmp_path / "upstream", tools=tools)
    assert list(verdicts.values()) == ["PASS"] * 4, output

    other = {"sm_86": "sm_89", "sm_89": "sm_86", "sm_100": "sm_100a", "sm_100a": "sm_100"}
    for path in tmp_path.glob("upstream/mlir/test/Target/LLVMIR/nvvm/*.mlir"):
        path.write_text(re.sub(r"(?<=-mcpu=)\w+", lambda found: other[found[0]], path.read_text()))
    assert list(upstream_lit(tmp_path / "upstream", tools=tools)[0].values()) == ["FAIL"] * 4
