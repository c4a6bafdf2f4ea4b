"""The generated tests of LLVM's RISC-V lowering, on the real tools."""

import pytest

from support import LLVM_BIN, TRUNK_BIN, fpconform, slow, trunk
from support.cpu import lit_verdicts, unnoticed

FAULTS = {
    "altfmt lost": ("e8alt", "e8"),
    "altfmt added": (r"a0, e8,", "a0, e8alt,"),
    "saturation lost": (r"\.sat\.", "."),
    "another rounding": (r"(fsrmi\t\w+), 2", r"\1, 3"),
    "frm not restored": (r"\tfsrm\t.*\n", ""),
    "mask lost": (", v0.t", ""),
    "inactive elements not kept": ("tu, mu", "tu, ma"),
}


@pytest.mark.parametrize(
    "tools", [slow(LLVM_BIN), pytest.param(TRUNK_BIN, marks=pytest.mark.toolchains)], ids=str
)
def test_llvm_passes_both_forms_of_what_it_has(tmp_path, tools):
    if tools == TRUNK_BIN:
        trunk()
    verdicts = lit_verdicts(tmp_path, "riscv.*", "riscv", tools)
    assert verdicts.pop("riscv.vfext.mlir") == "UNSUPPORTED"
    assert list(verdicts.values()) == ["PASS"] * 4


@pytest.mark.slow
def test_each_fault_in_the_assembly_is_noticed(tmp_path):
    selection = ["--suite=edges", "--op=riscv.*", "--profile=riscv"]
    fpconform("generate", *selection, "--emit=upstream", "-j1", "-o", tmp_path)
    assert [unnoticed(test, FAULTS) for test in tmp_path.rglob("*.ll")] == [[]]
