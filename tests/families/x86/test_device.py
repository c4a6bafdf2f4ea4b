"""The device backend's machine code: on this processor, and on Bochs with planted faults."""

import json
import re

import pytest

from families.x86.bochs import Machine
from support import fpconform, llvm_tool
from support.c import STRICT, generate, make, totals

pytestmark = pytest.mark.slow

EVERYTHING = """
[[cases]]
op = "x86.*"
inputs = "edges"

[[cases]]
op = ["truncf", "truncf.flags", "extf", "extf.flags"]
src = ["f16", "f8E4M3FN"]
dst = ["f16", "f8E4M3FN", "f8E5M2"]
profile = ["x86", "x86-sat"]
rounding = ["nearest_even", "stochastic"]
inputs = "smoke"
"""
LONG_PAIRS = """
[[cases]]
op = "x86.cvt2ph"
dst = "f8E5M2"
index = [1, 2]
inputs = "edges"
"""
FEW = """
[[cases]]
op = "x86.cvt2ph"
dst = "f8E5M2"
profile = "x86"
index = 1
inputs = "edges"

[[cases]]
op = "x86.cvtbiasph.mask"
dst = "f8E4M3FN"
profile = "x86"
index = 1
inputs = "edges"
"""
TWO_SOURCES = "x86.cvt2ph-f16-f8E5M2-x86-nearest_even-i1"
BIASED = "x86.cvtbiasph.mask-f16-f8E4M3FN-x86-stochastic-i1"
ODD_BYTES = "vpsrlw $8, %%zmm1, %%zmm"
FAULTS = {
    "wrong bias field": ('"vcvtbias', f'"{ODD_BYTES}1; vcvtbias', BIASED, "odd bytes"),
    "too many bias bits": (
        '"vcvtbias',
        f'"{ODD_BYTES}3; vpord %%zmm3, %%zmm1, %%zmm1; vcvtbias',
        BIASED,
        None,
    ),
    "halves swapped": (
        r'("vcvt2ph\w+) %%ymm2, %%ymm1',
        r"\1 %%ymm1, %%ymm2",
        TWO_SOURCES,
        "swapped elements",
    ),
    "kept bytes cleared": ('k1%}"', 'k1%} %{z%}"', BIASED, "cleared, not kept"),
    "format reversed": (r'("vcvt\w+)hf8', r"\1bf8", BIASED, "f8E5M2"),
    "rest of the register kept": (r"%%zmm0, \(", "%%ymm0, (", TWO_SOURCES, "not zeroed"),
}


def suite_of(folder, text):
    (folder / "suite.toml").write_text(text)
    return generate(folder / "out", "--suite", folder / "suite.toml")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine(suite_of(tmp_path_factory.mktemp("few"), FEW), "RECORD=1")


def verified(machine, source, status=1):
    """`verify`'s cases, by their ids."""
    folder = machine.suite.parents[1]
    (folder / "log").write_text(machine.boot(source))
    arguments = (folder / "log", "--suite", folder / "suite.toml", "--json", folder / "out.json")
    fpconform("verify", *arguments, status=status)
    return {each["id"]: each for each in json.loads((folder / "out.json").read_text())["cases"]}


def without_reversed_saturation(source):
    """The kernels, changed so as to undo one of Bochs's faults."""
    return re.sub(r'("vcvt2ph2.f8)(s?)', lambda found: found[1] + ("" if found[2] else "s"), source)


def test_it_builds_without_warnings_and_never_crashes_here(tmp_path):
    suite = suite_of(tmp_path, FEW)
    done = make(suite, "check-x86", f"CC={llvm_tool('clang')}", f"CFLAGS={STRICT}", status=None)
    outcome = (done.returncode, totals(done.stdout)[:4])
    assert outcome in ((2, (0, 0, 2, 0)), (0, (2, 0, 0, 0)))
    assert "cannot assemble AVX10.2" in make(suite, "check-x86", "CC=false", status=2).stderr


@pytest.mark.toolchains
def test_bochs_is_right_except_with_two_sources(tmp_path):
    printed = Machine(suite_of(tmp_path, EVERYTHING)).boot()
    failed = re.findall(r"^FAIL (x86\.\w+)", printed, re.MULTILINE)
    assert failed == ["x86.cvt2ph"] * 36
    assert totals(printed)[:4] == (81 + 20, 36, 0, 0)


@pytest.mark.toolchains
def test_bochs_reverses_saturation_and_leaves_half_of_512_bits_unwritten(tmp_path):
    machine = Machine(suite_of(tmp_path, LONG_PAIRS), "RECORD=1")
    cases = verified(machine, machine.source)
    saturating = TWO_SOURCES.replace("x86-", "x86-sat-")
    for name, got, right in ((TWO_SOURCES, "0x7b", "0x7c"), (saturating, "0x7c", "0x7b")):
        assert (got, right) in {(each["got"], each["expected"]) for each in cases[name]["failures"]}
        assert "overflow policy" in cases[name]["failures"][0]["cause"]

    cases = verified(machine, without_reversed_saturation(machine.source))
    for name, case in cases.items():
        assert case["status"] == ("fail" if name.endswith("-i2") else "pass")
        for each in case["failures"]:
            assert each["cause"] == "upper half of the result not written"


@pytest.mark.toolchains
def test_the_kernels_pass_before_a_fault_is_planted(machine):
    cases = verified(machine, without_reversed_saturation(machine.source), status=0)
    assert {name: each["status"] for name, each in cases.items()} == {
        TWO_SOURCES: "pass",
        BIASED: "pass",
    }


@pytest.mark.toolchains
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_planted_in_the_kernels_is_caught(machine, fault):
    pattern, replacement, name, cause = FAULTS[fault]
    source = re.sub(pattern, replacement, without_reversed_saturation(machine.source))
    cases = verified(machine, source)
    assert cases[name]["status"] == "fail"
    if cause:
        assert cause in cases[name]["failures"][0]["cause"]


@pytest.mark.toolchains
@pytest.mark.parametrize(
    ("defines", "features"),
    [
        ("", "avx10_1"),
        ("-DAVX10_VERSION=1", "avx10_1"),
        ("-DAVX10_VERSION=2 -DXCR0=7", "avx10_1 avx10_2"),
    ],
    ids=["no AVX10", "AVX10.1", "turned off by the system"],
)
def test_it_declines_where_the_instructions_would_trap(machine, defines, features):
    assert totals(machine.boot(defines=defines, features=features))[:4] == (0, 0, 2, 0)
