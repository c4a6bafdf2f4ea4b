"""The arm.* operations and profiles against a naive version, and what their inputs hold."""

from types import SimpleNamespace

import numpy as np
import pytest

import fpconform
from fpconform.families.arm import ARM
from fpconform.harness.words import unpack
from naive import FORMATS, arm
from support import fpconform as command
from support import refusal, slow
from support.cpu import disagreements

PROFILES = ["arm", "arm-sat", "arm-ah", "arm-ah-sat"]
OPERATIONS = [each.name for each in ARM.operations]


@pytest.mark.parametrize("op", OPERATIONS)
def test_the_model_agrees_with_the_naive_version(op):
    tables = list(fpconform.tables(suite="edges", op=op))
    assert {case.profile for case, _, _ in tables} == set(PROFILES)
    assert [row for table in tables for row in disagreements(arm.answer, *table, most=40)] == []


@pytest.mark.slow
@pytest.mark.parametrize("op", ["arm.sve.fcvtn", "arm.fcvtn2", "arm.fcvtn.flags", "arm.f1cvtl"])
def test_it_agrees_at_scales_of_every_size(op):
    tables = fpconform.tables(op=op, profile="arm-ah")
    assert [row for table in tables for row in disagreements(arm.answer, *table, most=500)] == []


@pytest.mark.parametrize("profile", PROFILES)
def test_the_plain_conversions_and_their_flags_follow_the_instructions(profile):
    wide = ["f16", "bf16"]
    for op, sides in (("truncf", {"src": [*wide, "f32"]}), ("extf", {"dst": wide})):
        for case, operands, want in fpconform.tables(
            suite="edges", op=op, profile=profile, **sides
        ):
            x, src, dst = operands["x"], FORMATS[case.src], FORMATS[case.dst]
            flags = fpconform.expected(f"{op}.flags", case.src, case.dst, x, profile=profile)
            raised = np.where(flags.match == 0, flags.bits.astype(object), None)
            assert (want.match == 0).all()
            assert list(zip(want.bits.tolist(), raised, strict=True)) == [
                arm.convert(src, dst, code, 0, "-sat" in profile, "-ah" in profile)
                for code in x.tolist()
            ]


@pytest.mark.parametrize(
    ("op", "src", "dst", "profile", "x", "fpmr", "result", "flags"),
    [
        ("fcvtn", "f16", "f8E4M3FN", "arm", 0xDF41, 0, 0xFF, 0x05),
        ("fcvtn", "f16", "f8E4M3FN", "arm-sat", 0x5F41, 0, 0x7E, 0x05),
        ("fcvtn", "f16", "f8E4M3FN", "arm", 0x23C0, 0, 0x08, 0x03),
        ("fcvtn", "f16", "f8E4M3FN", "arm-ah", 0x23C0, 0, 0x08, 0x01),
        ("fcvtn", "f16", "f8E5M2", "arm-ah", 0x7C01, 0, 0xFE, 0x10),
        # From f16 this NSCALE is -16, and from f32 +16.
        ("fcvtn", "f16", "f8E4M3FN", "arm", 0x3C00, 0x10 << 24, 0x00, 0x03),
        ("fcvtn", "f32", "f8E4M3FN", "arm", 0x3F800000, 0x10 << 24, 0x7F, 0x05),
        ("fcvtn", "f32", "f8E4M3FN", "arm", 0x7F000000, 0x80 << 24, 0x30, 0x00),
        ("f1cvtl", "f8E4M3FN", "f16", "arm", 0x7E, 0x13 << 16, 0x5300, 0x00),
        ("f1cvtl", "f8E4M3FN", "bf16", "arm", 0x7E, 0x13 << 16, 0x3A60, 0x00),
        ("f2cvtl", "f8E5M2", "f16", "arm", 0x03, 9 << 32, 0x0002, 0x03),
        ("f2cvtl", "f8E4M3FN", "f16", "arm", 0xFF, 0, 0x7E00, 0x10),
    ],
)
def test_known_values(op, src, dst, profile, x, fpmr, result, flags):
    row = [[x] + [0] * (7 if op == "fcvtn" else 3)]
    given = {"profile": profile, "fpmr": [fpmr]}
    old = {"old": [[0] * 4]} if src == "f32" else {}
    assert fpconform.expected(f"arm.{op}", src, dst, row, **given, **old).bits[0, 0] == result
    assert fpconform.expected(f"arm.{op}.flags", src, dst, row, **given).bits[0] == flags


def only_table(**selection):
    ((case, operands, want),) = (
        each for each in fpconform.tables(profile="arm", **selection) if each[0].index == 0
    )
    return SimpleNamespace(case=case, want=want, **operands)


@pytest.mark.parametrize(("op", "low", "width"), [("arm.f1cvtl", 16, 7), ("arm.f2cvtl", 32, 6)])
def test_a_widening_has_every_code_under_every_scale_and_in_every_place(op, low, width):
    table = only_table(op=op, src="f8E5M2", dst="bf16")
    codes = unpack(table.x, 8, 16)
    scales = table.fpmr >> low & 2**width - 1
    assert len(np.unique(scales[:, None] << 8 | codes[:, :8])) == 256 << width
    assert all(len(np.unique(place)) == 256 for place in codes.T)
    assert (codes[:, :8] != codes[:, 8:]).all()


@pytest.mark.parametrize("op", [slow("arm.fcvtn"), slow("arm.fcvtn.flags")])
def test_a_narrowing_has_every_scale(op):
    table = only_table(op=op, src="f16", dst="f8E4M3FN")
    nscale = table.fpmr >> 24 & 0xFF
    assert len(np.unique(nscale)) == 256
    if op == "arm.fcvtn":
        assert len(np.unique(unpack(table.x[nscale == 0], 16, 16))) == 2**16


def test_a_profile_brings_its_operations_and_the_flags():
    def operations(**selection):
        return {
            case.op for case, _, _ in fpconform.tables(suite="edges", src="f8E5M2", **selection)
        }

    assert operations(profile="arm", dst="f16") == {
        f"{name}{suffix}"
        for name in ("extf", "arm.f1cvtl", "arm.f2cvtl", "arm.sve.f1cvt", "arm.sve.f2cvt")
        for suffix in ("", ".flags")
    }
    assert not any(name.startswith("arm.") for name in operations(dst="f16"))


def test_another_profile_is_refused():
    line = refusal("list", "cases", "--op=arm.fcvtn", "--profile=riscv")
    assert "needs one of the profiles arm, arm-sat, arm-ah, arm-ah-sat, not riscv" in line


def test_explain_takes_the_least_scale():
    arguments = ["arm.fcvtn", "f32", "f8E4M3FN", "0x7f000000", "--scale=0", "--profile=arm"]
    assert "result      0x38 (1)" in command("explain", *arguments).stdout
