"""The generated pytest suite's options, summary and supervisor."""

import sys
from xml.etree import ElementTree

import pytest

from support import fpconform, run, run_pytest, slow

BACKEND = """
import ctypes, multiprocessing, os

def backend(case, x):
    exec(os.environ.get("ENDING", ""))
    return x.astype("uint16") << 8
"""
WORDS = ["pytest", "-q", "-p", "no:cacheprovider", "--backend=mine.py:backend"]
THREAD = "threading.Thread(target=time.sleep, args=[60], daemon=True).start()"
CHILD = "child = subprocess.Popen('exit 5', shell=True)"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    fpconform("generate", "--op=extf", "--src=e5m2", "--dst=f16", "--emit=pytest", "-o", folder)
    (folder / "mine.py").write_text(BACKEND)
    return folder


def program(out, before, after, ending="", status=0):
    lines = ["import pytest, subprocess, threading, time", before, f"code = pytest.main({WORDS})"]
    env = {"ENDING": ending, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1, "OPENBLAS_NUM_THREADS": 2}
    return run(sys.executable, "-c", "\n".join([*lines, after]), cwd=out, env=env, status=status)


def test_the_summary_names_the_backend(out):
    assert "Backend: ml_dtypes (the default" in run_pytest("pytest", cwd=out)
    assert "Backend: mine.py:backend\n" in run_pytest(*WORDS, cwd=out)


def test_a_second_backend_is_refused(out):
    printed = run_pytest(*WORDS, "--backend=ml_dtypes", cwd=out, status=2)
    assert "--backend takes one value" in printed


@pytest.mark.parametrize("workers", [(), slow(("-n1",))])
def test_junit_has_no_properties_in_a_test_case(out, tmp_path, workers):
    options = (f"--junitxml={tmp_path}/j.xml", *workers)
    assert "256 results checked" in run_pytest(*WORDS, *options, cwd=out, process=bool(workers))
    (case,) = ElementTree.parse(tmp_path / "j.xml").iter("testcase")
    assert list(case) == []


@pytest.mark.parametrize(
    ("before", "ending"),
    [
        ("", "os._exit(0)"),
        ("", "ctypes.CDLL(None)._exit(0)"),
        ("pytest.main(['pytest'])", "ctypes.CDLL(None)._exit(0)"),
        (THREAD, "os._exit(0)"),
        (THREAD, "ctypes.CDLL(None).exit(0)"),
        (CHILD, "ctypes.CDLL(None).exit(0)"),
    ],
)
def test_a_backend_that_ends_a_program_which_calls_pytest_fails_it(out, before, ending):
    done = program(out, before, "raise SystemExit(code)", ending, status=3)
    assert "the process ended before pytest had finished" in done.stderr


@pytest.mark.parametrize("before", ["", THREAD])
def test_such_a_program_goes_on_and_has_its_own_status(out, before):
    done = program(out, before, "print('pytest gave', int(code))", ending="1 / 0")
    assert done.stdout.count("pytest gave 1") == 1
    program(out, before, "raise SystemExit(code + 7)", status=7)


def test_such_a_program_keeps_its_children_and_a_backend_its_workers(out):
    worker = "p = multiprocessing.Process(); p.start(); p.join(); assert p.exitcode == 0"
    program(out, CHILD, "raise SystemExit(code + child.wait())", worker, status=5)


def test_a_declared_profile_may_have_a_dot_in_its_name(tmp_path):
    selection = ("--op=extf", "--src=e5m2", "--dst=f16", "--profile=torch-2.7")
    fpconform("generate", *selection, "--emit=pytest", "-o", tmp_path)
    (tmp_path / "mine.py").write_text(f"{BACKEND}backend.profile = 'torch-2.7'\n")
    assert "NOTE" not in run_pytest(*WORDS, cwd=tmp_path)
