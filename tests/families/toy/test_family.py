"""A family that the core has never heard of works in every form, once it is registered."""

import json
import re
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from families.toy import backends
from families.toy.family import TOY
from fpconform import InputError, check_backend, expected, tables
from fpconform.catalog import query, registry
from support import check, fpconform, run, run_pytest, tool
from support.c import STRICT, make, totals

HERE = Path(__file__).parent
ID = "toy.pack-f16-f8E5M2-toy-nearest_even"
RESULTS = 2 << 16


@contextmanager
def registered():
    with mock.patch.dict(registry.OPERATIONS), mock.patch.dict(registry.PROFILES):
        registry.register(TOY)
        try:
            yield
        finally:
            registry.FAMILIES.remove(TOY)
            query._remembered_case.cache_clear()


@pytest.fixture
def toy():
    with registered():
        yield


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    with registered():
        fpconform("generate", "--op=toy.pack", "--emit=npz,csv,json,hex,pytest,c", "-o", folder)
    return folder


def assert_verdict(case, is_wrong):
    assert (case["id"], case["checked"]) == (ID, RESULTS)
    assert (case["status"], case["wrong"]) == (("fail", 1) if is_wrong else ("pass", 0))
    found = [
        (each["first"], each["element"], each["operands"]["y"], each["got"], each["expected"])
        for each in case["failures"]
    ]
    assert found == ([("0x3c00", 1, "0x3c00", "0x3d", "0x3c")] if is_wrong else [])


def test_it_is_known_only_while_it_is_registered():
    before = list(registry.FAMILIES)
    with registered():
        want = expected("toy.pack", "f16", "e5m2", [0x7BFF], y=np.array([-np.inf], np.float16))
        assert want.bits.tolist() == [[0x7B, 0xFC]]
        assert ID in fpconform("list", "cases", "--op=toy.*").stdout
    assert before == registry.FAMILIES
    with pytest.raises(InputError, match="unknown operation"):
        expected("toy.pack", "f16", "e5m2", [0], y=[0])
    with pytest.raises(InputError, match="unknown profile"):
        expected("truncf", "f16", "e5m2", [0], profile="toy")


@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize("name", ["right", "wrong"])
def test_check_of_a_function(name):
    (case,) = check_backend(getattr(backends, name), op="toy.pack").cases
    assert_verdict(case, name == "wrong")


@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize("wrong", [0, 1])
def test_check_of_a_shared_library(out, tmp_path, wrong):
    library = tmp_path / "toy.so"
    flags = ("-shared", "-fPIC", f"-DWRONG={wrong}", "-I", out / "c")
    run(tool("cc"), *flags, HERE / "backend.c", "-o", library)
    _, (case,) = check(library, "--op=toy.pack", status=wrong)
    assert_verdict(case, wrong)


@pytest.mark.usefixtures("toy")
def test_vector_files_hold_the_new_operand(out):
    ((_, operands, want),) = tables(op="toy.pack")
    path = out / "vectors" / ID
    with np.load(f"{path}.npz") as columns:
        assert np.array_equal(columns["y"], operands["y"])
        assert np.array_equal(columns["expected"], want.bits)
    assert Path(f"{path}.csv").read_text().startswith("x,y,expected0,expected1,match0,match1\n")
    assert re.search(r'"y": \["0xffff", ?"0xfffe"', Path(f"{path}.json").read_text())
    rows = [line for line in Path(f"{path}.hex").read_text().splitlines() if line[:2] != "//"]
    assert rows[0].split()[:2] == ["0000", "ffff"]


@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize("name", ["right", "wrong"])
def test_verify(tmp_path, name):
    ((case, operands, _),) = tables(op="toy.pack")
    results, report = tmp_path / f"{ID}.npz", tmp_path / "report.json"
    np.savez(results, **operands, result=getattr(backends, name)(case, **operands))
    fpconform("verify", results, "--json", report, status=int(name == "wrong"))
    (entry,) = json.loads(report.read_text())["cases"]
    assert_verdict(entry, name == "wrong")


def test_the_pytest_suite(out):
    output = run_pytest(out / "pytest", "--backend", f"{HERE}/backends.py:right")
    assert f"{RESULTS:,} results checked" in output
    output = run_pytest(out / "pytest", "--backend", f"{HERE}/backends.py:wrong", status=1)
    assert "x = 0xc3ff, y 0x3c00, element 1: got 0x3d, expected 0x3c" in output


def test_the_c_suite(out):
    for wrong in (0, 1):
        source = out / f"wrong{wrong}.c"
        source.write_text(f'#define WRONG {wrong}\n#include "{HERE}/backend.c"\n')
        done = make(out / "c", "check", f"BACKEND={source}", f"CFLAGS={STRICT}", status=2 * wrong)
        assert totals(done.stdout) == (1 - wrong, wrong, 0, 0, RESULTS, wrong, 0)
    assert "y = 0x3c00" in done.stdout
