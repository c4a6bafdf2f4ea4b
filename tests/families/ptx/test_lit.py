"""The generated tests of MLIR's and LLVM's NVPTX lowering, on the real tools."""

import re
from functools import cache

import pytest

from fpconform.catalog.selection import Selection
from fpconform.families.ptx import PTX
from fpconform.mlir.lit_files import render_pieces
from fpconform.render.lit.cases import lit_cases
from naive.ptx import PTX_8_6, SCALED, SM_89, SM_100A, case_of, function_of
from support import LIT, LLVM_BIN, fpconform, llvm_tool, run, tool, trunk
from support.cuda import cuda_13_5
from support.upstream import upstream_lit

TOOLS = ("mlir-opt", "mlir-translate", "llc", "FileCheck")
# LLVM widens into bf16 only with scales, which are 1 if the operation has none.
SELECTED = {name for name in SM_100A if SCALED in name or not re.search(r"bf16x2\.e", name)}
NVVM = "mlir/test/Target/LLVMIR/nvvm"
UPSTREAM_MLIR = ("convert_narrow_fp", "convert_narrow_fp_invalid")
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
SCALE_FAULTS = {
    "scales dropped": (r"\.scaled::n2::ue8m0(.*), %\w+;", r"\1;"),
    "scales for the source": (r"(scaled.*, )(%\w+), (%\w+);", r"\1\3, \2;"),
    "scales swapped": (r"(\tcvt\.rn\S*scaled.*), (%\w+);", r"\tprmt.b32 %r9, \2, 0, 1;\n\1, %r9;"),
    "one scale of 1": (r"32639", "127"),
    "relu lost": (r"\.relu", ""),
    "saturation lost": (r"\.satfinite", ""),
}


def refusal_of(instruction):
    return f"refusals/{instruction.replace('::', '.')}"


def assembly_of(instruction):
    case = case_of(instruction)
    return f"assembly/{case.src}-{case.dst}"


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
    text = "".join(files.values())
    assert set(CHECKED.findall(text)) == SELECTED
    for name in SM_100A:
        assert f"CHECK-LABEL: {function_of(name)}(" in text
        refusing = re.findall(r"-mcpu=(\w+)", files[f"nvvm/{refusal_of(name)}.mlir"])
        assert refusing == ["sm_86", *([] if name in SM_89 else ["sm_89", "sm_90a", "sm_100"])]


def test_the_tests_follow_the_selection():
    files = texts(PTX.lit.pieces, op="ptx.cvt.relu", src="f32", dst="f8E5M2")
    assert set(CHECKED.findall("".join(files.values()))) == {"cvt.rn.satfinite.relu.e5m2x2.f32"}
    assert len(files) == 2
    assert ptx_cases(op="truncf") == ptx_cases(op="ptx.*", profile="ocp-sat") == []


@pytest.mark.slow
def test_llvm_22_passes_all_that_it_has(suite):
    verdicts = lit(suite)
    has = {*map(refusal_of, PTX_8_6), *map(assembly_of, PTX_8_6)}
    assert len(verdicts) == 117
    assert verdicts == {name: "PASS" if name in has else "UNSUPPORTED" for name in verdicts}


@pytest.mark.slow
@pytest.mark.toolchains
def test_the_newest_llvm_passes_all(suite):
    assert list(lit(suite, env=trunk()).values()) == ["PASS"] * 117


@cache
def outputs(suite, tools, tests):
    """For each assembly test: its FileCheck command, and llc's output."""
    found = {}
    for test in tests:
        path = suite / f"nvvm/{test}.mlir"
        llc, check = re.search(r"RUN: llc (.*) < .* FileCheck %s(.*)", path.read_text()).groups()
        ir = run(tools / "mlir-translate", "-mlir-to-llvmir", path).stdout
        command = (llvm_tool("FileCheck"), path, *check.split())
        found[command] = run(tools / "llc", *llc.split(), input=ir).stdout
        run(*command, input=found[command])
    return found


def assert_caught_in_each_function(found, pattern, replacement):
    planted = 0
    for command, ptx in found.items():
        for body in re.findall(r"^\{\n.*?^\}", ptx, re.MULTILINE | re.DOTALL):
            if (faulty := re.sub(pattern, replacement, body)) != body:
                run(*command, input=ptx.replace(body, faulty), status=1)
                planted += 1
    assert planted


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_any_one_function_is_caught(suite, fault):
    found = outputs(suite, LLVM_BIN, frozenset(map(assembly_of, PTX_8_6)))
    assert_caught_in_each_function(found, *FAULTS[fault])


@pytest.mark.slow
@pytest.mark.toolchains
@pytest.mark.parametrize("fault", SCALE_FAULTS)
def test_a_fault_in_any_one_scaled_function_is_caught(suite, fault):
    tests = frozenset(assembly_of(name) for name in SM_100A if SCALED in name)
    found = outputs(suite, trunk()["FPCONFORM_LLVM_BIN"], tests)
    assert_caught_in_each_function(found, *SCALE_FAULTS[fault])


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
        listing = f'[ "${{2#*=}}" = help ] && exec {llvm_tool(name)} "$@"'
        (tmp_path / name).write_text(f"#!/bin/sh\n{listing}\n{body}\n")
        (tmp_path / name).chmod(0o755)
    names = {"assembly": "assembly/bf16-f8E8M0FNU", "refusal": "refusals/cvt.rz.ue8m0x2.bf16x2"}
    paths = [suite / f"nvvm/{name}.mlir" for name in names.values()]
    verdicts = lit(*paths, status=1, env={"FPCONFORM_LLVM_BIN": tmp_path})
    assert verdicts == {name: "FAIL" if kind == failing else "PASS" for kind, name in names.items()}


@pytest.mark.slow
def test_generated_python_is_clean(suite):
    run(tool("ruff"), "check", "--isolated", "--no-cache", suite)


def test_upstream_has_every_instruction_and_refuses_only_others():
    files = texts(PTX.lit.upstream, upstream=True)
    translation, invalid = (files.pop(f"{NVVM}/{name}.mlir") for name in UPSTREAM_MLIR)
    assert {path.rpartition("/")[0] for path in files} == {"llvm/test/CodeGen/NVPTX"}
    assert set(CHECKED.findall("".join(files.values()))) == SELECTED

    functions = set(map(function_of, SM_100A))
    assert functions <= set(re.findall(r"llvm.func @(\w+)", translation))
    refused = set(re.findall(r"llvm.func @(\w+)", invalid))
    assert len(refused) == 15
    assert not refused & functions
    assert not re.search(r'\bllc\b|"nvvm', translation + invalid)


@pytest.fixture
def upstream(tmp_path):
    fpconform("generate", "--suite=edges", "--op=ptx.*", "--emit=upstream", "-o", tmp_path)
    return tmp_path / "upstream"


@pytest.mark.slow
@pytest.mark.toolchains
def test_upstream_passes_on_the_newest_llvm_with_ptxas(upstream, tmp_path):
    log = tmp_path / "ptxas.log"
    ptxas = f"tee -a {log} | {cuda_13_5() / 'bin/ptxas'} -c -o /dev/null -"
    features = ["sm_89", "sm_100a", "isa-8.1", "isa-8.6", "isa-9.1", "isa-9.2"]
    (upstream / "llvm/lit.local.cfg").write_text(
        f"config.available_features.update('ptxas-' + name for name in {features})\n"
        f"config.substitutions.append(('%ptxas-verify', {ptxas!r}))\n"
    )
    verdicts, output = upstream_lit(upstream, tools=trunk()["FPCONFORM_LLVM_BIN"])
    assert list(verdicts.values()) == ["PASS"] * 6, output
    assert log.read_text().count(".target") == 4


@pytest.mark.slow
@pytest.mark.toolchains
@pytest.mark.parametrize(
    ("faulty", "edit", "failing"),
    [
        ("mlir-translate", r"s/(ff.to.*)\((float %0), (float %1)/\1(\3, \2/", "narrow_fp.mlir"),
        ("mlir-translate", r"s/(scale.n2.*)i16 %1\)/\1i16 32639)/", "narrow_fp.mlir"),
        ("mlir-translate", r"s/i1 false/i1 true/", "narrow_fp.mlir"),
        ("llc", r"s/(scaled.*, )(%\w+), (%\w+);/\1\3, \2;/", "ptx92.ll"),
        ("llc", r"s/e2m3x2.bf16x2/e2m3x2.f16x2/", "ptx91.ll"),
        ("llc", r"s/cvt.rp/cvt.rz/", "ptx86.ll"),
        ("llc", r"s/relu.f16x2.e4m3x2/f16x2.e4m3x2/", "ptx81.ll"),
    ],
)
def test_upstream_fails_a_faulty_tool(upstream, tmp_path, faulty, edit, failing):
    tools = trunk()["FPCONFORM_LLVM_BIN"]
    for name in TOOLS:
        rest = f" | sed -E '{edit}'" if name == faulty else ""
        (tmp_path / name).write_text(f'#!/bin/sh\n{tools / name} "$@"{rest}\n')
        (tmp_path / name).chmod(0o755)
    verdicts, _ = upstream_lit(upstream, tools=tmp_path)
    assert verdicts == {name: "FAIL" if name.endswith(failing) else "PASS" for name in verdicts}
