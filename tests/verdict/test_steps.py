"""A unit's step gets one verdict, in every form and through every backend interface."""

import csv
import json
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from support import check, fpconform, refusal, run, run_pytest, slow, tool
from support.c import STRICT, make, totals
from verdict import adder

SELECT = ("--op=mx.dot.accumulate", "--src=e4m3fn", "--dst=f32", "--suite=smoke")
PYTHON = f"{adder.__file__}:backend"
COUNTS = ("checked", "wrong", "unspecified", "within", "digest")
FAULTY = {"FAULT": "yes"}

# The example backend, behaving as adder.py does.
IN_C = r"""
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const uint8_t *x = in->x;
  accumulate(c, in, out);
  for (size_t row = 0; row < in->count; row++)
    if (x[(row + 1) * in->x_per_row - 1] % 8 == 7) ((uint32_t *)out)[row] = 0x3f800000;
  return 0;
}
"""


class Checked(NamedTuple):
    folder: Path
    options: tuple
    output: str
    case: dict

    @property
    def ranges(self):
        return re.findall("Ranges: .*", self.output)


def verdict(case):
    return [case[key] for key in COUNTS]


def verified(results, *options):
    report = results.with_name("verified.json")
    fpconform("verify", results, *options, "--json", report, status=1)
    return json.loads(report.read_text())["cases"][0]


@pytest.fixture(
    scope="module",
    params=["dot_group = 1", slow('dot_fraction_bits = "exact"')],
)
def checked(request, tmp_path_factory):
    """What `check` says of the faulty backend, and the suites that accept just that."""
    folder = tmp_path_factory.mktemp("steps")
    (folder / "unit.toml").write_text(f'extends = "ocp"\n{request.param}\n')
    options, known = (*SELECT, "--profile", folder / "unit.toml"), folder / "known.toml"
    reports = ("--write-baseline", known, "--html", folder / "report.html")
    output, (case,) = check(PYTHON, *options, *reports, env=FAULTY, status=1)
    forms = ("--emit=npz,csv,hex,pytest,c", "--baseline", known)
    fpconform("generate", *options, *forms, "-o", folder / "out")
    (folder / "out/c/mine.c").write_text(IN_C)
    return Checked(folder, options, output, case)


def test_a_failure_has_its_terms_and_its_addend(checked):
    where = checked.case["failures"][0]["where"]
    assert re.search(r"\* \S+ at k = \d+.*; addend 0x\w{8} \(", where)
    assert where in checked.output
    page = (checked.folder / "report.html").read_text()
    assert all(text in page for text in (where, *checked.ranges))
    assert ("sets dot_fraction_bits" in checked.output) == bool(checked.case["within"])


def test_the_pytest_suite(checked):
    suite = (checked.folder / "out/pytest", "--backend", PYTHON)
    output = run_pytest(*suite, env=FAULTY)
    assert "1 xfailed" in output
    assert re.findall("Ranges: .*", output) == checked.ranges
    assert "1 failed" in run_pytest(*suite, status=1)


@pytest.mark.parametrize("form", ["npz", "csv", "hex"])
def test_verify(checked, tmp_path, monkeypatch, form):
    monkeypatch.setenv("FAULT", "yes")
    name = checked.case["id"]
    arrays = np.load(checked.folder / f"out/vectors/{name}.npz")
    columns = {key: arrays[key] for key in ("x", "scale", "y", "y_scale", "addend")}
    columns["result"] = adder.backend(None, **columns)
    results, rows = tmp_path / f"{name}.{form}", np.column_stack(list(columns.values()))
    with (checked.folder / f"out/vectors/{name}.csv").open() as vectors:
        headings = [*next(csv.reader(vectors))[: rows.shape[1] - 1], "result"]
    if form == "npz":
        np.savez(results, **columns)
    elif form == "csv":
        np.savetxt(results, rows, "0x%x", ",", header=",".join(headings), comments="")
    else:
        np.savetxt(results, rows, "%x")
    assert verdict(verified(results, *checked.options)) == verdict(checked.case)
    given = verified(results, *checked.options, "--any-inputs")
    assert verdict(given)[:-1] == verdict(checked.case)[:-1]


@pytest.mark.slow
def test_the_c_suite_and_its_record(checked, tmp_path):
    suite = checked.folder / "out/c"
    make(suite, "harness", "BACKEND=mine.c", f"CFLAGS={STRICT}")
    output = run("build/harness", cwd=suite).stdout
    assert "KNOWN" in output
    assert list(totals(output)[-3:]) == verdict(checked.case)[:3]
    assert re.findall("Ranges: .*", output) == checked.ranges
    (tmp_path / "record.txt").write_text(run("build/harness", "--record", cwd=suite).stdout)
    assert verdict(verified(tmp_path / "record.txt", *checked.options)) == verdict(checked.case)


@pytest.mark.slow
@pytest.mark.parametrize("interface", ["function", "command", "library"])
def test_each_interface_and_its_reproducer(checked, tmp_path, interface):
    report, program = tmp_path / "report.json", tmp_path / "reproduce.py"
    backend = PYTHON
    if interface == "command":
        backend = f"exec:{shlex.join([sys.executable, adder.__file__])}"
    elif interface == "library":
        backend, source = tmp_path / "mine.so", checked.folder / "out/c/mine.c"
        run(tool("cc"), "-shared", "-fPIC", source, "-lm", "-o", backend)
    fpconform("check", backend, *checked.options, "--json", report, env=FAULTY, status=1)
    assert verdict(json.loads(report.read_text())["cases"][0]) == verdict(checked.case)
    program.write_text(fpconform("reproduce", report, "--as=python").stdout)
    assert "got 0x3f800000" in run(sys.executable, program, env=FAULTY, status=1).stderr
    if interface != "library":
        run(sys.executable, program)


def test_forms_that_cannot_hold_a_step_say_so(tmp_path):
    options = ("generate", *SELECT, "-o", tmp_path)
    assert "TestFloat has no form" in refusal(*options, "--emit=testfloat")
    assert "no MLIR test" in refusal(*options, "--emit=mlir")
