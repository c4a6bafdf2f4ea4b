"""Baselines in the C suite."""

import numpy as np
import pytest

from fpconform.baseline.entries import Baseline, Key
from fpconform.baseline.writing import baseline_text
from fpconform.harness.digest import digest_runs
from fpconform.harness.known import Known
from fpconform.model.formats import F8E4M3FN
from support import fpconform, run
from support.c import (
    FAULTY,
    FP4,
    FP8,
    SCALED,
    STRICT,
    build_faulty,
    compiler,
    findings,
    generate_f16,
    make,
    noisy_answers,
    totals,
)

REASON = 'a "quote", a \\n, ??/ ??! */ /* %s%n {{ x }} é7 漢字 😀 ' * 200 + "\\"
SCALED_FP4 = SCALED.replace("f8E4M3FN", "f4E2M1FN")


def known(reason, places, got):
    places = np.array(places, np.uint64)
    digest = digest_runs(places, places + 1, np.array(got, np.uint8), F8E4M3FN.nans)
    return Known(reason, len(places), digest)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    got, wrong = noisy_answers()
    baseline = {
        Key(FP8, "main", "sweep"): known(REASON, np.flatnonzero(wrong), got[wrong]),
        Key(SCALED, "main", "sweep:0,127,254"): known("one", [254 << 32 | 0x3C00], [1]),
        Key(FP4, "main", "edges"): Known("no\nFP4\0yet", error=True),
        Key(SCALED_FP4, "main", "sweep:0,127,254"): known("another", [254 << 32 | 0x3C00], [2]),
        Key(SCALED_FP4, "scalar", "edges"): Known("another route", error=True),
        Key(SCALED_FP4, "main", "smoke"): Known("another coverage", error=True),
    }
    (folder / "known.toml").write_text(baseline_text(Baseline(baseline)), encoding="utf-8")
    return generate_f16(folder / "out", "--baseline", folder / "known.toml")


@pytest.fixture(scope="module")
def harness(suite):
    return build_faulty(suite)


def test_known_faults_are_counted_apart_and_give_their_reason(harness):
    wrong = noisy_answers()[1].sum()
    output = harness("noise", 1, "--sweep", FP8)
    assert findings(output)[-1] == f"KNOWN {FP8}: {wrong} wrong of 65536: {REASON}"
    assert "Cases: 0 passed, 1 failed, 0 unsupported, 0 errors, 1 known." in output
    assert "the baseline has only this case's sweep" in findings(output)[-2]
    assert f"KNOWN {SCALED}: 1 wrong of 196608: one\n" in harness("scale", 0, "--sweep", SCALED)


def test_reasons_are_clean_under_clang_too(suite):
    run(compiler("clang"), *STRICT.split(), "-fsyntax-only", suite / "cases.c")


@pytest.mark.parametrize(("fault", "case"), [("two", SCALED), ("scale", SCALED_FP4)])
def test_other_wrong_answers_fail(harness, fault, case):
    output = harness(fault, 1, "--sweep", case)
    assert totals(output)[:4] == (1, 1, 0, 0)
    assert "but the baseline has 1 wrong" in output


@pytest.mark.parametrize("arguments", [["--sweep", SCALED], [FP4]])
def test_a_fixed_fault_is_stale(harness, arguments):
    output = harness("none", 1, *arguments)
    assert f"FAIL {arguments[-1]}: fixed" in output
    assert totals(output)[1:4] == (1, 0, 0)


def test_entries_apply_only_to_their_route_and_coverage(harness):
    assert totals(harness("none", 0, FP8, SCALED, SCALED_FP4))[:4] == (3, 0, 0, 0)
    assert totals(harness("none", 1, "--sweep", FP4))[:4] == (1, 1, 0, 0)


def test_a_declined_case_is_neither_known_nor_stale(harness):
    assert totals(harness("decline", 3, "--sweep", FP8)) == (0, 0, 2, 0, 0, 0, 0)


def test_an_error_entry_accepts_an_error_and_nothing_else(harness):
    output = harness("error", 3, FP4)
    assert f"KNOWN {FP4}: the backend returned -7: no FP4 yet\n" in output
    assert "0 errors, 1 known" in output
    assert "Nothing was checked" in output
    assert "1 passed, 0 failed, 0 unsupported, 0 errors, 1 known" in harness(
        "unwritten fp4", 0, FP4, FP8
    )
    assert "but the baseline has an error" in harness("ends", 1, FP4)
    assert f"ERROR {FP4}" in harness("overrun", 3, FP4)
    assert f"ERROR {FP8}" in harness("error", 3, "--sweep", FP8)


@pytest.mark.slow
def test_baselines_written_by_check_work_in_the_harness(suite, tmp_path):
    (suite / "faulty.c").write_text(FAULTY)
    make(suite, "shared", "BACKEND=faulty.c", f"BUILD={tmp_path}")
    runs = [
        ("lane", "truncf", "f4E2M1FN", FP4, []),  # Only in replays, which disagree.
        ("noise", "scaling_truncf", "f8E4M3FN", SCALED, ["--sweep"]),
        ("ends", "truncf", "f8E4M3FN", FP8, ["--sweep"]),
    ]
    files = [tmp_path / f"{number}.toml" for number in range(len(runs))]
    for file, (fault, op, target, _, mode) in zip(files, runs, strict=True):
        selection = ["--suite=edges", f"--op={op}", "--src=f16", f"--dst={target}", *mode]
        command = ["check", tmp_path / "backend.so", *selection, "-j1", "--write-baseline", file]
        fpconform(*command, status=None, env={"FAULT": fault})

    baselines = [f"--baseline={file}" for file in files]
    harness = build_faulty(generate_f16(tmp_path / "out", *baselines), "-O0")
    for fault, _, _, case, mode in runs:
        assert harness(fault, 0, *mode, case).startswith(f"KNOWN {case}")
