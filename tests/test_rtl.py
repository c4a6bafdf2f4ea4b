"""The RTL examples on real simulators, by the commands of the vendor's guide."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import ROOT, check, fpconform, run, tool

pytestmark = pytest.mark.slow

GUIDE = (ROOT / "docs/guides/backend.md").read_text().partition("\n## RTL\n")[2]
BLOCKS = re.findall(r"```(?:sh|shell)\n(.*?)```", GUIDE, re.DOTALL)
VECTORS, RANDOM, DPI, DOT_VECTORS, DOT_LIBRARY = BLOCKS
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "MAKEFLAGS": "OPT_FAST=-O0 OPT_GLOBAL=-O0",  # Compiling takes far longer than running.
}


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples/rtl", tmp_path / "examples/rtl")
    return tmp_path


def follow(commands, folder, status=0):
    tool("iverilog")
    return run("sh", "-ec", commands, cwd=folder, env=ENVIRONMENT, status=status).stdout


def plant(folder, right, wrong, unit="narrow.sv"):
    source = folder / "examples/rtl" / unit
    assert source.read_text().count(right) == 1
    source.write_text(source.read_text().replace(right, wrong))


def failed(text):
    return set(re.findall(r"^(?:FAIL| ) (truncf\S*) f32 -> f8E5M2 \((.*?)\)", text, re.MULTILINE))


def test_the_guide_catches_an_infinity_that_a_directed_rounding_makes_finite(folder):
    plant(folder, "to_infinity = !finite || ", "to_infinity = ")
    text = follow(VECTORS, folder, status=1)
    directed = ("toward_zero", "upward", "downward")
    assert failed(text) == {("truncf", f"ocp, {each}") for each in directed}
    assert "got 0x7b (+57344), expected 0x7c (+Inf)" in text


def test_the_guide_catches_a_wrong_flag(folder):
    plant(folder, "inexact = overflow || ", "inexact = ")
    assert {op for op, _ in failed(follow(VECTORS, folder, status=1))} == {"truncf.flags"}


def test_random_stimulus_catches_ties_that_round_away(folder):
    plant(folder, "bits[1] && (bits[2] || bits[0])", "bits[1]")
    follow(VECTORS, folder, status=1)
    assert failed(follow(RANDOM, folder, status=1)) == {("truncf", "ocp")}


def test_both_simulators_write_the_same_right_results(folder):
    assert "Cases: 10 passed, 0 failed" in follow(VECTORS, folder)
    sources = ("examples/rtl/narrow.sv", "examples/rtl/file_bench.sv")
    run(tool("verilator"), "--binary", "-o", "bench", *sources, cwd=folder, env=ENVIRONMENT)
    for icarus in (folder / "out/rtl/results").iterdir():
        vectors = f"+vectors=out/rtl/vectors/{icarus.name}"
        run("obj_dir/bench", vectors, "+results=verilator.hex", cwd=folder)
        assert (folder / "verilator.hex").read_text() == icarus.read_text()
    run("obj_dir/bench", vectors, "+results=verilator.hex", "+random=9000", cwd=folder)
    assert "18,000 checked" in fpconform("verify", folder / "verilator.hex", "--any-inputs").stdout


def test_dpi(folder):
    tool("verilator")
    (folder / "out/rtl").mkdir(parents=True)
    assert "Cases: 5 passed, 0 failed" in follow(DPI, folder)
    select = ("--op", "truncf.flags", "--src", "f32", "--dst", "e5m2", "--dst", "e4m3fn")
    _, cases = check(f"exec:{folder / 'out/rtl/dpi/bench'}", *select)
    assert {case["dst"]: case["status"] for case in cases} == {
        "f8E5M2": "pass",
        "f8E4M3FN": "unsupported",
    }


def test_the_dot_unit_passes_in_both_forms_and_fails_with_a_bit_fewer(folder):
    tool("verilator")
    assert "Cases: 1 passed, 0 failed" in follow(DOT_VECTORS, folder)
    text = follow(DOT_LIBRARY, folder)
    assert "Cases: 1 passed, 0 failed" in text
    assert "0 wrong; 0 unspecified" in text
    fewer = DOT_LIBRARY.replace("verilator ", "verilator -GFRACTION_BITS=23 ")
    assert "Cases: 0 passed, 1 failed" in follow(fewer, folder, status=1)


def test_the_dot_units_vectors_catch_a_bit_more(folder):
    plant(folder, "FRACTION_BITS = 24", "FRACTION_BITS = 25", "dot/dot_unit.sv")
    assert "Cases: 0 passed, 1 failed" in follow(DOT_VECTORS, folder, status=1)
