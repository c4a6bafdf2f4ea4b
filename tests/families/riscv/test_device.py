"""RISC-V's kernels: assembled, driven through a stand-in, and run on Spike with planted faults."""

import json
import re
import sys

import numpy as np
import pytest

from fpconform import cpu_kernels, tables
from fpconform.families.riscv.instructions import INSTRUCTIONS
from fpconform_runners.common.compilers import CompilerError
from fpconform_runners.common.templates import render
from fpconform_runners.cpu.answers import route
from fpconform_runners.cpu.program import Program
from fpconform_runners.cpu.targets import RISCV_LINUX, SPIKE
from support import ROOT, fpconform, llvm_tool, refusal, run, tool
from support.c import generate, make, totals
from support.cpu import causes_of_failure, compiled_with, with_clang
from support.cross import WARNINGS

SPIKE_OPTIONS = ["--isa=rv64gcv_zvfbfmin_zvfofp8min_zvfofp4min", "-m64"]
KERNELS, CALLER = "riscv_kernels.S", "riscv_backend.c"
BOARD = """
#include "firmware.h"
long transfer(long call, long stream, const void *buffer, size_t bytes);
void stop(long status);
void fpconform_write(const char *text, size_t length) { transfer(64, 1, text, length); }
void serve(void) { stop(fpconform_firmware()); }
"""

# For each: the change to a file, cases that must all fail, and words of the cause.
FAULTS = {
    "the format bit reversed": (
        (CALLER, r"\? ALTFMT : 0", "? 0 : ALTFMT"),
        {"op": ["riscv.vfncvt", "riscv.vfwcvtbf16", "riscv.vfncvtbf16.flags"]},
        "f8E5M2",
    ),
    "upward and downward swapped": (
        (CALLER, '"downward", "upward"', '"upward", "downward"'),
        {"op": ["riscv.vfncvt", "truncf"], "src": "f32", "rounding": ["upward", "downward"]},
        "",
    ),
    "saturation reversed": (
        (CALLER, "saturates != c", "saturates == c"),
        {"op": ["riscv.vfncvt", "riscv.vfncvtbf16"], "profile": ["riscv", "riscv-sat"]},
        "",
    ),
    "nibbles swapped": (
        (
            CALLER,
            r"if \(old\)",
            "for (size_t i = 0; i < 64; i++) x[i] = x[i] * 257 >> 4;\nif (old)",
        ),
        {"op": "riscv.vfext"},
        "swapped nibbles",
    ),
    "flags lost": ((KERNELS, "0x1f", "0x1d"), {"op": "riscv.vfncvt.flags"}, "underflow never"),
}


def route_of(program):
    return route(program, "riscv", lambda case: 4 if case.dst == "bf16" else 2)


def fake_spike(folder, script):
    (folder / "spike").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "spike").chmod(0o755)
    return with_clang(folder) | {"PYTHONPATH": ROOT / "tests"}


def stand_in(folder):
    script = ROOT / "tests/families/riscv/stand_in.py"
    return fake_spike(folder, f'exec "{sys.executable}" "{script}" "$@"')


def check_riscv(folder, env, *arguments, status=0):
    report = folder / "report.json"
    options = ["--suite=edges", "--require-all", "-j1", "--json", report]
    done = fpconform("check", "riscv", *arguments, *options, process=True, env=env, status=status)
    return done.stdout, json.loads(report.read_text())


def test_each_word_is_its_instruction(tmp_path):
    source, built = tmp_path / KERNELS, tmp_path / "kernels.o"
    source.write_text(cpu_kernels.backend_sources("riscv")[KERNELS])
    run(llvm_tool("clang"), *RISCV_LINUX.options, "-Werror", "-c", source, "-o", built)
    features = "--mattr=+v,+zvfbfmin,+experimental-zvfofp8min"
    listing = run(llvm_tool("llvm-objdump"), "-d", features, built).stdout
    found = re.findall(r"\svsetvl\s.*\n\s*\w+: (\w+)\s+(\S+)\s*(.*)", listing)
    assert [each[1:] for each in found[:-2]] == [
        (each.mnemonic, f"v16, v8{mask}") for each in INSTRUCTIONS[:-1] for mask in ("", ", v0.t")
    ]
    assert [each[0] for each in found[-2:]] == ["4a8b2857", "488b2857"]  # LLVM lacks vfext.vf2.


@pytest.mark.slow
def test_the_program_for_linux_declines_and_reports_a_missing_instruction():
    program = Program(compiled_with(RISCV_LINUX), [tool("qemu-riscv64"), "-cpu", "rv64,v=false"])
    selection = {"suite": "edges", "op": "truncf", "dst": "f8E5M2", "profile": "riscv"}
    (lacked, _, _), (had, _, _) = tables(src=["f16", "f32"], **selection)
    with pytest.raises(CompilerError, match="Illegal instruction"):
        route_of(program)(had, np.zeros(1, np.uint32))
    with pytest.raises(NotImplementedError, match="no instruction from f16 to f8E5M2"):
        route_of(program)(lacked, np.zeros(1, np.uint16))


@pytest.mark.slow
def test_the_backend_drives_the_emulator_on_path_and_names_it(tmp_path):
    selection = ["--op=riscv.vfe*", "--op=riscv.vfncvt", "--dst=f8E4M3FN", "--profile=riscv-sat"]
    output, report = check_riscv(tmp_path, stand_in(tmp_path), *selection)
    assert {case["route"] for case in report["cases"]} == {"main", "vlen512", "vlen4096"}
    assert report["run"]["tools"]["Spike"] == "0-stand-in"
    assert "Spike 0-stand-in, an emulator, and not on silicon" in output


@pytest.mark.slow
def test_an_emulator_that_ends_is_an_error_of_that_case_alone(tmp_path):
    selection = ["--op=convert", "--op=riscv.vfext", "--src=f4E2M1FN", "--profile=riscv"]
    arguments = (tmp_path, stand_in(tmp_path), *selection, "--route=main")
    output, report = check_riscv(*arguments, status=3)
    assert [case["status"] for case in report["cases"]] == ["error", "pass", "pass", "pass"]
    assert "the stand-in has crashed" in output


@pytest.mark.slow
def test_an_emulator_without_the_extensions_is_refused_in_its_own_words(tmp_path):
    env = fake_spike(tmp_path, "echo 'unsupported extension: zvfofp8min' >&2; exit 1")
    line = refusal("check", "riscv", process=True, env=env)
    assert "does not run Zvfofp8min and Zvfofp4min (unsupported extension: zvfofp8min)" in line


@pytest.mark.spike
def test_every_operation_passes_on_spike_on_every_route(tmp_path):
    tool("spike")
    _, report = check_riscv(tmp_path, with_clang(), "--op=riscv.*", "--rounding=all")
    assert len(report["cases"]) == 3 * 276


@pytest.mark.spike
def test_bf16_can_be_swept_in_values_and_flags(tmp_path):
    tool("spike")
    selection = ["--op=truncf", "--op=truncf.flags", "--src=bf16", "--profile=riscv", "--sweep"]
    _, report = check_riscv(tmp_path, with_clang(), *selection)
    swept = [case for case in report["cases"] if case["coverage"] == "sweep"]
    assert [case["checked"] + case["unspecified"] for case in swept] == [2**16] * 4


def on_spike(*change):
    return route_of(Program(compiled_with(SPIKE, *change), [tool("spike"), *SPIKE_OPTIONS]))


@pytest.mark.spike
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault):
    change, selection, cause = FAULTS[fault]
    assert cause in causes_of_failure(on_spike(*change), **{"profile": "riscv", **selection})


@pytest.mark.spike
@pytest.mark.parametrize(
    ("change", "op", "cause"),
    [
        ((KERNELS, r"vle\\d_bits.*", "vmv.v.i v16, 0"), "riscv.vfncvt", "clobbered old bits"),
        ((CALLER, r"c->index \? form", "0 ? form"), "riscv.vfncvt.flags", "used index 0"),
    ],
)
def test_a_fault_in_masking_is_caught(tmp_path, change, op, cause):
    suite = tmp_path / "masked.toml"
    suite.write_text(f'[[cases]]\nop = "{op}"\nindex = [1, 2]\ninputs = "edges"')
    assert cause in causes_of_failure(on_spike(*change), suite=str(suite), profile="riscv")


@pytest.mark.spike
def test_the_c_suite_runs_the_kernels_as_firmware(tmp_path):
    suite = generate(tmp_path, "--suite=edges", "--op=riscv.*", "--profile=riscv-sat")
    (suite / "start.S").write_text(render("cpu/start_spike.S"))
    (suite / "board.c").write_text(BOARD)
    variables = [
        f"CC={llvm_tool('clang')} {' '.join(SPIKE.options)}",
        f"CFLAGS=-O1 {WARNINGS}",
        f"LDFLAGS=-nostdlib -static -fuse-ld=lld {' '.join(SPIKE.link_options)}",
        "CPPFLAGS=-DFPCONFORM_MEMORY=1000000",
        "LDLIBS=",
        "FIRMWARE=start.S board.c",
        f"RUN={tool('spike')} {' '.join(SPIKE_OPTIONS)}",
    ]
    assert totals(make(suite, "check-riscv", *variables).stdout)[:3] == (42, 0, 0)


@pytest.mark.parametrize(
    ("isa", "declines"),
    [("rv64gcv_zvfofp8min", True), ("rv64gcv_zvfofp4min_zvfofp8min", False), ("x86", False)],
)
def test_make_leaves_out_vfext_on_a_processor_that_lacks_it(tmp_path, isa, declines):
    fpconform("generate", "--suite=edges", "--op=riscv.vfext", "--emit=c", "-o", tmp_path)
    (tmp_path / "cpuinfo").write_text(f"isa\t: {isa}\n")
    words = ("-n", "-C", tmp_path / "c", "check-riscv", f"CPUINFO={tmp_path / 'cpuinfo'}")
    commands = run(tool("make"), *words).stdout
    assert "riscv_backend.c" in commands
    assert ("-DNO_ZVFOFP4MIN" in commands) == declines
