"""The generated tests of llc's AVX10.2 conversions, on the real tools."""

import re

import pytest

from support import LIT, LLVM_BIN, fpconform, llvm_tool, run, trunk
from support.cpu import unnoticed
from support.upstream import upstream_lit

pytestmark = pytest.mark.slow

MNEMONICS = {
    f"vcvt{form}2{narrow}{suffix}"
    for form in ("ph", "2ph", "biasph")
    for narrow in ("bf8", "hf8")
    for suffix in ("", "s")
} | {"vcvthf82ph"}
LLVMS = ["22", pytest.param("trunk", marks=pytest.mark.toolchains)]
FAULTS = {
    "format reversed": (r"hf8\t", "bf8\t"),
    "saturation added": (r"hf8\t", "hf8s\t"),
    "halves swapped": (r"%(.mm)2, %.mm1", r"%\g<1>1, %\g<1>2"),
    "kept bytes cleared": (r"\{%k1\}\n", "{%k1} {z}\n"),
    "zeroed bytes kept": (r" \{z\}", ""),
    "mask ignored": (r" \{%k1\}\n", "\n"),
    "half of the mask": (r"kmovq\t%rdi", "kmovd\t%edi"),
    "too short": (r"%zmm", "%ymm"),
    "result changed": (r"\tretq", "\tvpsrlw\t$8, %xmm0, %xmm0\n\tretq"),
}


def tools(llvm):
    llvm_tool("llc")
    return trunk()["FPCONFORM_LLVM_BIN"] if llvm == "trunk" else LLVM_BIN


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("x86")
    fpconform("generate", "--suite=edges", "--op=x86.*", "--emit=mlir,upstream", "-o", folder)
    return folder


@pytest.mark.parametrize("llvm", LLVMS)
def test_every_instruction_is_selected_and_is_refused_without_avx10_2(suite, llvm):
    done = run(*LIT, "-j2", suite / "mlir", env={"FPCONFORM_LLVM_BIN": tools(llvm)})
    passed = re.findall(r"^PASS: fpconform :: x86/(\w+)/(\w+)\.ll", done.stdout, re.MULTILINE)
    assert set(passed) == {(kind, each) for kind in ("assembly", "refusals") for each in MNEMONICS}
    for each in MNEMONICS:
        text = (suite / f"mlir/x86/assembly/{each}.ll").read_text()
        assert len(set(re.findall(rf"CHECK-NEXT: {each} .*", text))) == 9


@pytest.mark.parametrize("llvm", LLVMS)
def test_the_upstream_files_pass(suite, llvm):
    verdicts, printed = upstream_lit(suite / "upstream", tools=tools(llvm))
    assert list(verdicts.values()) == ["PASS"] * 2, printed


def test_a_fault_in_the_assembly_fails(suite):
    test = suite / "mlir/x86/assembly/vcvt2ph2hf8.ll"
    options = re.search(r"RUN: llc (.*) <", test.read_text())[1].split()
    right = run(llvm_tool("llc"), *options, test, "-o", "-").stdout
    file_check = (llvm_tool("FileCheck"), test, "--match-full-lines")
    run(*file_check, input=right)
    for name, (pattern, replacement) in FAULTS.items():
        wrong = re.sub(pattern, replacement, right, count=1)
        assert run(*file_check, input=wrong, status=None).returncode == 1, name


def test_a_fault_in_the_assembly_fails_upstream_too(suite):
    test = suite / "upstream/llvm/test/CodeGen/X86/avx10_2-fp8-convert.ll"
    assert unnoticed(test, FAULTS) == []
