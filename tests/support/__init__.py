"""Finds and runs the real commands that the tests use."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from fpconform.catalog.selection import Selection
from fpconform.model.profiles.profile import OCP
from support.in_process import run_in_process

ROOT = Path(__file__).parents[2]
LLVM_BIN = Path(os.environ.get("FPCONFORM_LLVM_BIN", "/usr/lib/llvm-22/bin"))
TRUNK_BIN = ROOT / ".toolchains/llvm/bin"
LIT = (sys.executable, "-c", "import lit.main; lit.main.main()")


def run(*command, status=0, env=None, **options):
    """Run a command and check its exit status, unless `status` is None."""
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, env=environment, **options
    )
    return _checked(done, status)


def _checked(done, status):
    assert status in (None, done.returncode), (
        f"exit {done.returncode}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    )
    return done


def fpconform(*arguments, process=False, status=0, **options):
    """Run the command in this process. Ask for a `process` where that is the subject."""
    if process:
        return run(sys.executable, "-m", "fpconform", *arguments, status=status, **options)
    return _checked(run_in_process([str(word) for word in arguments], **options), status)


def run_pytest(suite, *arguments, process=False, status=0, env=None, **options):
    """Run a generated pytest suite, in this process unless asked. Returns all that it printed."""
    words = [str(word) for word in (suite, "-q", "-p", "no:cacheprovider", *arguments)]
    if process:
        done = run(sys.executable, "-m", "pytest", *words, status=status, env=env, **options)
    else:
        # These plugins act on the whole process, and one collects its garbage several times.
        words += ["-p", "no:faulthandler", "-p", "no:unraisableexception", "--capture=sys"]
        env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1, **(env or {})}
        with pytest.MonkeyPatch.context() as patch:
            patch.delattr(os, "fork")  # Or the suite's supervisor would fork these tests each time.
            done = _checked(run_in_process(words, env=env, main=pytest.main, **options), status)
    return done.stdout + done.stderr


def refusal(*arguments, **options):
    """The one line with which fpconform refuses bad input."""
    (line,) = fpconform(*arguments, status=2, **options).stderr.splitlines()
    return line


def tool(name):
    """The path of a program, or a skip."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def llvm_tool(name):
    """The path of one of LLVM 22's programs, or a skip."""
    path = LLVM_BIN / name
    if not path.exists():
        pytest.skip(f"{name} is not in {LLVM_BIN}: install LLVM 22 or set FPCONFORM_LLVM_BIN")
    return path


def trunk():
    """The environment for the newest LLVM, in a test marked `toolchains`, or a skip."""
    if not TRUNK_BIN.is_dir():
        pytest.skip("run `make toolchains`")
    return {"FPCONFORM_LLVM_BIN": TRUNK_BIN}


def llvm_library(name):
    """The path of one of MLIR's run-time libraries, or a skip. It may be only lib*.so.22.1."""
    found = sorted(LLVM_BIN.parent.glob(f"lib/lib{name}.so*"))
    return next((path for path in found if path.is_file()), None) or pytest.skip(f"no lib{name}")


def require_mlir_runner():
    """Skip unless LLVM has all that an MLIR test needs to run on the CPU."""
    for name in ("mlir-opt", "mlir-runner", "FileCheck"):
        llvm_tool(name)
    for name in ("mlir_c_runner_utils", "mlir_apfloat_wrappers"):
        llvm_library(name)


def slow(*values, **options):
    """One set of a test's parameters that `make test` leaves out."""
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def one_in(step, sets):
    """Sets of a test's parameters, all but every `step`th of them slow.

    For a grid, choose a step that has no factor in common with the number of its columns.
    """
    rows = (each if isinstance(each, tuple) else (each,) for each in sets)
    return [slow(*row) if place % step else pytest.param(*row) for place, row in enumerate(rows)]


def check(backend, *arguments, status=0, **options):
    """Run `fpconform check`. Returns its output, and its JSON report's cases."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        done = fpconform("check", backend, *arguments, "--json", report, status=status, **options)
        document = json.loads(report.read_text())
    assert document["schema"] == 1
    assert not [
        case["annotation_errors"] for case in document["cases"] if case["annotation_errors"]
    ]
    return done.stdout, document["cases"]


def sample(name):
    """The name of one of the backends in backends.py."""
    return f"{ROOT / 'tests/support/backends.py'}:{name}"


def generic_cases(suite):
    """How many of a suite's cases belong to no vendor and to no block format."""
    return sum("." not in case.operation.name for case, _ in Selection((suite,)).cases([OCP]))
