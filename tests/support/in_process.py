"""Runs fpconform or pytest as a new process would, but in this one, and with no workers."""

import os
import sys
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from subprocess import CompletedProcess
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from fpconform.backends import command
from fpconform.backends.finding import load_backend
from fpconform.base.workers import Pool, Workers
from fpconform.cli.main import run

_PACKAGES = Path(pytest.__file__).parents[1]  # They may lie outside the prefix.
_LASTING_FOLDERS = (Path(__file__).parents[2], Path(sys.prefix), Path(sys.base_prefix), _PACKAGES)


def run_in_process(arguments, cwd=".", env=None, main=run):
    environment = {name: str(value) for name, value in (env or {}).items()}
    paths = [each for each in environment.get("PYTHONPATH", "").split(os.pathsep) if each]
    with isolated(paths), chdir(cwd), CliRunner().isolation(env=environment) as (out, errors, _):
        status = main(arguments)
        sys.stdout.flush()
        sys.stderr.flush()
        texts = [each.getvalue().decode(errors="replace") for each in (out, errors)]
    return CompletedProcess(arguments, status, *texts)


@contextmanager
def isolated(paths=()):
    """Run workers' jobs here, and then undo what the end of a process would."""
    with pytest.MonkeyPatch.context() as patch, ExitStack() as at_exit:
        patch.setattr(Workers, "run", Pool.run)
        patch.setattr(command, "atexit", SimpleNamespace(register=at_exit.callback))
        patch.setattr(sys, "path", [*paths, *sys.path])
        at_exit.callback(sys.path_importer_cache.pop, os.curdir, None)
        at_exit.callback(load_backend.cache_clear)
        at_exit.callback(_forget_modules, set(sys.modules))
        yield


def _forget_modules(earlier):
    """Drop the modules that a test wrote, since the next test may use their names."""
    for name in sys.modules.keys() - earlier:
        origin = getattr(getattr(sys.modules[name], "__spec__", None), "origin", None) or ""
        if origin.endswith(".py") and not any(map(Path(origin).is_relative_to, _LASTING_FOLDERS)):
            del sys.modules[name]
