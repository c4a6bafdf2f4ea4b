"""The built-in baselines as files, and the script that remakes them."""

import re
import runpy
from dataclasses import replace

import pytest

from fpconform.baseline.entries import Baseline, Key
from fpconform.baseline.reading import read_baselines
from fpconform.baseline.writing import baseline_text
from fpconform_runners.baselines import baseline_path
from runners.available import known_faults, require
from support import ROOT

SCRIPT = runpy.run_path(str(ROOT / "golden/baselines.py"))


def test_the_script_remakes_every_baseline_that_has_entries():
    files = baseline_path("torch").parent.glob("*.toml")
    assert {path.stem for path in files} - set(SCRIPT["NAMES"]) == {"cuda"}
    assert read_baselines([baseline_path("cuda")]) == Baseline()


@pytest.mark.parametrize("name", SCRIPT["NAMES"])
def test_each_fault_has_a_reason_and_a_version(name):
    baseline = read_baselines([baseline_path(name)])
    entries = SCRIPT["entries"](baseline)
    assert entries
    for _, entry in entries:
        assert not re.match("not explained|raised ", entry.reason)
        assert entry.versions
        assert all(re.fullmatch(r"[\w-]+ \d+\.\d+[\d.]*", each) for each in entry.versions)
    assert baseline_text(baseline) == baseline_path(name).read_text(), "run `make baselines`"
    if name not in ("mlir-lit", "upstream"):
        for whole in (baseline, *map(baseline.plus, baseline.only.values())):
            wrong = [key for key, entry in whole.known.items() if entry.wrong]
            assert all(whole.supports(key.case, key.route) for key in wrong)
        assert all(entry.signature for _, entry in entries if entry.error)
    if name not in ("mlir-lit", "upstream", "cuda-host"):
        assert {key.coverage for key, _ in entries} >= {"exhaustive", "edges", "smoke"}


def test_the_findings_page_has_the_current_faults():
    page = SCRIPT["FINDINGS"].read_text()
    assert SCRIPT["findings_page"]() == page, "run `make baselines`"
    assert all(entry.reason in page for entry in known_faults("iree").values())


@pytest.mark.slow
def test_remaking_keeps_reasons_mends_entries_and_drops_those_that_did_not_fail(
    tmp_path, monkeypatch
):
    require("gfloat")
    monkeypatch.setitem(SCRIPT["RUNS"], "gfloat", [{"suite": "smoke", "op": "truncf"}])
    known = known_faults("gfloat")
    smoke = {key: entry for key, entry in known.items() if key.coverage == "smoke"}
    damaged = {key: replace(entry, digest=1) for key, entry in known.items()}
    damaged[Key("no-such-case", "main", "smoke")] = next(iter(smoke.values()))
    assert SCRIPT["remake_backend"]("gfloat", Baseline(damaged), tmp_path, {}).known == smoke


@pytest.mark.slow
def test_remaking_some_checks_keeps_what_the_others_wrote(tmp_path, monkeypatch):
    require("gfloat")
    runs = [{"suite": suite, "op": "truncf"} for suite in ("smoke", "edges")]
    monkeypatch.setitem(SCRIPT["RUNS"], "gfloat", runs)
    right = read_baselines([baseline_path("gfloat")])
    damaged = {key: replace(entry, digest=1) for key, entry in right.known.items()}
    old = replace(right, known=damaged)
    new = SCRIPT["remake_backend"]("gfloat", old, tmp_path, {"suite": "sm*"})
    mended = {key: entry for key, entry in right.known.items() if key.coverage == "smoke"}
    assert new == replace(right, known=damaged | mended)
