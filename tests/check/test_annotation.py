"""Failures, causes and pictures come after the verdict, and an error in one loses nothing."""

import json

import ml_dtypes
import numpy as np
import pytest

from fpconform import check_backend
from support import fpconform

SELECTION = {"op": "truncf", "src": "f16", "dst": "e5m2", "suite": "edges", "sweep": True}
VERDICT = ("coverage", "status", "checked", "wrong", "digest")

DIES_WHEN_ASKED_AGAIN = """
import os
import ml_dtypes
import numpy as np

lengths = []

def backend(case, x):
    if len(x) > 1000 and len(x) in lengths:
        os.abort()
    lengths.append(len(x))
    results = x.view(np.float16).astype(ml_dtypes.float8_e5m2).view(np.uint8)
    results[5::8] ^= 0x80
    return results
"""


def loses_signs(case, x):
    with np.errstate(all="ignore"):
        return np.abs(x.view(np.float16)).astype(ml_dtypes.float8_e5m2)


@pytest.mark.parametrize(
    ("broken", "kept"),
    [
        ("annotation.list_failures", "picture"),
        ("annotation.family_of", "failures"),
        ("annotation.table_picture", "failures"),
        ("sweep.running.symptoms", "wrong"),
        ("sweep.running.SweepPicture.picture", "failures"),
    ],
)
def test_the_verdict_holds(monkeypatch, broken, kept):
    whole = check_backend(loses_signs, **SELECTION)
    assert not any(case["annotation_errors"] for case in whole.cases)
    monkeypatch.setattr(f"fpconform.check.{broken}", lambda *arguments: 1 // 0)
    report = check_backend(loses_signs, **SELECTION)
    assert report.exit_status == 1
    assert "ZeroDivisionError" in str(report)
    for case, sound in zip(report.cases, whole.cases, strict=True):
        assert [case[key] for key in VERDICT] == [sound[key] for key in VERDICT]
        assert case[kept]


def test_a_page_is_written_without_its_picture(monkeypatch, tmp_path):
    monkeypatch.setattr("fpconform.report.html.check.heat_map", lambda *arguments: 1 // 0)
    page = tmp_path / "report.html"
    assert check_backend(loses_signs, **SELECTION, html=page).exit_status == 1
    assert all(words in page.read_text() for words in ("ZeroDivisionError", "sign lost"))


@pytest.mark.slow
def test_a_worker_that_dies_in_the_search_for_causes_leaves_its_verdict(tmp_path):
    (tmp_path / "dies.py").write_text(DIES_WHEN_ASKED_AGAIN)
    words = ["--op=truncf", "--src=f16", "--dst=e5m2", "--json=report.json"]
    fpconform("check", "dies.py:backend", *words, cwd=tmp_path, status=1, process=True)
    (case,) = json.loads((tmp_path / "report.json").read_text())["cases"]
    assert (case["status"], case["wrong"] > 8000, len(case["failures"])) == ("fail", True, 256)
    assert "SIGABRT" in case["annotation_errors"][0]
