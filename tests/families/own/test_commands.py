"""A declared instruction in each form and command."""

import json
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from families.own.declaring import INSTRUCTIONS, declare
from fpconform import tables
from naive.own import backend
from support import ROOT, check, fpconform, refusal, run, run_pytest
from support.c import STRICT, make, totals

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/own_instruction.toml"
TABLE = tomllib.loads(EXAMPLE.read_text())
SELECT = ("--suite=edges", f"--op={EXAMPLE}", "--dst=e4m3fn")
IDS = [f"acme.cvt_pk-f32-f8E4M3FN-ocp-nearest_even-i{index}" for index in range(8)]
WRONG_STATUSES = ["pass", "fail", "fail", "fail"] * 2


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    fpconform("generate", *SELECT, "--emit=npz,csv,json,hex,pytest,c,mlir", "-o", folder)
    for wrong in (0, 1):
        source = Path(__file__).with_name("backend.c")
        (folder / f"c/unit{wrong}.c").write_text(f'#define WRONG {wrong}\n#include "{source}"\n')
    make(folder / "c", "shared", "BACKEND=unit1.c", "BUILD=wrong")
    return folder


def test_the_c_suite_and_its_record(out, tmp_path):
    done = make(out / "c", "check", "BACKEND=unit0.c", f"CFLAGS={STRICT}")
    assert totals(done.stdout)[:4] == (8, 0, 0, 0)
    done = make(out / "c", "check", "BACKEND=unit1.c", "RECORD=1", status=2)
    assert totals(done.stdout)[:4] == (2, 6, 0, 0)
    (tmp_path / "log").write_text(done.stdout)
    assert "--op FILE.toml" in refusal("verify", tmp_path / "log")
    fpconform("verify", tmp_path / "log", *SELECT, "--json", tmp_path / "report.json", status=1)
    _, cases = check(out / "c/wrong/backend.so", *SELECT, status=1)
    assert json.loads((tmp_path / "report.json").read_text())["cases"] == cases
    assert [(case["id"], case["status"]) for case in cases] == list(
        zip(IDS, WRONG_STATUSES, strict=True)
    )


def test_the_pytest_suite(out, tmp_path):
    path = tmp_path / "units.py"
    path.write_text(
        f"from naive.own import backend\nright = backend({TABLE})\n"
        f"wrong = backend({TABLE}, 'old zeroed')\n"
    )
    words = (out / "pytest", "-k", "i5", "--backend")
    assert "1 passed" in run_pytest(*words, f"{path}:right")
    assert "1 failed" in run_pytest(*words, f"{path}:wrong", status=1)


def test_vector_files_come_back_through_verify(out, tmp_path):
    unit = backend(TABLE, "scale index ignored")
    for case, _, _ in tables(suite="edges", op=EXAMPLE, dst="e4m3fn"):
        with np.load(out / f"vectors/{case.id}.npz") as columns:
            operands = {name: columns[name] for name in ("x", "scale", "old")}
        np.savez(tmp_path / f"{case.id}.npz", **operands, result=unit(case, **operands).ravel())
    assert (out / f"vectors/{IDS[0]}.csv").read_text().startswith("x0,x1,scale,old,expected0,")
    report = tmp_path / ".report.json"
    fpconform("verify", tmp_path, *SELECT, "--require-all", "--json", report, status=1)
    assert [case["status"] for case in json.loads(report.read_text())["cases"]] == WRONG_STATUSES


def test_reports_merge_and_reproduce_without_the_file(out, tmp_path):
    path, library = tmp_path / "copy.toml", out / "c/wrong/backend.so"
    reports = [tmp_path / f"{number}.json" for number in (1, 2, 3)]

    def shard(number, table, report):
        selection = ("--suite=edges", f"--op={declare(path, table)}", "--dst=e4m3fn")
        fpconform("check", library, *selection, f"--shard={number}/2", "--json", report, status=1)

    shard(1, TABLE, reports[0])
    shard(2, TABLE, reports[1])
    shard(2, TABLE | {"reverse": True}, reports[2])
    path.unlink()
    merged = tmp_path / "merged.json"
    outputs = ("--json", merged, "--html", tmp_path / "report.html")
    assert "used index 0" in fpconform("merge", *reports[:2], *outputs, status=1).stdout
    assert "is missing" in refusal("merge", reports[0], reports[2])
    (tmp_path / "fault.py").write_text(fpconform("reproduce", merged, "--as=python").stdout)
    assert "AssertionError: got 0x" in run(sys.executable, tmp_path / "fault.py", status=1).stderr


def test_a_suite_an_instruction_and_a_range_of_biases_name_each_other(tmp_path):
    (tmp_path / "parts").mkdir()
    declared = {"exponent_bits": 4, "mantissa_bits": 3, "specials": "none"}
    declare(tmp_path / "parts/cf8.toml", declared | {"bias": {"from": 6, "to": 7}})
    declare(tmp_path / "parts/acme.pack.toml", INSTRUCTIONS["pack"] | {"dst": "cf8.toml"})
    suite = tmp_path / "suite.toml"
    suite.write_text('[[cases]]\nop = "parts/acme.pack.toml"\nindex = 1\ninputs = "edges"')
    for case, operands, want in tables(suite=suite):
        result = want.bits.view("<u4").ravel()
        np.savez(tmp_path / f"{case.id}.npz", **operands, result=result ^ (case.dst == "cf8_b7"))
    report = tmp_path / "report.json"
    fpconform(
        "verify", *sorted(tmp_path.glob("*.npz")), "--suite", suite, "--json", report, status=1
    )
    cases = json.loads(report.read_text())["cases"]
    assert [(case["dst"], case["status"]) for case in cases] == [
        ("cf8_b6", "pass"),
        ("cf8_b7", "fail"),
    ]
    assert "cf8_b7" in fpconform("merge", report, status=1).stdout
