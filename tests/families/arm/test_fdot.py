"""FDOT as `dot.accumulate`: what the profiles declare, and the kernels on the newest QEMU."""

import re
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import fpconform
from fpconform import check_backend, cpu_kernels
from fpconform.families.arm.fdot import FDOTS
from fpconform_runners.cpu.answers import route
from fpconform_runners.cpu.program import Program
from fpconform_runners.cpu.targets import ARM_LINUX
from support import llvm_tool, run
from support.cpu import compiled_with, newest_qemu

KERNELS, CALLER = "arm_kernels.S", "arm_backend.c"
STEP, E4M3, E5M2 = "dot.accumulate", "f8E4M3FN", "f8E5M2"
FP8 = [E4M3, E5M2]

RIGHT_ON_QEMU = {"op": STEP, "src": E4M3, "src2": E5M2, "dst": ["f16", "f32"], "profile": "arm"}

# For each: the change to a file, the length of SVE's registers, and the cases that must all fail.
FAULTS = {
    "one format for both sources": ((CALLER, r"format_code\(c->src2\)", "1"), 128, {}),
    "a scale": ((KERNELS, "msr fpmr", "orr x3, x3, #0x10000; msr fpmr"), 128, {}),
    "saturation by OSC": (
        (KERNELS, "msr fpmr", "lsr x4, x3, #15; bfi x3, x4, #14, #1; msr fpmr"),
        128,
        {"dst": "f16"},
    ),
    "AH lost": ((CALLER, r"\? FPCR_AH", "? 0"), 128, {"profile": "arm-ah"}),
    "Advanced SIMD's last byte": ((KERNELS, "msr fpmr", "mov v3.b[15], wzr; msr fpmr"), 128, {}),
    "SVE's lanes past 128 bits": ((KERNELS, "msr fpmr", "mov v3.16b, v3.16b; msr fpmr"), 384, {}),
}


def on_qemu(*change, bits=128):
    emulator = [str(newest_qemu()), "-cpu", f"max,sve-default-vector-length={bits // 8}"]
    program = Program(compiled_with(ARM_LINUX, *change), emulator)
    return route(program, "arm", lambda case: 4, profile=lambda case: case.profile)


def profile_with(folder, switch):
    path = folder / "changed.toml"
    path.write_text(f'extends = "arm"\n{switch}\n')
    return path


def statuses(backend, **selection):
    cases = check_backend(backend, **{"suite": "edges", **selection}).cases
    return [case["status"] for case in cases]


@pytest.mark.parametrize(
    ("profile", "dst", "x", "y", "addend", "result"),
    [
        # 2 x 57344^2 cancels, and leaves 2^-32.
        ("arm", "f32", [0x7B, 0x7B, 1, 0], [0x7B, 0x7B, 1, 0], 0xCFC40000, 0x2F800000),
        # 2048 + 1 is a tie, which 2^-32 breaks.
        ("arm", "f16", [0x3C, 0], [0x3C, 0], 0x6800, 0x6800),
        ("arm", "f16", [0x3C, 1], [0x3C, 1], 0x6800, 0x6801),
        ("arm", "f16", [0x80, 0x80], [0, 0], 0x8000, 0x8000),
        ("arm", "f16", [0x80, 0], [0, 0], 0x8000, 0),
        ("arm-sat", "f16", [0x7B, 0], [0x7B, 0], 0, 0x7C00),
        ("arm", "f16", [0x7C, 0], [0, 0], 0, 0x7E00),
        ("arm-ah", "f32", [0] * 4, [0] * 4, 0x7F800001, 0xFFC00000),
    ],
)
def test_known_values(profile, dst, x, y, addend, result):
    want = fpconform.expected(STEP, E5M2, dst, [x], y=[y], addend=[addend], profile=profile)
    assert (want.bits[0], want.match[0]) == (result, fpconform.Match.EXACT)


def test_each_form_assembles_to_its_instruction(tmp_path):
    source, built = tmp_path / KERNELS, tmp_path / "kernels.o"
    source.write_text(cpu_kernels.backend_sources("arm")[KERNELS])
    run(llvm_tool("clang"), *ARM_LINUX.options, "-Werror", "-c", source, "-o", built)
    listing = run(llvm_tool("llvm-objdump"), "-d", "--no-show-raw-insn", built).stdout
    found = re.findall(r"fdot \S+, \S+, \S+", listing.replace("\t", " "))
    assert found == [form for fdot in FDOTS for form in (fdot.simd, fdot.sve)]


@pytest.mark.toolchains
@pytest.mark.parametrize("bits", [128, 384])
def test_qemu_passes_where_sums_fit_its_64_bits(bits, tmp_path):
    backend = on_qemu(bits=bits)
    profiles = ["arm", "arm-ah-sat", profile_with(tmp_path, 'wide_overflow = "saturate"')]
    every = {"op": STEP, "src": FP8, "src2": FP8, "dst": ["f16", "f32"], "profile": profiles}
    cases = check_backend(backend, suite="edges", **every).cases
    others = {(c["src"], c["src2"], c["dst"]) for c in cases if c["status"] != "pass"}
    assert (len(cases), others) == (24, {(E5M2, E5M2, "f32")})


def values(bits, dtype):
    return [Fraction(float(value)) for value in np.atleast_1d(bits).view(dtype)]


def to_odd_in_64_bits(value):
    """`value` is a multiple of 2^-32, the least product."""
    whole = int(value * 2**32)
    dropped = max(whole.bit_length() - 64, 0)
    top = whole >> dropped
    return Fraction((top | (top << dropped != whole)) << dropped, 2**32)


@pytest.mark.toolchains
def test_each_of_qemus_wrong_answers_comes_from_a_sum_cut_to_64_bits():
    ((case, operands, want),) = fpconform.tables(
        op=STEP, src=E5M2, src2=E5M2, dst="f32", profile="arm"
    )
    got = on_qemu()(case, **operands)
    wrong = np.flatnonzero(~want.accepts(got))
    assert len(wrong)
    for row in wrong:
        x, y = (values(operands[name][row], ml_dtypes.float8_e5m2) for name in ("x", "y"))
        (addend,) = values(operands["addend"][row], np.float32)
        exact = cut = 0
        for a, b in zip(x, y, strict=True):
            exact, cut = exact + a * b, to_odd_in_64_bits(cut + a * b)
        assert values(want.bits[row], np.float32) == [exact + addend]
        assert values(got[row], np.float32) == [cut + addend]


@pytest.mark.toolchains
@pytest.mark.parametrize(
    "selection",
    [
        {"dst": "bf16"},
        {"src": "f4E2M1FN"},
        {"src2": "f4E2M1FN"},
        {"src": "f8E4M3FNUZ", "src2": "f8E4M3FNUZ"},
        {"rounding": "toward_zero"},
        {"op": f"mx.{STEP}"},
    ],
    ids=str,
)
def test_what_fdot_cannot_do_is_declined(selection):
    assert set(statuses(on_qemu(), **RIGHT_ON_QEMU | selection)) == {"unsupported"}


@pytest.mark.toolchains
@pytest.mark.parametrize("group", [1, 8, 128])
def test_another_group_is_declined(group, tmp_path):
    selection = RIGHT_ON_QEMU | {"profile": profile_with(tmp_path, f"dot_group = {group}")}
    assert statuses(on_qemu(), **selection) == ["unsupported"] * 2


@pytest.mark.toolchains
@pytest.mark.parametrize(("bit", "lacking"), [(28, "f16"), (29, "f32")])
def test_a_processor_without_one_feature_declines_only_its_form(bit, lacking):
    backend = on_qemu(CALLER, "return fpfr0 >> bit", f"return bit != {bit} && fpfr0 >> bit")
    cases = check_backend(backend, suite="edges", **RIGHT_ON_QEMU).cases
    found = {case["dst"]: case["status"] for case in cases}
    assert found == {"f16": "pass", "f32": "pass", lacking: "unsupported"}


@pytest.mark.toolchains
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault):
    change, bits, selection = FAULTS[fault]
    assert set(statuses(on_qemu(*change, bits=bits), **RIGHT_ON_QEMU | selection)) == {"fail"}
