"""Damaged, emptied and stale files do not pass, and no command destroys a file of another kind."""

import json
import re
import shutil
import sys
from itertools import product

import pytest

from support import (
    LLVM_BIN,
    ROOT,
    fpconform,
    refusal,
    require_mlir_runner,
    run,
    run_pytest,
    sample,
    tool,
)

SELECT = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e4m3fn", "--dst=e5m2")
RESULTS = "extf-f4E2M1FN-f16-ocp-nearest_even.csv"
BACKEND = """
import ml_dtypes, numpy as np
from neighbour import FLIP

def backend(case, x):
    kind = ml_dtypes.float8_e5m2 if case.dst == "f8E5M2" else ml_dtypes.float8_e4m3fn
    with np.errstate(all="ignore"):
        return x.view(np.float16).astype(kind).view(np.uint8) ^ FLIP
"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    """A folder with one of each kind of input."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(BACKEND)
    (tmp_path / "neighbour.py").write_text("FLIP = 0")
    (tmp_path / "suite.toml").write_text('[[cases]]\nop = "extf"\n')
    shutil.copy(ROOT / "examples/results" / RESULTS, tmp_path)
    shutil.copy(ROOT / "examples/profile/acme-npu.toml", tmp_path / "profile.toml")
    shutil.copy(ROOT / "examples/own_format.toml", tmp_path / "format.toml")
    fpconform("check", "mine.py:backend", *SELECT, "--json=in.json", "--write-baseline=known.toml")
    return tmp_path


REPORTS = ("--json", "--junit", "--html", "--write-baseline")
RUNS = {
    "check mine.py:backend --suite suite.toml --profile profile.toml --dst format.toml": REPORTS,
    f"verify {RESULTS} --profile profile.toml --format format.toml --suite suite.toml": REPORTS,
    "merge in.json": REPORTS,
    "audit mine.py:backend --profile profile.toml --dst format.toml": (
        "--json",
        "--html",
        "--write-profile",
    ),
}


@pytest.mark.parametrize("command", RUNS)
def test_no_output_option_overwrites_an_input(work, command):
    words = command.split()
    inputs = [name for name in (each.partition(":")[0] for each in words) if (work / name).exists()]
    pairs = list(product(RUNS[command], [*inputs, "neighbour.py"]))
    if "--write-baseline" in RUNS[command]:
        words += ["--baseline", "known.toml"]
        pairs += [(option, "known.toml") for option in REPORTS[:3]]
    (work / "link").symlink_to(inputs[0])
    before = {path: path.read_bytes() for path in work.iterdir() if path.is_file()}
    for option, name in [*pairs, ("--json", "link")]:
        assert name in refusal(*words, option, name), (option, name)
    assert {path: path.read_bytes() for path in work.iterdir() if path.is_file()} == before


def test_a_report_replaces_only_one_of_its_kind(work):
    words = ("check", "mine.py:backend", *SELECT)
    for option in REPORTS:
        fpconform(*words, option, f"out{option}")
    for option, other in product(REPORTS, repeat=2):
        fpconform(*words, option, f"out{other}", status=0 if option == other else 2)


def test_a_forgotten_report_name_does_not_cost_a_results_file(work):
    shutil.copy(RESULTS, "copy.csv")
    assert "is not a JUnit report" in refusal("verify", "--junit", "copy.csv", RESULTS)
    assert (work / "copy.csv").read_bytes() == (work / RESULTS).read_bytes()


def test_generate_keeps_its_own_inputs(work):
    (work / "out").mkdir()
    shutil.copy("known.toml", "out/manifest.json")
    refusal("generate", *SELECT, "--emit=npz", "--baseline=out/manifest.json", "-o", "out")
    assert (work / "out/manifest.json").read_bytes() == (work / "known.toml").read_bytes()


def test_a_run_that_fails_leaves_no_earlier_pass_behind(work):
    words = ("check", "mine.py:backend", *SELECT, "--json=in.json", "--junit=in.xml")
    fpconform(*words)
    (work / "mine.py").write_text("syntax error")
    refusal(*words)
    refusal("merge", "in.json")
    assert "<error" in (work / "in.xml").read_text()


def test_a_backends_neighbour_hides_an_installed_module(work):
    (work / "installed").mkdir()
    (work / "installed/neighbour.py").write_text("FLIP = 0")
    (work / "neighbour.py").write_text("FLIP = 16")
    fpconform("check", "mine.py:backend", *SELECT, env={"PYTHONPATH": work / "installed"}, status=1)


def shards():
    for number in (1, 2):
        yield ("check", "mine.py:backend", *SELECT, f"--shard={number}/2", f"--json={number}.json")


@pytest.mark.parametrize("changed", ["mine.py", "neighbour.py"])
def test_merge_refuses_shards_of_different_builds(work, changed):
    for words in shards():
        fpconform(*words)
        (work / changed).write_text((work / changed).read_text() + "\n# Rebuilt.")
    assert "different builds" in refusal("merge", "1.json", "2.json")


def test_a_library_that_a_backend_loads_is_part_of_its_build(work):
    run(tool("cc"), "-shared", "-xc", "-", "-o", "unit.so", input="int unit(void) { return 0; }")
    (work / "mine.py").write_text(f"{BACKEND}\nimport ctypes\nctypes.CDLL('./unit.so')")
    fpconform("check", "mine.py:backend", *SELECT, "--json=in.json")
    files = json.loads((work / "in.json").read_text())["run"]["files"]
    assert list(files) == ["mine.py", "neighbour.py", "unit.so"]


DAMAGE = {
    "no cases": lambda report: report["cases"].clear(),
    "a verdict": lambda report: report["cases"][0].update(status="pass", wrong=0, failures=[]),
    "no run": lambda report: [report["cases"].clear(), report.pop("run"), report.pop("checksum")],
    "nothing": lambda report: report.clear(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_merge_does_not_pass_a_damaged_shard(work, damage):
    (work / "mine.py").write_text(BACKEND.replace("^ FLIP", '^ (case.dst == "f8E5M2")'))
    statuses = [fpconform(*words, status=None).returncode for words in shards()]
    failed = work / f"{statuses.index(1) + 1}.json"
    report = json.loads(failed.read_text())
    DAMAGE[damage](report)
    failed.write_text(json.dumps(report))
    refusal("merge", "1.json", "2.json")


@pytest.mark.parametrize("kept", [0, 1])
def test_pytest_does_not_pass_a_suite_that_lost_cases(work, kept):
    fpconform("generate", *SELECT, "--emit=pytest", "-o", "out")
    path = work / "out/pytest/cases.json"
    listing = json.loads(path.read_text())
    path.write_text(json.dumps(listing | {"cases": listing["cases"][:kept]}))
    assert "has lost cases" in run_pytest("out/pytest", status=2)


@pytest.mark.slow
def test_two_suites_run_together_and_from_their_parent(work):
    for name in "ab":
        fpconform("generate", *SELECT, "--emit=pytest", "-o", name)
    assert "4 passed" in run_pytest("a/pytest", "b/pytest", process=True)
    assert "2 skipped" in run_pytest("a", "--backend", sample("declines"), process=True, status=1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        pytest.param(lambda path: path.write_text(""), marks=pytest.mark.slow),
        pytest.param(lambda path: path.write_text(path.read_text()[:900]), marks=pytest.mark.slow),
    ],
    ids=["deleted", "emptied", "cut short"],
)
def test_lit_does_not_pass_a_damaged_test(work, damage):
    require_mlir_runner()
    fpconform("generate", *SELECT, "--emit=mlir", "-o", "out")
    damage(min((work / "out/mlir/execute").iterdir()))
    lit = (sys.executable, "-c", "import lit.main; lit.main.main()", "-v", "-j1", "out/mlir")
    done = run(*lit, env={"FPCONFORM_LLVM_BIN": LLVM_BIN}, status=1)
    assert re.search("tests are missing|has lost lines", done.stdout + done.stderr)
