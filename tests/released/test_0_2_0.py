"""Release 0.2.0 wrote files/0.2.0. Every later one must open it, so never edit it."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from support import check, fpconform, run, run_pytest

BACKEND = "backend.py:backend"
SUITE = "--suite=suite.toml"
SWEEP = ("--op=scaling_truncf", "--src=f16", "--dst=e4m3fn", "--sweep")


@pytest.fixture(autouse=True)
def _among_copies_of_the_files(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "files/0.2.0", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def verdicts(path):
    keys = ("id", "coverage", "status", "wrong", "digest")
    cases = json.loads(Path(path).read_text())["cases"]
    return sorted(tuple(case[key] for key in keys) for case in cases)


def test_a_baseline_still_accepts_each_kind_of_fault():
    _, cases = check(BACKEND, SUITE, "--baseline=baseline.toml")
    assert sorted(case["status"] for case in cases) == ["known"] * 4 + ["pass"]
    sweep = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e5m2", "--sweep")
    _, cases = check(BACKEND, *sweep, "--baseline=baseline.toml")
    assert {case["status"] for case in cases} == {"known"}


def test_a_baseline_goes_into_a_generated_suite():
    fpconform("generate", SUITE, "--baseline=baseline.toml", "--emit=pytest", "-o", "out")
    assert "4 xfailed" in run_pytest("out/pytest", "--backend", BACKEND)


def test_a_report_equals_todays_and_is_reproduced():
    fpconform("check", BACKEND, SUITE, "--json=new.json", status=3)
    assert verdicts("new.json") == verdicts("report.json")
    assert "changed: 0" in fpconform("diff", "report.json", "new.json").stdout
    program = fpconform("reproduce", "report.json").stdout
    assert "got 0x00" in run(sys.executable, "-c", program, status=1).stderr


def test_shards_merge():
    fpconform("merge", "shard1.json", "shard2.json", "--json=new.json", "--html=page", status=3)
    assert verdicts("new.json") == verdicts("report.json")


def test_a_partial_sweep_resumes():
    fpconform("check", BACKEND, *SWEEP, "--json=partial_sweep.json", "--resume", status=1)
    fpconform("check", BACKEND, *SWEEP, "--json=whole.json", status=1)
    assert verdicts("partial_sweep.json") == verdicts("whole.json")


def test_a_products_results_verify():
    assert "Cases: 1 passed" in fpconform("verify", "results", "--suite=edges").stdout


def test_a_record_gives_the_same_verdicts_down_to_a_fault_in_a_replay():
    fpconform("verify", "record.txt", "--suite=recorded.toml", "--json=new.json", status=1)
    assert verdicts("new.json") == verdicts("verified.json")
