"""The iree backend, on the real compiler and runtime."""

import numpy as np
import pytest

from fpconform.baseline.entries import Baseline, Key
from fpconform.baseline.writing import baseline_text
from fpconform.catalog.registry import find_case
from runners.available import intervals, known_faults, require
from support import check

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("backend")]

WIDEN = ["--suite", "smoke", "--op", "extf", "--src", "f8E4M3FN", "--dst", "f32"]


@pytest.fixture
def backend():
    return require("iree")


def test_finds_its_faults_and_passes_with_its_baseline():
    formats = [
        word for name in ("f32", "f8E4M3FN", "f4E2M1FN") for word in ("--src", name, "--dst", name)
    ]
    options = ("--suite", "smoke", "--op", "extf", "--op", "truncf", "--baseline", "builtin")
    _, cases = check("iree", *formats, *options)
    found = {(each["src"], each["dst"]): each for each in cases}
    assert found["f4E2M1FN", "f32"]["status"] == "pass"
    assert intervals(found["f8E4M3FN", "f32"]) == [("0xff", "0xff", "0xc3f00000", "0x7fc00000")]
    assert ("0x3c700000", "0x3c7fffff", "0x00", "0x08") in intervals(found["f32", "f8E4M3FN"])
    assert ("0x3f400000", "0x3f7fffff", "0x0", "0x2") in intervals(found["f32", "f4E2M1FN"])


def test_fails_without_its_entry(tmp_path):
    known = known_faults("iree")
    del known[Key("extf-f8E4M3FN-f32-mlir-nearest_even", "main", "smoke")]
    (tmp_path / "known.toml").write_text(baseline_text(Baseline(known)))
    _, (case,) = check("iree", *WIDEN, "--baseline", tmp_path / "known.toml", status=1)
    assert (case["status"], case["wrong"]) == ("fail", 1)


@pytest.mark.parametrize(
    ("source", "reason"),
    [("f6E2M3FN", "IREE cannot lower arith.extf"), ("binary8p4se", "MLIR has no type")],
)
def test_declines_with_the_reason(backend, source, reason):
    with pytest.raises(NotImplementedError, match=reason):
        backend(find_case("extf", source, "f32").for_backend, np.zeros(1, np.uint8))


@pytest.mark.parametrize(("op", "source"), [("dot", "e4m3fn"), ("mx.dot", "e2m1")])
def test_products_read_a_nan_as_a_number(op, source):
    options = ("--suite=smoke", "--op", op, "--src", source)
    _, (with_fp4, wrong) = check("iree", *options, "--src2=e2m1", "--src2=e4m3fn", status=1)
    assert with_fp4["status"] == ("pass" if source == "e2m1" else "fail")
    assert wrong["failures"]
    assert all("f8E4M3FN 0xff is read as -480" in each["cause"] for each in wrong["failures"])
