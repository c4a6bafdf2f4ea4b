"""The zoo's matrix products are caught and named, and right ones raise no alarm."""

import numpy as np
import pytest

from families.dot.tables import CASES, scaled, table
from fpconform.check.results import Status
from support import one_in
from support.judging import run_table
from zoo.products import MX, NVFP4, PRODUCT_FAULTS

NEED_EVERY_SHAPE = {
    "has_a_path_for_few_columns_that_does_not_decode_scales",
    "leaves_old_scales_in_the_padding",
}


@pytest.mark.parametrize("name", one_in(len(PRODUCT_FAULTS), reversed(PRODUCT_FAULTS)))
def test_a_fault_is_caught_and_named(name):
    fault = PRODUCT_FAULTS[name]
    calls = table(fault.case_id)
    assert run_table(fault.backend(bug=False), calls).status is Status.PASS
    causes = [failure.cause for failure in run_table(fault.backend(), calls).failures]
    assert set(causes) - {None} == set(fault.causes)
    assert causes.count(None) < len(causes) / 10


@pytest.mark.parametrize("name", [name for name in PRODUCT_FAULTS if name not in NEED_EVERY_SHAPE])
def test_the_smoke_inputs_catch_it_too(name, monkeypatch):
    monkeypatch.setattr("fpconform.check.compare.annotated", lambda result, *evidence: result)
    fault = PRODUCT_FAULTS[name]
    assert run_table(fault.backend(), table(fault.case_id, "smoke")).status is Status.FAIL


def in_f64(x, y):
    return x @ y.T


def backwards_in_f32(x, y):
    total = np.zeros((len(x), len(y)), np.float32)
    for k in reversed(range(x.shape[1])):
        total += np.outer(x[:, k].astype(np.float32), y[:, k].astype(np.float32))
    return total


def flushing(x, y):
    def flush(values):
        return np.where(np.abs(values) < 2.0**-126, 0, values).astype(np.float32)

    return flush(flush(x) @ flush(y).T)


@pytest.mark.parametrize(
    ("name", "multiply"),
    one_in(
        6, [(name, each) for each in (in_f64, backwards_in_f32, flushing) for name in (NVFP4, MX)]
    ),
)
def test_right_backends_raise_no_alarm(name, multiply):
    def backend(case, x, **operands):
        with np.errstate(all="ignore"):
            sums = multiply(*scaled(CASES[name], {"x": x, **operands}))
            return sums.astype(np.float32).view(np.uint32)

    result = run_table(backend, table(name))
    assert (result.status, result.wrong) == (Status.PASS, 0)


def test_random_answers_have_no_cause():
    random = np.random.default_rng(0)

    def backend(case, x, y, **scales):
        return random.integers(1 << 32, size=(len(x), len(y)), dtype=np.uint32)

    result = run_table(backend, table(MX, "smoke"))
    assert result.wrong
    assert {failure.cause for failure in result.failures} == {None}
