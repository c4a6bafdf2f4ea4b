"""The command's own list of subcommands, and its exit status."""

import sys
from importlib import import_module

import pytest

from fpconform.cli.main import COMMANDS
from support import ROOT, fpconform, run


@pytest.mark.parametrize("name", COMMANDS)
def test_a_summary_is_the_first_line_of_its_commands_docstring(name):
    command = import_module(f"fpconform.cli.{name}").command
    assert (command.name, command.help.splitlines()[0]) == (name, COMMANDS[name])


def test_help_does_not_load_numpy():
    done = run(sys.executable, "-X", "importtime", "-m", "fpconform", "--help")
    assert "click" in done.stderr
    assert "numpy" not in done.stderr
    assert all(summary in done.stdout for summary in COMMANDS.values())


def test_an_internal_error_is_not_taken_for_wrong_results(monkeypatch):
    monkeypatch.setattr("fpconform.check.parts.run_table", lambda *arguments: 1 // 0)
    done = fpconform("check", "ml_dtypes", "--suite=smoke", status=3)
    assert "ZeroDivisionError" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("fpconform: internal error")


@pytest.mark.slow
def test_each_command_runs_as_a_process(tmp_path):
    """In the tests' own process, a missing import or a job that cannot be pickled goes unseen."""
    (tmp_path / "wrong.py").write_text("backend = lambda case, x: x.astype('uint16')")
    case = ("--op=extf", "--src=e2m1", "--dst=f16")
    results = ROOT / "examples/results/extf-f4E2M1FN-f16-ocp-nearest_even.csv"
    runs = {
        "generate": ([*case, "--emit=csv", "-o", "out"], 0, "Wrote 1 case as"),
        "check": (["wrong.py:backend", *case, "--json=report.json"], 1, "15 wrong"),
        "verify": ([results], 0, "16 checked"),
        "audit": (["--profile=ocp", "--dst=e2m1"], 0, "f4E2M1FN"),
        "explain": (["truncf", "f32", "e4m3fn", "464"], 0, "0x7e"),
        "reproduce": (["report.json"], 0, "wrong.py"),
        "merge": (["report.json"], 1, "15 wrong"),
        "diff": (["report.json", "report.json"], 0, "changed: 0"),
        "list": (["formats"], 0, "f4E2M1FN"),
    }
    assert runs.keys() == COMMANDS.keys()
    for name, (arguments, status, text) in runs.items():
        assert text in fpconform(name, *arguments, process=True, status=status, cwd=tmp_path).stdout
