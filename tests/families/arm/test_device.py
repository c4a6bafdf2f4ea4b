"""Arm's kernels: assembled, run on the newest QEMU, and with planted faults."""

import json
import re
from pathlib import Path

import pytest

from fpconform import cpu_kernels
from fpconform.families.arm.instructions import INSTRUCTIONS
from fpconform_runners.cpu.answers import route
from fpconform_runners.cpu.program import Program
from fpconform_runners.cpu.targets import ARM_LINUX
from support import fpconform, llvm_tool, refusal, run
from support.c import generate, make, totals
from support.cpu import causes_of_failure, compiled_with, newest_qemu, with_clang
from support.cross import WARNINGS

KERNELS, CALLER = "arm_kernels.S", "arm_backend.c"
FP8 = "f8E4M3FN"
THROUGH_F32 = """
.macro through_f32
fcvtl v2.4s, v2.4h
fcvtl v3.4s, v3.4h
fcvtn v0.8b, v2.4s, v3.4s
.endm
"""

# For each: the change to a file, cases that must all fail, and words of the cause.
FAULTS = {
    "the wrong scale field": (
        (KERNELS, "msr fpmr", "lsr x4, x3, #32; bfi x3, x4, #16, #6; msr fpmr"),
        {"op": ["arm.f1cvtl", "arm.sve.f1cvt"], "src": FP8},
        "wrong scale field: read LSCALE2",
    ),
    "the other source selector": (
        (KERNELS, r", f2cvt", ", f1cvt"),
        {"op": ["arm.f2cvtl", "arm.sve.f2cvt"], "dst": "f16"},
        "",
    ),
    "too many scale bits read": (
        (KERNELS, r"(\tkernel \S+ q, )fcvtn v0.8b, v2.4h.*", rf"{THROUGH_F32}\1through_f32"),
        {"op": ["arm.fcvtn.4h", "arm.fcvtn.4h.flags"]},
        "wrong width of NSCALE: read 8 bits",
    ),
    "a seventh bit of LSCALE read": (
        (KERNELS, "msr fpmr", "tbz x3, #22, 1f; orr x3, x3, #0x3f0000; 1: msr fpmr"),
        {"op": "arm.f1cvtl", "dst": "bf16"},
        "",
    ),
    "too few scale bits read": (
        (KERNELS, "msr fpmr", "sbfx x4, x3, #24, #5; bfi x3, x4, #24, #8; msr fpmr"),
        {"op": "arm.fcvtn", "src": "f32"},
        "wrong width of NSCALE: read 5 bits",
    ),
    "sources swapped": (
        (KERNELS, r"2, \[x1\](\s+\S+ \S+)3,", r"3, [x1]\g<1>2,"),
        {"op": ["arm.fcvtn", "arm.fcvtn2", "arm.sve.fcvtnb"], "dst": FP8},
        "swapped elements",
    ),
    "halves swapped": (
        (KERNELS, "msr fpmr", "ext v2.16b, v2.16b, v2.16b, #8; msr fpmr"),
        {"op": ["arm.f1cvtl", "arm.f2cvtl.flags"], "dst": "f16"},
        "wrong index: used index",
    ),
    "kept bytes cleared": (
        (KERNELS, "msr fpmr", "movi v0.16b, #0; msr fpmr"),
        {"op": ["arm.fcvtn2", "arm.sve.fcvtnt"]},
        "clobbered old bits",
    ),
    "zeroed bytes kept": (
        (KERNELS, r"str \\register\\\(\)0", "str d0"),
        {"op": "arm.fcvtn.4h"},
        "old bits not cleared",
    ),
    "the format bit reversed": (
        (CALLER, r'return (is\(name, "f8E4M3FN"\))', r"return !\1"),
        {"op": ["arm.fcvtn", "arm.sve.f2cvt", "truncf"], "src": ["f16", FP8]},
        "f8E5M2",
    ),
    "saturation lost": (
        (CALLER, r"c->saturates \? FPMR_OSC", "0 ? FPMR_OSC"),
        {"op": ["arm.fcvtn2", "truncf"], "src": "f32", "profile": "arm-sat"},
        "",
    ),
    "AH lost": (
        (CALLER, r"\? FPCR_AH", "? 0"),
        {
            "op": ["arm.fcvtn2", "arm.fcvtn2.flags", "truncf.flags"],
            "src": "f32",
            "profile": "arm-ah",
        },
        "tininess",
    ),
    "flags not cleared": (
        (KERNELS, "msr fpsr, xzr", ""),
        {"op": ["arm.sve.fcvtnt.flags", "truncf.flags"], "src": "f32"},
        "",
    ),
}


def test_each_kernel_assembles_to_its_instruction(tmp_path):
    source, built = tmp_path / KERNELS, tmp_path / "kernels.o"
    source.write_text(cpu_kernels.backend_sources("arm")[KERNELS])
    run(llvm_tool("clang"), *ARM_LINUX.options, "-Werror", "-c", source, "-o", built)
    listing = run(llvm_tool("llvm-objdump"), "-d", "--no-show-raw-insn", built).stdout
    found = re.findall(r"<fpconform_(\w+)>:\n(?:.+\n)+?.*\s(\w*cvt\w*)\s+(.*)", listing)
    assert len(found) == 24
    assert found == [(each.name, *each.assembly.split(" ", 1)) for each in INSTRUCTIONS]


@pytest.mark.slow
def test_without_an_emulator_the_backend_says_what_to_install(tmp_path):
    line = refusal("check", "arm", process=True, env={"PATH": tmp_path})
    assert "no qemu-aarch64 on PATH: install QEMU 11.1 or later" in line


@pytest.mark.slow
def test_an_emulator_that_cannot_start_is_refused_in_its_own_words(tmp_path):
    broken = tmp_path / "qemu-aarch64"
    broken.write_text("#!/bin/sh\n[ $# = 1 ] || { echo 'no such property' >&2; exit 1; }\n")
    broken.chmod(0o755)
    line = refusal("check", "arm", process=True, env=with_clang(tmp_path))
    assert "unknown has no FEAT_FP8 (no such property): install QEMU 11.1" in line


@pytest.mark.toolchains
def test_an_emulator_without_the_instructions_is_refused(tmp_path):
    older = tmp_path / "qemu-aarch64"
    older.write_text(
        f'#!/bin/sh\n[ $# = 1 ] || set -- -cpu neoverse-n2 "$3"\nexec "{newest_qemu()}" "$@"\n'
    )
    older.chmod(0o755)
    assert "has no FEAT_FP8" in refusal("check", "arm", process=True, env=with_clang(tmp_path))


def check_on_qemu(folder, *arguments):
    report = folder / "report.json"
    options = {"process": True, "env": with_clang(newest_qemu().parent)}
    done = fpconform(
        "check", "arm", *arguments, "--require-all", "-j1", "--json", report, **options
    )
    return done.stdout, json.loads(report.read_text())


@pytest.mark.toolchains
def test_every_operation_passes_on_qemu_on_every_route(tmp_path):
    profiles = ["--profile=arm-sat", "--profile=arm-ah"]
    output, report = check_on_qemu(tmp_path, "--suite=edges", "--op=arm.*", *profiles)
    assert {case["route"] for case in report["cases"]} == {"main", "vl384", "vl2048", "fpcr"}
    assert len(report["cases"]) == 4 * 192
    version = report["run"]["tools"]["QEMU"]
    assert f"QEMU {version}, an emulator, and not on silicon" in output


@pytest.mark.toolchains
def test_a_16_bit_source_can_be_swept_in_values_and_flags(tmp_path):
    selection = ["--op=truncf", "--op=truncf.flags", "--src=f16", "--src=bf16", "--profile=arm"]
    _, report = check_on_qemu(tmp_path, "--suite=edges", *selection, "--sweep")
    swept = [case for case in report["cases"] if case["coverage"] == "sweep"]
    assert [case["checked"] + case["unspecified"] for case in swept] == [2**16] * 8


@pytest.mark.toolchains
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault):
    change, selection, cause = FAULTS[fault]
    program = Program(compiled_with(ARM_LINUX, *change), [str(newest_qemu()), "-cpu", "max"])
    backend = route(program, "arm", lambda case: 4, profile=lambda case: case.profile)
    assert cause in causes_of_failure(backend, **{"profile": "arm", **selection})


def c_suite_totals(folder, *selection):
    if not Path("/usr/aarch64-linux-gnu/lib/libc.a").exists():
        pytest.skip("libc6-dev-arm64-cross is not installed")
    suite = generate(folder, "--suite=edges", "--profile=arm-ah-sat", *selection)
    variables = [
        f"CC={llvm_tool('clang')} --target=aarch64-linux-gnu",
        f"CFLAGS=-O0 {WARNINGS} -pedantic",
        "LDFLAGS=-static -fuse-ld=lld",
        f"RUN={newest_qemu()} -cpu max,sve-default-vector-length=48",
    ]
    passed, failed, unsupported, *_ = totals(make(suite, "check-arm", *variables).stdout)
    return passed, failed, unsupported


@pytest.mark.toolchains
def test_the_c_suite_runs_the_kernels(tmp_path):
    # There is no extf into f32 or f64.
    assert c_suite_totals(tmp_path, "--src=f32", "--src=f8E5M2") == (56, 0, 4)


@pytest.mark.toolchains
def test_the_c_suite_runs_fdot(tmp_path):
    selection = ["--op=arm.f1cvtl", "--op=dot.accumulate", "--src=f8E4M3FN"]
    # Four conversions, and four steps. The other eleven have FP4 or FP6, or go into bf16.
    assert c_suite_totals(tmp_path, *selection) == (8, 0, 11)
