"""`merge` and --resume join only runs of one build, and hide nothing that any run found."""

import json
from pathlib import Path

import pytest

from support import fpconform, refusal

SELECT = ("--op=extf", "--src=e5m2", "--src=e4m3fn", "--dst=f32")
KERNEL = """
import fpconform
def convert(case, x):
    return fpconform.expected(case.op, case.src, case.dst, x).bits
"""
BACKENDS = {
    "a late import": "def backend(case, x):\n    import kernel\n    return kernel.convert(case, x)",
    "a package": "from kernels.fp8 import convert\ndef backend(case, x): return convert(case, x)",
    "a module loaded by its path": (
        "from importlib import util\n"
        "found = util.spec_from_file_location('own', __file__.replace('mine.py', 'kernel.py'))\n"
        "kernel = util.module_from_spec(found)\n"
        "found.loader.exec_module(kernel)\n"
        "def backend(case, x): return kernel.convert(case, x)"
    ),
    "a partial": "import functools, kernel\nbackend = functools.partial(kernel.convert)",
    "an imported function": "from kernel import convert as backend",
}
MOODY = """
import os, kernel
def backend(case, x):
    mood = os.environ["MOOD"] if case.src == "f8E5M2" else "right"
    if mood not in ("right", "wrong"):
        raise RuntimeError(mood)
    return kernel.convert(case, x) ^ (mood == "wrong")
"""


@pytest.fixture(autouse=True)
def _beside_the_kernels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kernels").mkdir()
    Path("kernels/__init__.py").touch()  # Or else Python would prefer an installed `kernels`.
    for name in ("kernel.py", "kernels/fp8.py"):
        Path(name).write_text(KERNEL)


def shard(number):
    words = ("mine.py:backend", *SELECT, f"--shard={number}/2", f"--json={number}.json")
    fpconform("check", *words, process=True)


@pytest.mark.slow
@pytest.mark.parametrize("kind", BACKENDS)
def test_shards_of_two_builds_do_not_merge(kind):
    Path("mine.py").write_text(BACKENDS[kind])
    shard(1)
    shard(2)
    Path("unrelated.py").write_text("")
    fpconform("merge", "1.json", "2.json")
    for changed in ("kernels/fp8.py" if kind == "a package" else "kernel.py", "mine.py"):
        original = Path(changed).read_text()
        Path(changed).write_text(f"{original}\n# Changed.")
        shard(2)
        assert "different builds" in refusal("merge", "1.json", "2.json")
        Path(changed).write_text(original)


@pytest.mark.slow
def test_a_run_does_not_resume_once_a_late_import_has_changed():
    Path("mine.py").write_text(
        "import os, signal\n"
        "def backend(case, x):\n"
        "    import kernel\n"
        "    if case.src == 'f8E4M3FN' and os.environ.get('STOP'):\n"
        "        os.kill(os.getppid(), signal.SIGTERM)\n"
        "        signal.pause()\n"
        "    return kernel.convert(case, x)\n"
    )
    words = ("check", "mine.py:backend", *SELECT, "-j1", "--json=report.json", "--resume")
    fpconform(*words, env={"STOP": 1}, process=True, status=130)
    Path("kernel.py").write_text(f"{KERNEL}# Changed.")
    assert "kernel.py has changed" in fpconform(*words, process=True, status=2).stderr
    Path("kernel.py").write_text(KERNEL)
    fpconform(*words, process=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("accepted", "other", "status"),
    [("busy", "wrong", 1), ("wrong", "busy", 3), ("busy", "gone", 3)],
)
def test_a_baseline_that_accepts_one_run_does_not_hide_another(accepted, other, status):
    Path("mine.py").write_text(MOODY)
    for mood in (accepted, other):
        files = (f"--json={mood}.json", f"--write-baseline={mood}.toml")
        words = ("check", "mine.py:backend", *SELECT, *files)
        fpconform(*words, env={"MOOD": mood}, process=True, status=None)
    known = f"--baseline={accepted}.toml"
    fpconform("merge", f"{accepted}.json", known)
    for reports in ([accepted, other], [other, accepted]):
        fpconform("merge", *(f"{each}.json" for each in reports), known, status=status)
    fpconform("merge", f"{accepted}.json", f"{other}.json", "--json=both.json", status=3)
    fpconform("merge", "both.json", known, status=status)
    wrong = sum(case["wrong"] for case in json.loads(Path("both.json").read_text())["cases"])
    assert bool(wrong) == ("wrong" in (accepted, other))
