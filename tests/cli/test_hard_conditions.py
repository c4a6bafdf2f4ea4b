"""Trouble outside the backend gets a clear line, and never the status for wrong results."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from support import fpconform, refusal, run, sample
from support.backends import CASE

SMALL = ("check", sample("right"), *CASE, "--suite=edges")
HOLDS_THE_GIL = """
import pathlib, re

def backend(case, x, **operands):
    if case.dst == "f8E5M2":
        pathlib.Path("started").touch()
        re.match("(a*)*b", "a" * 99)
    raise NotImplementedError
"""


def in_shell(script, *words, **options):
    return run("sh", "-c", script, "sh", sys.executable, "-m", "fpconform", *words, **options)


@pytest.mark.slow
def test_full_and_closed_streams_and_little_memory(tmp_path):
    for words in (SMALL, ("list", "formats")):
        assert "No space left" in in_shell('"$@" >/dev/full', *words, status=2).stderr
    assert "1 passed" in in_shell('"$@" 2>&-', *SMALL, "--json", tmp_path / "r.json").stdout
    in_shell('"$@" 2>&-', "check", "nothing", status=2)
    assert "1 passed" in in_shell('ulimit -v 512000; "$@"', "merge", tmp_path / "r.json").stdout


def test_a_huge_integer_and_a_huge_manifest_are_refused(tmp_path):
    (tmp_path / "own.toml").write_text(f"bias = {'9' * 5000}")
    assert "digits" in refusal("list", "cases", "--dst", tmp_path / "own.toml")
    with (tmp_path / "manifest.json").open("wb") as file:
        file.truncate(3 << 30)
    assert "manifest.json" in refusal("generate", *CASE, "--emit=npz", "-o", tmp_path)


def test_results_are_printed_when_a_report_cannot_be_saved_at_the_end(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os\nfrom support.backends import right as backend\nos.mkdir('report.json')"
    )
    words = ("check", "mine.py:backend", *CASE, "--suite=edges", "--json=report.json")
    done = fpconform(*words, cwd=tmp_path, status=2)
    assert "1 passed" in done.stdout
    assert "cannot write report.json" in done.stderr
    assert not list(tmp_path.glob(".*"))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP])
def test_no_worker_outlives_the_command(tmp_path, number):
    (tmp_path / "mine.py").write_text(HOLDS_THE_GIL)
    words = ["check", "mine.py:backend", "--op=truncf", "--src=f16", "--json=r.json"]
    with subprocess.Popen(
        [sys.executable, "-m", "fpconform", *words],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as command:
        wait_for((tmp_path / "started").exists)
        workers = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(number)
    assert workers
    wait_for(lambda: not any(map(is_running, workers)))
    if number == signal.SIGHUP:
        report = json.loads((tmp_path / "r.json").read_text())
        assert report["cases"]
        assert not report["complete"]
