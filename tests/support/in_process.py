"""Runs a command line as a new process would, but in this one, and with no workers."""

import os
import sys
from contextlib import chdir
from subprocess import CompletedProcess

import pytest
from click.testing import CliRunner

from fpconform.backends.finding import load_backend
from fpconform.base.workers import InProcess, Workers
from fpconform.cli.main import run


def run_in_process(arguments, cwd=".", env=None):
    environment = {name: str(value) for name, value in (env or {}).items()}
    paths = [each for each in environment.get("PYTHONPATH", "").split(os.pathsep) if each]
    with pytest.MonkeyPatch.context() as patch, chdir(cwd):
        patch.setattr(Workers, "run", InProcess.run)
        patch.setattr(sys, "path", [*paths, *sys.path])
        load_backend.cache_clear()
        with CliRunner().isolation(env=environment) as (out, errors, _):
            status = run(arguments)
            sys.stdout.flush()
            sys.stderr.flush()
            texts = [each.getvalue().decode(errors="replace") for each in (out, errors)]
    return CompletedProcess(arguments, status, *texts)
