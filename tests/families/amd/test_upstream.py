"""The AMD tests of `--emit upstream`, under a lit configuration like llvm-project's."""

import pytest

from support import LLVM_BIN, fpconform, slow, trunk
from support.upstream import upstream_lit

WRONG_ON_TRUNK = {
    "cvt-scalef32-features.ll",
    "cvt-scalef32-sr-pk-fp4-old.ll",
    "scaled-mfma-inserted-scales.mlir",
    "scaled-ext-matrix-scale-sel.mlir",
    "scaling-flattened-broadcast.mlir",
    "scaling-leading-broadcast.mlir",
}
# LLVM 22 ties stochastic rounding to the generation, and widens E5M3 without its feature.
WRONG_ON_22 = WRONG_ON_TRUNK | {"cvt-narrow-fp-features.ll", "cvt-narrow-fp-asm-features.ll"}


@pytest.mark.parametrize("newest", [slow(False), pytest.param(True, marks=pytest.mark.toolchains)])
def test_only_the_files_set_apart_fail(tmp_path, newest):
    profiles = ("gfx942", "gfx950", "gfx950-saturate", "gfx1250")
    selection = ["--suite=smoke", *(f"--profile={each}" for each in profiles)]
    fpconform("generate", *selection, "--emit=upstream", "-o", tmp_path)
    folder = tmp_path / "upstream"
    assert {str(path.parent.relative_to(folder)) for path in folder.rglob("*.*")} == {
        "llvm/test/CodeGen/AMDGPU",
        "llvm/test/MC/AMDGPU",
        "mlir/test/Conversion/AMDGPUToROCDL",
        "mlir/test/Conversion/ArithToAMDGPU",
    }
    verdicts, _ = upstream_lit(folder, tools=trunk()["FPCONFORM_LLVM_BIN"] if newest else LLVM_BIN)
    wrong = WRONG_ON_TRUNK if newest else WRONG_ON_22
    assert verdicts == {name: "FAIL" if name in wrong else "PASS" for name in {*verdicts, *wrong}}
    assert len(verdicts) >= len(wrong) + 9
