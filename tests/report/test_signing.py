"""What a report must hold for someone to sign it, in every form."""

import hashlib
import html
import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from fpconform import check_backend, expected
from support import backends, fpconform, refusal, sample

F16 = ("--op=truncf", "--src=f16", "--dst=e4m3fn", "--suite=edges")


def test_json_junit_and_html_name_the_run(tmp_path):
    files = {form: tmp_path / form for form in ("json", "junit", "html")}
    outputs = [f"--{form}={path}" for form, path in files.items()]
    select = (*backends.CASE, "--suite=edges", "--suite=smoke", "--dst=e2m1")
    fpconform("check", sample("right"), *select, "--note=Board <7>", *outputs)
    report = json.loads(files["json"].read_text())
    record, digest = report["run"], hashlib.sha256(Path(backends.__file__).read_bytes()).hexdigest()
    assert (record["version"], record["suite"]) == (version("fpconform"), "edges, smoke")
    assert record["command"].startswith(f"fpconform check {sample('right')} --suite edges")
    assert record["tools"]["numpy"] == np.__version__
    assert (record["files"]["backends.py"], record["profiles"]) == (digest, ["ocp"])
    assert any("rounding" in line for line in record["not_tested"])
    facts = [record[name] for name in ("version", "command", "started", "suite")]
    facts += [digest, np.__version__, "Board <7>", "nearest_even", *record["not_tested"]]
    for form in ("junit", "html"):
        text = html.unescape(files[form].read_text())
        assert [fact for fact in facts if fact not in text] == [], form
    (passed,) = (case for case in report["cases"] if case["status"] == "pass")
    assert f"smoke tables, {passed['inputs']:,} of 2^32 inputs" in files["html"].read_text()


def test_merge_does_not_choose_between_two_runs_faults(tmp_path):
    (tmp_path / "unsteady.py").write_text(
        "import os\n"
        "def backend(case, x):\n"
        "    return (x.astype('uint16') << 8) ^ (x == int(os.environ['WRONG']))\n"
    )
    for code, rounding in ((1, "nearest_even"), (2, "all")):
        select = ("--op=extf", "--src=e5m2", "--dst=f16", f"--rounding={rounding}")
        backend, report = f"{tmp_path}/unsteady.py:backend", tmp_path / f"{code}.json"
        fpconform("check", backend, *select, "--json", report, env={"WRONG": code}, status=1)
    assert "different wrong answers" in refusal("merge", tmp_path / "1.json", tmp_path / "2.json")


def test_merge_joins_the_tables_and_the_sweep_of_one_build(tmp_path):
    tables, sweep = tmp_path / "tables.json", tmp_path / "sweep.json"
    assert "(see --sweep)" in fpconform("check", "ml_dtypes", *F16, "--json", tables).stdout
    fpconform("check", "ml_dtypes", *F16, "--sweep", "--json", sweep)
    output = fpconform("merge", tables, sweep, "--json", tmp_path / "all.json").stdout
    assert "--sweep" not in output
    cases = json.loads((tmp_path / "all.json").read_text())["cases"]
    assert [(case["coverage"], case["inputs"] == 2**16) for case in cases] == [
        ("edges", False),
        ("sweep", True),
    ]


def loses_zero_and_misreads_255(case, x, scale):
    scale = np.minimum(scale, 254)
    bits = expected(case.op, case.src, case.dst, x, scale=scale).bits
    return np.where(bits == 0x80, 0, bits)


@pytest.mark.parametrize(
    "sweep", [{}, pytest.param({"sweep": True, "scale": "all"}, marks=pytest.mark.slow)]
)
def test_a_widespread_fault_does_not_hide_a_rare_one(sweep):
    def backend(case, x, scale):
        if case.scale_format:
            raise NotImplementedError
        wrong = loses_zero_and_misreads_255(case, x, scale)
        return np.where((wrong == 0x81) & (scale < 255), 0x82, wrong)

    report = check_backend(backend, op="scaling_truncf", src="bf16", dst="e5m2", **sweep)
    case = report.cases[0]
    assert case["truncated"]
    assert "0xff" in {each["operands"]["scale"] for each in case["failures"]}
    assert "scale 0xff" in report


def test_one_fault_in_many_cases_reads_as_one(tmp_path):
    def backend(case, x):
        bits = expected(case.op, case.src, case.dst, x).bits
        return np.where(bits == 0x80, 0, bits)

    select = {"suite": "edges", "op": "truncf", "dst": ["e5m2", "e4m3fn", "e3m4"]}
    report = check_backend(backend, **select, json=tmp_path / "r.json")
    assert report.count("FAIL ") == 1
    assert f"Fault in {len(report.cases)} cases: sign lost" in report
    (fault,) = json.loads((tmp_path / "r.json").read_text())["faults"]
    assert (fault["fault"], len(fault["cases"])) == ("sign lost", len(report.cases))
