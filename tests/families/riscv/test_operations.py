"""The riscv.* operations and profiles against a naive version."""

import numpy as np
import pytest

import fpconform
from fpconform.families.riscv import RISCV
from fpconform.harness.words import unpack
from naive import riscv
from support import slow
from support.cpu import disagreements

ROUNDINGS = ["nearest_even", "toward_zero", "downward", "upward", "nearest_away"]


@pytest.mark.parametrize(
    "op", [slow(each.name) if "vfn" in each.name else each.name for each in RISCV.operations]
)
def test_the_model_agrees_with_the_naive_version(op):
    tables = list(fpconform.tables(suite="edges", op=op, rounding="all"))
    assert {case.rounding for case, _, _ in tables} == set(ROUNDINGS[: 5 if "vfn" in op else 1])
    assert [row for table in tables for row in disagreements(riscv.answer, *table, most=200)] == []


@pytest.mark.parametrize(
    ("op", "src", "dst"),
    [
        ("truncf", ["bf16", "f32"], ["f8E5M2", "f8E4M3FN"]),
        ("extf", ["f8E5M2", "f8E4M3FN"], "bf16"),
        ("convert", "f4E2M1FN", "f8E4M3FN"),
    ],
)
def test_the_plain_conversions_and_their_flags_follow_the_instructions(op, src, dst):
    selection = {"op": op, "src": src, "dst": dst, "profile": ["riscv", "riscv-sat"]}
    for case, operands, want in fpconform.tables(suite="edges", rounding=ROUNDINGS, **selection):
        x, names = operands["x"], {"profile": case.profile, "rounding": case.rounding}
        flags = fpconform.expected(f"{op}.flags", case.src, case.dst, x, **names)
        raised = np.where(flags.match == 0, flags.bits.astype(object), None)
        assert (want.match == 0).all()
        naive = [riscv.convert(case, code) for code in x.tolist()]
        assert list(zip(want.bits.tolist(), raised, strict=True)) == naive


@pytest.mark.parametrize(
    ("x", "results", "flags"),
    [
        (0x43E8, [0x7E, 0x7E, 0x7E, 0x7F, 0x7F], [1, 1, 1, 5, 5]),  # 464
        (0xC3F0, [0x7F, 0xFE, 0x7F, 0xFE, 0x7F], [5] * 5),  # -480
        (0xFF81, [0x7F] * 5, [0x10] * 5),
    ],
)
def test_known_values_in_each_rounding(x, results, flags):
    def first(op, rounding):
        row = [[x, 0, 0, 0]]
        want = fpconform.expected(op, "bf16", "f8E4M3FN", row, profile="riscv", rounding=rounding)
        return want.bits.flat[0]

    assert [first("riscv.vfncvtbf16", each) for each in ROUNDINGS] == results
    assert [first("riscv.vfncvtbf16.flags", each) for each in ROUNDINGS] == flags


def test_the_low_nibble_comes_first():
    want = fpconform.expected("riscv.vfext", "f4E2M1FN", "f8E4M3FN", [0x7D], profile="riscv")
    assert want.bits[0, :2].tolist() == [0xC4, 0x4C]


def test_each_mask_converts_every_bf16():
    selection = {"op": "riscv.vfncvtbf16", "dst": "f8E5M2", "profile": "riscv"}
    converted = [
        unpack(operands["x"], 16, 8)[:, riscv.ACTIVE[case.index]]
        for case, operands, _ in fpconform.tables(**selection)
    ]
    assert [len(np.unique(each)) for each in converted] == [2**16] * 3
