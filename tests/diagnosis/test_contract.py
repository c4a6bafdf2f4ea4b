"""The zoo's faults in a chip's own contract are caught, and are named rightly or not at all."""

import pytest

from fpconform import check_backend
from support import ROOT
from zoo.contract import CONTRACT_FAULTS

FOLDER = ROOT / "tests/zoo/contract"


def checked(fault, bug=True, **options):
    names = zip(("op", "src", "dst", "profile", "rounding"), fault.case_id.split("-"), strict=True)
    for key, name in names:
        file = FOLDER / f"{name}.toml"
        options[key] = file if file.exists() else name
    (case,) = check_backend(fault.backend(bug), **options).cases
    assert not case["annotation_errors"]
    return case


@pytest.mark.parametrize("name", CONTRACT_FAULTS)
def test_a_fault_is_caught_and_never_misnamed(name):
    fault = CONTRACT_FAULTS[name]
    mended, faulty = checked(fault, bug=False), checked(fault)
    assert (mended["status"], faulty["status"]) == ("pass", "fail")
    assert {failure["cause"] for failure in faulty["failures"]} - {None} == set(fault.causes)


@pytest.mark.parametrize("name", CONTRACT_FAULTS)
def test_the_edges_catch_it_too(name):
    assert checked(CONTRACT_FAULTS[name], suite="edges")["status"] == "fail"
