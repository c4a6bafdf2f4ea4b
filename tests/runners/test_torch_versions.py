"""The torch backend follows the installed version. `make test-oldest-torch` runs these too."""

import tomllib
from importlib.metadata import version

import pytest

from fpconform_runners.libraries.torch import profile_for
from runners.available import answered, require
from support import ROOT, check

OVERFLOWS = ("--op=truncf", "--src=f16", "--src=bf16", "--src=f32", "--dst=e4m3fn", "--dst=e5m2")


@pytest.mark.parametrize(
    ("installed", "profile"),
    [
        ("2.7.0+cu126", "torch-2.7"),
        ("2.9.1", "torch-2.7"),
        ("2.12.1", "torch-2.7"),
        ("2.13.0a0+git1234567", "torch"),
        ("2.13.0+cpu", "torch"),
        ("3.0.0", "torch"),
    ],
)
def test_the_profile_of_each_version(installed, profile):
    assert profile_for(installed) == profile


@pytest.mark.slow
def test_overflow_passes_under_its_own_profile_and_fails_under_the_other():
    own = require("torch").profile
    _, cases = check("torch", *OVERFLOWS)
    assert [(each["profile"], each["status"]) for each in cases] == [(own, "pass")] * 6

    (other,) = {"torch", "torch-2.7"} - {own}
    _, cases = check("torch", *OVERFLOWS, f"--profile={other}", status=1)
    assert {each["dst"] for each in cases if each["status"] == "fail"} == {"f8E4M3FN"}


@pytest.mark.oldest_torch
def test_this_is_the_oldest_version_that_the_extra_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    release = version("torch").partition("+")[0].removesuffix(".0")
    assert project["optional-dependencies"]["torch"] == [f"torch>={release}"]


@pytest.mark.oldest_torch
@pytest.mark.parametrize("suite", ["exhaustive", "edges", "smoke"])
@pytest.mark.parametrize("operations", [(), ("--op=?itofp", "--op=fpto?i")])
def test_the_oldest_version_passes_with_the_built_in_baseline(suite, operations):
    _, cases = check("torch", f"--suite={suite}", *operations, "--baseline=builtin")
    ran = answered(cases)
    assert {each["profile"] for each in ran} == {"torch-2.7"}
    assert "pass" in {each["status"] for each in ran}


@pytest.mark.oldest_torch
def test_the_oldest_version_has_the_same_arithmetic():
    _, cases = check("torch", "--op=mulf", "--op=cmpf", "--op=absf", status=1)
    found = {(each["op"], each["status"]) for each in answered(cases)}
    assert found == {("mulf", "pass"), ("cmpf", "pass"), ("absf", "pass"), ("absf", "fail")}


@pytest.mark.oldest_torch
def test_the_oldest_version_declines_products():
    output, cases = check("torch", "--op=dot", "--suite=smoke", "--baseline=builtin", status=3)
    assert {each["status"] for each in cases} == {"unsupported"}
    assert "before 2.8, torch has no _scaled_mm on the CPU" in output
