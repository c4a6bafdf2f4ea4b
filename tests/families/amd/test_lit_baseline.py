"""An entry for a lowering's test accepts one failure, and no other."""

import re
import shlex

import pytest

from families.amd.lit_runs import generate, lit
from support import LLVM_BIN, llvm_tool, slow

MATRIX = "matrix/6bit-block32-lane16-byte0"
ASSEMBLY = "assembly/packed_scaled_stoch_round-gfx950"
FLOW = "arith/scaling_extf-broadcast-2-to-2x2"
FEATURE = "features/gfx950-without-fp4-cvt-scale-insts/scalef32_sr_pk_fp4_f32.ll"
REFUSAL = "refusals/scaled_ext_packed-4bit-index4-gfx950"
KNOWN = [MATRIX, ASSEMBLY, FLOW, FEATURE, REFUSAL]
RIGHT = "matrix/6bit-block32-lane0-byte0"

FP6 = "--suite edges --op amdgpu.scaled_ext_packed16 --dst f32"
BF6_AS_FP6 = ("mlir-translate", r"/call/s/\.bf6/.fp6/")
SECOND_FAULTS = {
    "another intrinsic, in a RUN line after the one that fails": (MATRIX, *BF6_AS_FP6),
    "another operation, in the line that fails": (MATRIX, "mlir-opt", r"s/\.bf6/.fp6/"),
    "another wrong scale_sel": (MATRIX, "llc", "s/scale_sel:4/scale_sel:5/"),
    "swapped operands": (ASSEMBLY, "llc", r"/v_cvt/s/(v[0-9]+), (v[0-9]+)( op_sel|$)/\2, \1\3/"),
    "another index": (FLOW, "mlir-opt", r"/scaled_ext_packed/s/\[0\]/[1]/"),
    "no instruction with the feature": (FEATURE, "llc", "/v_cvt/d"),
    "a crash in place of no refusal": (REFUSAL, "mlir-opt", "/rocdl.cvt/e kill -SEGV $WRAPPER"),
}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    names = ("scaled_ext_packed16", "packed_scaled_stoch_round", "scaled_ext_packed")
    operations = " ".join(f"--op amdgpu.{name}" for name in names)
    selection = f"--suite edges {operations} --op scaling_extf --dst f32 --dst e2m1"
    return generate(tmp_path_factory.mktemp("known"), f"{selection} --baseline builtin")


def llvm_with(folder, faulty, script):
    """An installation in which one tool's output goes through a sed script."""
    folder.mkdir()
    for name in ("mlir-opt", "mlir-translate", "llc", "llvm-mc", "FileCheck"):
        command = f'{shlex.quote(str(llvm_tool(name)))} "$@"'
        if name == faulty:
            command += f" | WRAPPER=$$ sed -E {shlex.quote(script)}"
        (folder / name).write_text(f"#!/bin/bash\nset -o pipefail\n{command}\n")
        (folder / name).chmod(0o755)
    return folder


def with_baseline(folder, cases):
    path = folder / "known.toml"
    path.write_text(f'schema = 2\n[[fault]]\nreason = "ours"\ncases = [\n{cases}\n]\n')
    return generate(folder / "out", f"{FP6} --baseline {path}")


def unsigned(name):
    return f'{{ case = "amdgpu/{name}", route = "lit", coverage = "lit", error = true }},'


@pytest.mark.parametrize("fault", [*list(SECOND_FAULTS)[:1], *map(slow, list(SECOND_FAULTS)[1:])])
def test_a_second_fault_fails(suite, tmp_path, fault):
    name, *planted = SECOND_FAULTS[fault]
    verdicts, outputs, _ = lit(suite, [name], 1, llvm_with(tmp_path / "bin", *planted))
    assert verdicts == {name: "FAIL"}
    assert "not the fault in the baseline" in outputs[name]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "script"),
    [
        ("mlir-opt", r"s/%([0-9]+)\b/%renamed\1/g"),
        ("llc", r"/amdhsa/!s/\bv([0-9])\b/v1\1/g; s/^\ts_wait.*/\ts_nop 0/"),
    ],
)
def test_other_names_for_values_and_registers_are_the_same_fault(suite, tmp_path, tool, script):
    verdicts, _, _ = lit(suite, KNOWN, 0, llvm_with(tmp_path / "bin", tool, script))
    assert verdicts == dict.fromkeys(KNOWN, "XFAIL")


@pytest.mark.slow
def test_the_lines_that_a_failure_offers_accept_it_until_part_of_it_is_fixed(tmp_path):
    faulty = llvm_with(tmp_path / "bin", *BF6_AS_FP6)
    _, outputs, _ = lit(generate(tmp_path / "plain", FP6), [RIGHT], 1, faulty)
    offered = re.findall(r"(?m)^  \{ case = .*", outputs[RIGHT])
    assert offered
    assert all("f6E3M2FN" in line for line in offered)

    suite = with_baseline(tmp_path, "\n".join(offered))
    assert lit(suite, [RIGHT], 0, faulty)[0] == {RIGHT: "XFAIL"}
    assert "fixed: a stale baseline" in lit(suite, [RIGHT], 1, LLVM_BIN)[1][RIGHT]

    one_more = offered[0].replace("f6E3M2FN", "f6E2M3FN")
    suite = with_baseline(tmp_path, "\n".join([*offered, one_more]))
    assert "has a fault in @f6E2M3FN_to_f32" in lit(suite, [RIGHT], 1, faulty)[1][RIGHT]


@pytest.mark.slow
def test_an_entry_without_a_signature_stands_for_the_built_in_failure(tmp_path):
    suite = with_baseline(tmp_path, unsigned(MATRIX) + unsigned(RIGHT))
    verdicts, outputs, _ = lit(suite, [MATRIX, RIGHT], 1)
    assert verdicts == {MATRIX: "XFAIL", RIGHT: "FAIL"}
    assert "fixed: a stale baseline" in outputs[RIGHT]

    verdicts, outputs, _ = lit(suite, [MATRIX, RIGHT], 1, llvm_with(tmp_path / "bin", *BF6_AS_FP6))
    assert verdicts == {MATRIX: "FAIL", RIGHT: "FAIL"}
    assert "the baseline does not say how this test fails" in outputs[RIGHT]
    assert "To accept just this failure" in outputs[RIGHT]


@pytest.mark.slow
def test_the_summary_says_when_no_entry_applied(suite, tmp_path):
    notice = "No entry of the baseline applied."
    assert notice in lit(suite, [RIGHT], 0)[2]
    assert notice not in lit(suite, [RIGHT, MATRIX], 0)[2]
    assert notice not in lit(generate(tmp_path, FP6), [RIGHT], 0)[2]
