"""Each fault of the zoo is caught and named, and its kernel passes once the fault is mended."""

import numpy as np
import pytest

from fpconform import adapt, check_backend
from support import one_in
from zoo.tensors import TENSOR_FAULTS


def report_of(name, *, bug):
    fault = TENSOR_FAULTS[name]
    keywords = {"routes": "main", **fault.keywords}
    with np.errstate(all="ignore"):
        return check_backend(adapt(fault.kernel(bug=bug), library="numpy", **keywords))


@pytest.mark.parametrize("name", one_in(8, TENSOR_FAULTS))
def test_a_fault_is_caught_and_named(name):
    fault, report = TENSOR_FAULTS[name], report_of(name, bug=True)
    assert report.exit_status == 1, report
    (failed,) = [case for case in report.cases if case["status"] == "fail"]
    assert failed["route"] == fault.route
    assert not failed["annotation_errors"]
    causes = [failure["cause"] for failure in failed["failures"]]
    assert all(fault.cause in cause for cause in causes if cause), set(causes)
    assert causes.count(None) <= len(causes) // 4, report


@pytest.mark.parametrize("name", one_in(8, TENSOR_FAULTS))
def test_the_mended_kernel_passes(name):
    report = report_of(name, bug=False)
    assert report.ok, report
