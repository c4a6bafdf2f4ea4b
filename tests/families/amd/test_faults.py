"""Faults planted in the lane-by-lane implementation are caught wherever they apply."""

import json
import re
from fractions import Fraction

import pytest

import naive
from fpconform.catalog.registry import build_table, find_case
from fpconform.check.results import Status
from fpconform.vectors.coverage import Coverage
from naive import amd as lanes
from support import ROOT, fpconform, run_pytest, slow
from support.judging import run_table


class NibbleOrder(lanes.Instruction):
    def applies(self):
        return 4 in (self.src.width, self.dst.width)

    def place(self, element):
        return super().place(element) ^ 1


class SwappedIndices(lanes.Instruction):
    def __init__(self, *fields):
        super().__init__(*fields)
        self.index ^= 1

    def applies(self):
        return (self.op, self.src.name, self.dst.name, 1) in lanes.instructions(self.profile)


class ClobberedOld(lanes.Instruction):
    def applies(self):
        return self.op.removeprefix("amdgpu.") in KEEPING

    def kept(self, old):
        return super().kept(0)


class WrongScaleByte(lanes.Instruction):
    def applies(self):
        return self.across_wave

    def scale_source(self, lane):
        source, byte = super().scale_source(lane)
        return source, byte ^ 2


class OwnScaleLane(WrongScaleByte):
    def scale_source(self, lane):
        return lane, lanes.Instruction.scale_source(self, lane)[1]


class NeighbouringScaleLane(WrongScaleByte):
    def scale_source(self, lane):
        return lanes.Instruction.scale_source(self, lane ^ 1)


class ScaleMantissaUsed(lanes.Instruction):
    def applies(self):
        return "scaled" in self.op and self.profile == "gfx950"

    def scale(self, scales, row):
        self.significand = 1 + Fraction(scales[row] % 2**23, 2**23)
        return super().scale(scales, row)

    def convert(self, code, scale, seed):
        negative, size = naive.decode(self.src, code)
        if self.significand == 1 or not isinstance(size, Fraction):
            return super().convert(code, scale, seed)
        size *= self.significand if self.widens else 1 / self.significand
        code = naive.encode(naive.F32, naive.Number(negative, size))
        if self.widens:
            return lanes.widen(self.profile, naive.F32, self.dst, code, scale)
        return lanes.narrow(self.profile, naive.F32, self.dst, code, scale, seed)


class LowSeedBits(lanes.Instruction):
    def applies(self):
        return "stoch" in self.op

    def convert(self, code, scale, seed):
        return super().convert(code, scale, (seed << (9 + self.dst.mantissa_bits)) % 2**32)


class SeedNotStepped(lanes.Instruction):
    def applies(self):
        return "stoch" in self.op and self.count > 1

    def lane(self, row, x, seed, **others):
        self.seed = seed[row]
        return super().lane(row, x, seed=seed, **others)

    def convert(self, code, scale, seed):
        return super().convert(code, scale, self.seed)


class OtherHalf(lanes.Instruction):
    def applies(self):
        return self.op == "amdgpu.scaled_ext_fp8.f16"

    def destination(self, element):
        return 1 - super().destination(element)


class ConcatenatedHalves(lanes.Instruction):
    def applies(self):
        return self.op == "amdgpu.packed_scaled_trunc32"

    def source(self, x, element):
        return lanes.field(x, self.src.width, element)


def named(pattern):
    names = (op.removeprefix("amdgpu.") for op in lanes.COUNTS)
    return {name for name in names if re.fullmatch(pattern, name)}


ACROSS_WAVE = {"scaled_ext_packed8", "scaled_ext_packed16"}
KEEPING = named(
    r"packed_trunc_2xfp8(\.e5m3)?|.*stoch_round_fp8.*|packed_scaled_\D+|scaled_ext_fp8\.f16"
)
WITHOUT_INDEX = named(r"packed_scaled_\D+\d+|scaled_ext_packed32|.*(pair|2xfp8)\.f16")
# The operations in which each fault must be caught.
FAULTS = {
    NibbleOrder: named(r"(scaled_ext_packed|packed_scaled_\D+)8?"),
    ClobberedOld: KEEPING,
    SwappedIndices: named(".*") - WITHOUT_INDEX,
    WrongScaleByte: ACROSS_WAVE,
    OwnScaleLane: ACROSS_WAVE,
    NeighbouringScaleLane: ACROSS_WAVE,
    ScaleMantissaUsed: named(".*scaled.*") - named(r".*(packed|trunc|round)(8|16)"),
    LowSeedBits: named(".*stoch.*"),
    SeedNotStepped: named("packed_scaled_stoch.*"),
    OtherHalf: {"scaled_ext_fp8.f16"},
    ConcatenatedHalves: {"packed_scaled_trunc32"},
}


@pytest.fixture(scope="module", params=["index 0", slow("every index")])
def tables(request):
    """Every operation, with one format of each width."""
    types = {"f32", "f8E4M3FN", "f8E5M3FNU", "f6E2M3FN", "f4E2M1FN"}
    chips = {each: chip for chip in ("gfx1250", "gfx950") for each in lanes.instructions(chip)}
    return [
        build_table(find_case(op, src, dst, chip, None, None, index), Coverage.SMOKE)
        for (op, src, dst, index), chip in chips.items()
        if {src, dst} <= (types | {"f16"} if op.endswith(".f16") else types)
        and (index == 0 or request.param == "every index")
    ]


def statuses(kind, tables):
    backend = lanes.backend_of(kind)
    return {table.case.id: run_table(backend, table).status for table in tables}


def test_without_a_fault_every_case_passes(tables):
    found = statuses(lanes.Instruction, tables)
    assert found == dict.fromkeys(found, Status.PASS)
    assert {table.case.names.op for table in tables} == set(lanes.COUNTS)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_every_case_that_it_applies_to(fault, tables, monkeypatch):
    monkeypatch.setattr("fpconform.check.listing.MOST_FAILURES", 1)  # Describing them is slow.

    def applies(names):
        formats = naive.FORMATS[names.src], naive.FORMATS[names.dst]
        return fault(names.op, *formats, names.profile, names.index).applies()

    touched = [table for table in tables if applies(table.case.names)]
    found = statuses(fault, touched)
    assert found == dict.fromkeys(found, Status.FAIL)
    assert {table.case.names.op.removeprefix("amdgpu.") for table in touched} == FAULTS[fault]


BACKENDS = """
from naive import amd as lanes

class Wrong(lanes.Instruction):
    def place(self, element):
        return super().place(element) ^ (self.index == 1)

right, wrong = lanes.backend_of(lanes.Instruction), lanes.backend_of(Wrong)
"""
SELECT = ["--suite", "smoke", "--op", "amdgpu.*"]
ENVIRONMENT = {"PYTHONPATH": ROOT / "tests"}


@pytest.fixture
def backends(tmp_path):
    (tmp_path / "backends.py").write_text(BACKENDS)
    return tmp_path / "backends.py"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "status"), [("right", 0), ("wrong", 1)])
def test_the_check_command(name, status, backends, tmp_path):
    report = tmp_path / "report.json"
    fpconform(
        "check", f"{backends}:{name}", *SELECT, "--json", report, status=status, env=ENVIRONMENT
    )
    cases = json.loads(report.read_text())["cases"]
    assert {case["op"] for case in cases} == set(lanes.COUNTS)
    for case in cases:
        faulty = name == "wrong" and case["id"].endswith("-i1")
        assert case["status"] == ("fail" if faulty else "pass"), case["id"]


@pytest.mark.slow
def test_the_generated_pytest_suite(backends, tmp_path):
    fpconform("generate", *SELECT, "--emit", "pytest", "-o", tmp_path / "out")
    ids = [case["id"] for case in json.loads((tmp_path / "out/manifest.json").read_text())["cases"]]
    faulty = sum(each.endswith("-i1") for each in ids)
    suite = tmp_path / "out/pytest"
    assert f"\n{len(ids)} passed" in run_pytest(suite, "--backend", f"{backends}:right")
    wrong = run_pytest(suite, "--backend", f"{backends}:wrong", status=1)
    assert f"\n{faulty} failed, {len(ids) - faulty} passed" in wrong
