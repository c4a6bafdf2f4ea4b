"""Released cases keep their inputs, and their answers change only on purpose."""

import runpy
from types import SimpleNamespace

import pytest

from support import ROOT

release = SimpleNamespace(**runpy.run_path(str(ROOT / "golden/release.py")))
SUITES = list(dict.fromkeys(row[0] for row in release.read("cases.csv")))
QUICK = ("ocp", "ocp-sat", "mlir", "torch", "onnx-24", "cuda-sat", "gfx950", "stochastic")


def marks(quick):
    return () if quick else pytest.mark.slow


@pytest.mark.parametrize(
    "suite", [pytest.param(each, marks=marks(each == "smoke")) for each in SUITES]
)
def test_each_case_keeps_its_operands(suite):
    selected = {each.case.id: each for each in release.suite_cases(suite)}
    pinned = [row for row in release.read("cases.csv") if row[0] == suite]
    assert [release.case_row(suite, selected[row[1]]) for row in pinned] == pinned


@pytest.mark.parametrize(
    "variant",
    [
        pytest.param(each, marks=marks(each.suite == "smoke" and each.value in QUICK))
        for each in release.variants()
    ],
    ids="-".join,
)
def test_each_profile_and_rounding_keeps_its_operands_and_answers(variant):
    pinned = [row for row in release.read("profiles.csv") if tuple(row[:3]) == variant]
    assert list(release.variant_rows(variant)) == pinned
