"""Release 0.1.0 wrote files/0.1.0. Every later one must open it, so never edit it."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from support import check, fpconform, run

BACKEND = "backend.py:backend"
SWEEP = ("--op=scaling_truncf", "--src=f16", "--dst=e4m3fn", "--sweep")


@pytest.fixture(autouse=True)
def _among_copies_of_the_files(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "files/0.1.0", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def verdicts(path):
    keys = ("id", "coverage", "status", "checked", "wrong", "digest")
    cases = json.loads(Path(path).read_text())["cases"]
    return sorted(tuple(case[key] for key in keys) for case in cases)


def test_a_suite_a_profile_and_a_baseline_give_the_same_verdicts():
    _, cases = check(BACKEND, "--suite=suite.toml", "--baseline=baseline.toml")
    assert [case["status"] for case in cases] == ["known", "known"]


def test_a_baseline_keeps_its_entries_when_it_is_rewritten():
    check(
        BACKEND,
        "--op=truncf",
        "--src=f16",
        "--dst=e2m1",
        "--write-baseline=baseline.toml",
        status=1,
    )
    check(BACKEND, "--suite=suite.toml", "--baseline=baseline.toml")


@pytest.mark.parametrize(
    ("report", "selection"),
    [
        ("report.json", ["--suite=suite.toml"]),
        ("own_format.json", ["--suite=edges", "--op=truncf", "--src=f16", "--dst=acme_e3m3.toml"]),
    ],
)
def test_a_report_equals_todays_and_is_reproduced(report, selection):
    fpconform("check", BACKEND, *selection, "--json=new.json", status=1)
    assert verdicts("new.json") == verdicts(report)
    assert "changed: 0" in fpconform("diff", report, "new.json").stdout
    program = fpconform("reproduce", report).stdout
    assert "got 0x00" in run(sys.executable, "-c", program, status=1).stderr


def test_shards_merge():
    fpconform("merge", "shard1.json", "shard2.json", "--json=new.json", "--html=page", status=1)
    assert verdicts("new.json") == verdicts("report.json")


def test_a_partial_sweep_resumes():
    assert len(json.loads(Path("partial_sweep.json").read_text())["resume"]) == 1
    fpconform("check", BACKEND, *SWEEP, "--json=partial_sweep.json", "--resume", status=1)
    fpconform("check", BACKEND, *SWEEP, "--json=whole.json", status=1)
    assert verdicts("partial_sweep.json") == verdicts("whole.json")


def test_a_manifest_and_its_vector_files_are_still_current():
    selection = ("--op=extf", "--src=e2m1", "--dst=f16", "--emit=npz,csv,json,hex")
    fpconform("generate", *selection, "--check", "-o", "generated")
    fpconform("generate", "--op=extf", "--src=e2m1", "--dst=f32", "--emit=csv", "-o", "generated")
    assert len(list(Path("generated/vectors").iterdir())) == 1


@pytest.mark.parametrize("form", ["csv", "hex", "npz"])
def test_results_verify(form):
    (path,) = Path("results").glob(f"*.{form}")
    assert "16 checked, 0 wrong" in fpconform("verify", path).stdout
