"""The command forks its first worker. A backend must find it as it finds a new interpreter."""

import json
import sys

import pytest

from support import fpconform, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks a worker")

SURROUNDINGS = """
import atexit, json, os, signal, sys

log = open("log", "w")
found = {
    "forked": "click" in sys.modules,
    "arguments": sys.argv,
    "path": sys.path,
    "input": sys.stdin.read(),
    "leads a session": os.getsid(0) == os.getpid(),
    "signals": [str(signal.getsignal(number)) for number in (signal.SIGTERM, signal.SIGHUP)],
}
atexit.register(json.dump, found, log)  # Nothing but a proper exit flushes it.
print("chatter")
os.write(1, b"from C")

def backend(case, x):
    return x.astype("uint16") << 8
"""
CRASHES_ONCE = """
import os

def backend(case, x):
    if case.dst == "bf16":
        os.abort()
    if case.dst != "f16":
        raise NotImplementedError
    return x.astype("uint16") << 8
"""
FROM_PYTHON = """
import fpconform
assert fpconform.check_backend("mine.py:backend", op="extf", src="e5m2", dst="f16")
"""
CHECK = ("check", "mine.py:backend", "--op=extf", "--src=e5m2")


@pytest.mark.slow
def test_a_forked_worker_has_the_surroundings_of_a_new_one(tmp_path):
    (tmp_path / "mine.py").write_text(SURROUNDINGS)
    done = fpconform(*CHECK, "--dst=f16", process=True, cwd=tmp_path, input="typed")
    forked = json.loads((tmp_path / "log").read_text())
    run(sys.executable, "-c", FROM_PYTHON, cwd=tmp_path, input="typed")
    new = json.loads((tmp_path / "log").read_text())

    assert (forked.pop("forked"), new.pop("forked")) == (True, False)
    assert forked == new
    assert done.stdout.count("1 passed") == 1
    for text in ("chatter", "from C"):
        assert text in done.stderr
        assert text not in done.stdout


def test_a_new_worker_follows_a_forked_one_that_crashes(tmp_path):
    (tmp_path / "mine.py").write_text(CRASHES_ONCE)
    done = fpconform(*CHECK, "--json=report.json", process=True, cwd=tmp_path, status=3)
    cases = json.loads((tmp_path / "report.json").read_text())["cases"]
    assert {case["dst"]: case["status"] for case in cases if case["status"] != "unsupported"} == {
        "f16": "pass",
        "bf16": "error",
    }
    assert cases[-1]["status"] != "error"
    assert "crashed with SIGABRT" in done.stdout
