"""Faults planted in what the real mlir-opt, llc and llvm-mc print. The lit tests catch each."""

import re

import pytest

from families.amd.lit_runs import generate, lit, path_of
from support import LLVM_BIN, slow, tool, trunk

SUITE = """
[[cases]]
op = ["extf", "truncf", "scaling_extf", "scaling_truncf"]
src = ["f32", "f8E4M3FN"]
dst = ["f32", "f8E4M3FN"]
profile = ["gfx950", "gfx950-saturate"]
inputs = "smoke"

[[cases]]
op = "amdgpu.*"
src = ["f32", "f8E4M3FN"]
dst = ["f32", "f8E4M3FN", "f6E2M3FN"]
profile = ["gfx950", "gfx1250"]
inputs = "smoke"

[[cases]]
op = "amdgpu.packed_trunc_2xfp8"
dst = "f8E4M3FNUZ"
profile = "gfx942"
inputs = "smoke"
"""

VALUE, REGISTER = r"(%\w+)", r"(v[][0-9:]+)"
SWAP_SOURCES = rf"/v_cvt/s/, {REGISTER}, {REGISTER}/, \2, \1/"

# For each test, its faults as sed scripts.
FAULTS = {
    "arith/extf-gfx950": {
        "always pair 0": r"/ext_packed_fp8.*2xf32/s/\[1\]/[0]/",
        "the byte of an odd element": r"/ext_packed_fp8/s/\[2\]/[1]/",
        "always the first word": r"/extract_strided_slice/s/offsets = \[4\]/offsets = [0]/",
        "a pair in the wrong place": r"/insert_strided_slice/s/offsets = \[2\]/offsets = [0]/",
    },
    "arith/truncf-gfx950-operands": {
        "sources swapped": rf"s/2xfp8 {VALUE}, {VALUE}/2xfp8 \2, \1/",
        "always word 0": "s/word 1/word 0/",
        "old word dropped": r"s/into %\w+\[word/into undef[word/",
    },
    "arith/truncf-gfx950-saturate-operands": {
        "clamp too low": r"s/dense<4.48/dense<4.16/",
        "clamp unused": rf"s/select {VALUE}, {VALUE}, {VALUE}/select \1, \2, \2/",
        "NaN clamped": "s/cmpf uno/cmpf one/",
    },
    "arith/scaling_extf-splat-32": {"always pair 0": r"/scaled_ext_packed/s/\[1\]/[0]/"},
    "arith/scaling_extf-2x2": {"scales transposed": r"/vector.extract /s/\[0, 1\]/[1, 0]/"},
    "arith/scaling_truncf-broadcast-2x1-to-2x8": {
        "always the first scale": r"/vector.extract /s/\[1, 0\]/[0, 0]/",
        "old word dropped": r"s/into %\w+\[1\]/into undef[1]/",
    },
    "rocdl/packed_trunc_2xfp8-gfx950": {
        "sources swapped": rf"/rocdl.cvt/s/{VALUE}, {VALUE}/\2, \1/",
        "always the low half": "s/true/false/",
    },
    "rocdl/packed_stoch_round_fp8-gfx950": {
        "seed and old word swapped": rf"s/, {VALUE} -> {VALUE}/, \2 -> \1/",
        "bytes 1 and 2 swapped": r"s/\[1\]/[x]/; s/\[2\]/[1]/; s/\[x\]/[2]/",
    },
    "rocdl/packed_scaled_trunc-gfx950": {
        "data and scale swapped": rf"s/, {VALUE}, {VALUE} ->/, \2, \1 ->/",
        "one element twice": r"s/constant\(1 : i32\)/constant(0 : i32)/",
    },
    "mfma/scales": {"always byte 0": r"/call/s/i32 [1-3](, i32 [0-9]+\))/i32 0\1/"},
    "mfma/assembly": {"low bit of the index lost": r"s/ op_sel:[][0-9,]+//"},
    "wmma/assembly": {"always the lower half wave": "s/ matrix_b_scale:MATRIX_SCALE_ROW1//"},
    "assembly/ext_packed_fp8-gfx950": {"always byte 0": "s/BYTE_./BYTE_0/"},
    "assembly/ext_packed_fp8.pair-gfx1250": {"always pair 0": r"s/ op_sel:.*//; s/\.h$/.l/"},
    "assembly/packed_trunc_2xfp8-gfx950": {
        "sources swapped": SWAP_SOURCES,
        "old word in another register": r"s/(v_cvt\w+) v[0-9]+/\1 v99/",
    },
    "assembly/packed_trunc_2xfp8-gfx1250": {
        "no half chosen": r"s/ op_sel:.*//; s/\.h,/,/",
        "always the high half": r"/op_sel|\.h,/!s/(v_cvt\w+ v[0-9]+)(\.l)?/\1.h/",
    },
    "assembly/packed_stoch_round_fp8-gfx1250": {"data and seed swapped": SWAP_SOURCES},
    "assembly/scaled_ext_packed-gfx950": {"data and scale swapped": SWAP_SOURCES},
    "assembly/packed_scaled_trunc32-gfx950": {"halves swapped": SWAP_SOURCES},
    "assembly/packed_scaled_stoch_round32-gfx950": {
        "seed and scale swapped": rf"/v_cvt/s/{REGISTER}, {REGISTER}$/\2, \1/",
    },
    "modes/gfx1250-true16.ll": {"no half chosen": r"s/ op_sel:.*//; s/\.h,/.l,/"},
    "modes/gfx1250-fake16.ll": {"always byte 0": "s/ byte_sel:.//"},
    "modes/gfx942-global-isel.ll": {"sources swapped": SWAP_SOURCES},
    "assembly/scaled_ext_packed8-gfx1250": {
        "three bits of scale_sel": "s/scale_sel:9/scale_sel:1/"
    },
}


def plant(suite, name, label, script):
    """A copy of a test, in which the last tool's output goes through `script`."""
    stem = name.removesuffix(".ll")
    copy = f"{stem}-{label.replace(' ', '-')}{name.removeprefix(stem)}"
    path = path_of(suite, copy)
    path.with_suffix(".sed").write_text(script)
    edit = f"| {tool('sed')} -E -f {path.with_suffix('.sed')} "
    text, count = re.subn(r'(?=\| FileCheck|> "%t")', edit, path_of(suite, name).read_text())
    assert count == 1
    path.write_text(text)
    return copy


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    (folder / "suite.toml").write_text(SUITE)
    return generate(folder / "out", f"--suite {folder / 'suite.toml'}")


@pytest.mark.parametrize("newest", [slow(False), pytest.param(True, marks=pytest.mark.toolchains)])
def test_each_fault_fails_its_test_and_nothing_else_does(suite, newest):
    llvm = trunk()["FPCONFORM_LLVM_BIN"] if newest else LLVM_BIN
    clean = [plant(suite, name, "clean", "") for name in FAULTS]
    faulty = [plant(suite, name, *each) for name in FAULTS for each in FAULTS[name].items()]
    verdicts, outputs, _ = lit(suite, clean + faulty, status=1, llvm=llvm)
    assert verdicts == dict.fromkeys(clean, "PASS") | dict.fromkeys(faulty, "FAIL")
    assert [name for name in faulty if "expected string not found" not in outputs[name]] == []


@pytest.mark.slow
def test_a_dpp_form_that_outlives_its_feature_fails(suite):
    name = "features/gfx1250-without-fp8-conversion-insts/packed_stoch_round_fp8.s"
    text = path_of(suite, name).read_text()
    line = next(n for n, each in enumerate(text.splitlines(), 1) if "dpp8" in each)
    edit = f'{tool("sed")} /:{line}:[0-9]*:/d "%t" | FileCheck %s --check-prefix=OFF'
    path_of(suite, "dpp.s").write_text(text.replace('FileCheck %s --check-prefix=OFF < "%t"', edit))
    verdicts, outputs, _ = lit(suite, [name, "dpp.s"], status=1)
    assert verdicts == {name: "PASS", "dpp.s": "FAIL"}
    assert "OFF: expected string not found" in outputs["dpp.s"]
