"""The generated tests of LLVM's AArch64 lowering, on the real tools."""

import pytest

from support import LLVM_BIN, TRUNK_BIN, fpconform, slow, trunk
from support.cpu import lit_verdicts, unnoticed

FAULTS = {
    "FPMR not written": (r"\tmsr\tFPMR, x0\n", ""),
    "FPMR not written again": (r"\tmsr\tFPMR, x1\n", ""),
    "FPMR written late": (r"(\tmsr.*\n)(.*cvt.*\n)", r"\2\1"),
    "sources swapped": (r"([vz])2(\.\w+, [vz])3", r"\g<1>3\g<2>2"),
    "the other selector": (r"\tf1cvt", r"\tf2cvt"),
    "the other half": (r"cvt(l)2\t|cvtlt\t", r"cvt\1\t"),
    "f16 for bf16": (r"\tbf", r"\tf"),
}


@pytest.mark.parametrize(
    "tools", [slow(LLVM_BIN), pytest.param(TRUNK_BIN, marks=pytest.mark.toolchains)], ids=str
)
def test_llvm_passes_both_forms(tmp_path, tools):
    if tools == TRUNK_BIN:
        trunk()
    verdicts = lit_verdicts(tmp_path, "arm.*", "arm", tools)
    assert list(verdicts.values()) == ["PASS"] * 12


@pytest.mark.slow
def test_each_fault_in_the_assembly_is_noticed(tmp_path):
    selection = ["--suite=edges", "--op=arm.*", "--profile=arm"]
    fpconform("generate", *selection, "--emit=upstream", "-j1", "-o", tmp_path)
    assert [unnoticed(test, FAULTS) for test in tmp_path.rglob("*.ll")] == [[], []]
