"""A backend gets the same case under `check`, the pytest suite and the C suite."""

import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import pytest

from fpconform import harness, tables
from support import check, fpconform, run, run_pytest, sample, tool
from support.c import make

PROFILES = ("ocp", "ocp-sat", "onnx-24", "torch", "gfx950-fp16-ovfl")
SATURATING = {
    ("f8E4M3FN", "torch"),
    *((dst, name) for dst in ("f8E4M3FN", "f8E5M2") for name in ("ocp-sat", "onnx-24", "mine")),
    *((dst, "gfx950-fp16-ovfl") for dst in ("f8E4M3FN", "f8E5M2")),
}

# Each backend logs what it is given, and declines.
PYTHON = """
import json
from pathlib import Path

def backend(case, x):
    with Path(__file__).with_name("log").open("a") as log:
        print(json.dumps([case.id, case.saturates, case.settings]), file=log)
    raise NotImplementedError
"""
C = r"""
#include <stdio.h>
#include <stdlib.h>
#include "fpconform.h"

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  FILE *log = fopen(getenv("LOG"), "a");
  fprintf(log, "[\"%s\", %d]\n", c->id, c->saturates);
  fclose(log);
  return FPCONFORM_UNSUPPORTED;
}
"""


@pytest.fixture(scope="module")
def selection(tmp_path_factory):
    own = tmp_path_factory.mktemp("profile") / "mine.toml"  # Its name says nothing of saturation.
    own.write_text('extends = "ocp"\noverflow = "saturate"')
    return {
        "suite": ["smoke"],
        "op": ["truncf"],
        "src": ["f32"],
        "dst": ["e4m3fn", "e5m2"],
        "profile": [*PROFILES, own],
    }


@pytest.fixture(scope="module")
def options(selection):
    return [f"--{name}={value}" for name, values in selection.items() for value in values]


@pytest.fixture(scope="module")
def cases(selection):
    return [case for case, _, _ in tables(**selection)]


@pytest.fixture(scope="module")
def out(tmp_path_factory, options):
    folder = tmp_path_factory.mktemp("out")
    fpconform("generate", *options, "--emit=pytest,c", "-o", folder)
    return folder


def take_log(path):
    lines = path.read_text().splitlines()
    path.unlink()
    return [json.loads(line) for line in lines]


def test_switches_are_resolved_for_the_target(cases):
    assert {(case.dst, case.profile) for case in cases if case.saturates} == SATURATING
    settings = {case.profile: case.settings for case in cases if case.dst == "f8E4M3FN"}
    assert (settings["mine"]["overflow"], settings["mine"]["infinity"]) == ("saturate", "ieee")
    assert settings["ocp-sat"]["infinity"] == "saturate"
    assert settings["gfx950-fp16-ovfl"]["chip"] == "gfx950"


def test_a_case_hashes_by_its_names_and_keeps_its_switches(cases):
    case = next(each for each in cases if each.saturates)
    assert {replace(case, settings={}, saturates=False): "found"}[case] == "found"
    other = replace(case, op="extf")
    assert (other == case, other.saturates) == (False, True)
    copy = pickle.loads(pickle.dumps(case))
    assert (copy, copy.saturates, copy.settings) == (case, True, case.settings)


def test_python_gets_the_switches_under_check_and_pytest(out, options, cases, tmp_path):
    (tmp_path / "logs.py").write_text(PYTHON)
    backend = f"{tmp_path}/logs.py:backend"
    wanted = [[case.id, case.saturates, case.settings] for case in cases]
    check(backend, *options, status=3)
    assert take_log(tmp_path / "log") == wanted
    run_pytest(out / "pytest", "--backend", backend, status=1)
    assert take_log(tmp_path / "log") == wanted


def test_c_gets_saturates_under_check_and_make(out, options, cases, tmp_path):
    source, library, log = (tmp_path / name for name in ("logs.c", "logs.so", "log"))
    source.write_text(C)
    wanted = [[case.id, case.saturates] for case in cases]
    run(tool("cc"), "-shared", "-fPIC", "-I", out / "c", source, "-o", library)
    check(library, *options, status=3, env={"LOG": log})
    assert take_log(log) == wanted
    make(out / "c", "check", f"BACKEND={source}", status=2, env={"LOG": log})
    assert take_log(log) == wanted


def test_a_backend_may_cache_on_its_case(out):
    output = run_pytest(out / "pytest", "--backend", sample("caches"), "-k", "ocp-nearest")
    assert "1 passed, 1 skipped" in output


def test_the_pytest_suite_holds_this_very_harness(out):
    def texts(folder):
        return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.py")}

    sources = texts(Path(harness.__file__).parent)
    copies = texts(out / "pytest/fpconform_harness")
    assert {name: re.sub(r"\A(#.*\n)+\n?", "", text) for name, text in copies.items()} == sources
