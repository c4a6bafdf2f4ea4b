"""A report carries a user's own format and profile, so that it needs neither file again."""

import json
import shutil

import pytest

from fpconform.catalog.registry import find_case
from fpconform.check.json_report.document import read_report
from support import ROOT, check, fpconform

PROFILE = """
extends = "ocp"
overflow = "saturate"

[formats."own_format.toml"]
infinity = "saturate"
"""
# It takes its answers from the model, but in the wrong rounding.
BACKEND = """
import fpconform

def backend(case, x, scale):
    return fpconform.expected(
        case.op, case.src, "own_format.toml", x, scale=scale, profile="mine.toml",
        scale_format=case.scale_format, rounding="toward_zero",
    ).bits
"""
SWEEP = (
    "backend.py:backend",
    *("--op=scaling_truncf", "--src=f16", "--dst=own_format.toml", "--profile=mine.toml"),
    *("--suite=edges", "--sweep", "--scale=126,127"),
)


@pytest.fixture
def own(tmp_path):
    folder = tmp_path / "own"
    folder.mkdir()
    shutil.copy(ROOT / "examples/own_format.toml", folder)
    (folder / "mine.toml").write_text(PROFILE)
    (folder / "backend.py").write_text(BACKEND)
    return folder


def test_a_case_is_found_again_from_the_report_alone(own, tmp_path):
    case = find_case("scaling_truncf", "f16", str(own / "own_format.toml"), own / "mine.toml")
    fpconform("check", *SWEEP, "--json", tmp_path / "report.json", cwd=own, status=1)
    shutil.rmtree(own)
    report = read_report(tmp_path / "report.json")
    found = report.case_of(report.results[0])
    assert (found.id, found.conversion) == (case.id, case.conversion)
    assert found.for_backend.settings["infinity"] == "saturate"


@pytest.mark.slow
def test_merged_shards_name_the_cause(own, tmp_path):
    _, whole = check(*SWEEP, cwd=own, status=1)
    shards = [tmp_path / f"{number}.json" for number in (1, 2)]
    for number, path in enumerate(shards, 1):
        fpconform("check", *SWEEP, f"--shard={number}/2", "--json", path, cwd=own, status=1)
    shutil.rmtree(own)
    fpconform("merge", *shards, "--json", tmp_path / "all.json", status=1)
    merged = json.loads((tmp_path / "all.json").read_text())
    assert merged["cases"] == whole
    assert {each["cause"] for each in merged["cases"][0]["failures"]} == {"rounds toward zero"}
    assert merged["definitions"] == json.loads(shards[0].read_text())["definitions"]
